package grep

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"inseam/indexer"
	"inseam/indexer/extract"
	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	// textLines is where a Position's lines go on in the text of a document whose
	// source came first. No source has as many.
	textLines = 1 << 30
	// maxCompared bounds the different matches in a text that are looked for in its source.
	maxCompared = 256
	// contextReach is how far, in bytes for each line, context is looked for outside a block.
	contextReach = 1 << 10
)

// stretch is some whole lines of a document.
type stretch struct {
	text []byte
	// line is its first, and base what a Position adds to that.
	line, base int
	// stored is the text that has it at offset. For a source, which is whole, it is nil.
	stored *blob.Reader
	offset int
	label  func() blob.Label
}

// search scans a document's source, where it has one of its own as HTML does, and
// then its text. There it leaves out the lines that the source is known to have given.
func (p *pager) search(ctx context.Context, r *model.Record) error {
	key := indexer.GrepKey(r)
	if key == r.Text {
		return p.searchText(ctx, r, 0, nil)
	}
	stored, err := p.catalog.Blob(key)
	if err != nil {
		return err
	}
	source, err := stored.Bytes()
	if err != nil {
		return err
	}
	if decoded, _, err := extract.Decode(source); err == nil {
		source = decoded
	}
	if p.End.Line < textLines {
		p.lines.lineEnd = blob.LineEnd(source)
		if err := p.scan(ctx, r, stretch{text: source, line: 1}, nil); err != nil || p.More {
			return err
		}
		p.End.Line = textLines + 1
	}
	text, err := p.catalog.BlobBytes(r.Text)
	if err != nil {
		return err
	}
	// hidden says of a match whether the text has it more often than the source gave it.
	hidden := map[string]bool{}
	return p.searchText(ctx, r, textLines, func(line []byte) bool {
		found := p.lines.pattern.Find(line)
		some, known := hidden[string(found)]
		if !known {
			if len(hidden) == maxCompared {
				return false
			}
			some = bytes.Count(text, found) > p.matchesOf(found, source)
			hidden[string(found)] = some
		}
		return !some || p.matchesOf(line, source) > 0
	})
}

// matchesOf counts the uses of some bytes in a source, unless the pattern does not
// match the line of the first.
func (p *pager) matchesOf(found, source []byte) int {
	before, after, has := bytes.Cut(source, found)
	from, to := bytes.LastIndexAny(before, "\r\n")+1, len(source)
	if i := bytes.IndexAny(after, "\r\n"); i >= 0 {
		to -= len(after) - i
	}
	if !has || !p.lines.pattern.Match(source[from:to]) {
		return 0
	}
	return bytes.Count(source, found)
}

func (p *pager) searchText(ctx context.Context, r *model.Record, base int, skip func(line []byte) bool) error {
	text, err := p.catalog.Blob(r.Text)
	if err != nil {
		return err
	}
	p.lines.lineEnd = text.LineEnd()
	s, began := stretch{stored: text, base: base, label: sync.OnceValue(text.Label)}, p.End.Line
	possible, err := text.MayHave(p.lines.pattern.words)
	for n := 0; n < text.Blocks() && err == nil && !p.More; n++ {
		s.offset, s.line = text.Start(n)
		_, next := text.Start(n + 1)
		if text.EndsLine(n) && (base+next < p.End.Line || !possible[n] && text.Certain(n)) {
			continue
		}
		p.text, err = text.AppendBlock(p.text[:0], n)
		for err == nil && !text.EndsLine(n) && n+1 < text.Blocks() {
			n++
			p.text, err = text.AppendBlock(p.text, n)
		}
		if err == nil {
			s.text = p.text
			err = p.scan(ctx, r, s, skip)
		}
		if err == nil && !p.More && n+1 < text.Blocks() && p.End.Line > began {
			err = ctx.Err()
		}
	}
	return err
}

// scan adds the matching lines of a stretch to the page, but for those that skip names.
func (p *pager) scan(ctx context.Context, r *model.Record, s stretch, skip func(line []byte) bool) error {
	var failed error
	reached, err := p.lines.scan(ctx, s.text, s.line, p.End.Line-s.base, func(number, start int, line []byte, at int) bool {
		if skip != nil && skip(line) {
			return true
		}
		m := Match{Record: r, Line: number, InSource: s.stored == nil}
		if !p.options.FilesOnly {
			m.Text = clipLine(line, at)
			if s.stored != nil {
				m.Page = s.label().SectionAt(s.offset + start).Page
			}
			if failed = p.addContext(&m, s, start); failed != nil {
				return false
			}
		}
		p.add(m)
		return !p.More
	})
	p.End.Line = max(p.End.Line, s.base+reached)
	if failed != nil {
		return failed
	}
	return err
}

// addContext gives a match, which starts at an offset of a stretch, the lines around it.
func (p *pager) addContext(m *Match, s stretch, start int) (err error) {
	count, lineEnd := p.options.Context, []byte{p.lines.lineEnd}
	if count == 0 {
		return nil
	}
	before := s.text[:start]
	_, after, _ := bytes.Cut(s.text[start:], lineEnd)
	if reach := count * contextReach; s.stored != nil {
		if from := max(s.offset+start-reach, 0); from < s.offset {
			if before, err = s.stored.Range(from, s.offset+start-from); err != nil {
				return err
			}
		}
		if len(after) < reach && s.offset+len(s.text) < s.stored.Size() {
			if after, err = s.stored.Range(s.offset+len(s.text)-len(after), reach); err != nil {
				return err
			}
		}
	}
	show := func(line []byte) string {
		return clipLine(bytes.ToValidUTF8(bytes.TrimSuffix(line, []byte{'\r'}), nil), 0)
	}
	for len(before) > 0 && len(m.Before) < count {
		from := bytes.LastIndex(before[:len(before)-1], lineEnd) + 1
		m.Before, before = append(m.Before, show(before[from:len(before)-1])), before[:from]
	}
	slices.Reverse(m.Before)
	for len(after) > 0 && len(m.After) < count {
		line, rest, _ := bytes.Cut(after, lineEnd)
		m.After, after = append(m.After, show(line)), rest
	}
	return nil
}
