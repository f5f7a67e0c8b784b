// Package grep finds the lines of stored text that match a regular expression.
//
// The index narrows the documents by the pattern's literal parts, and a text's own
// filter narrows its blocks. Neither ever drops a match.
package grep

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"inseam/indexer"
	"inseam/query/retrieve"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	candidatePage = 2048
	// entryBytes is what a match or a file is taken to need besides its path and text.
	entryBytes = 80
)

// Position is the first line that a grep has not dealt with.
type Position struct {
	Record model.RecordID
	// Line counts through a document's text, and on from sourceLines through its source.
	Line int
}

// Options say which page is wanted.
type Options struct {
	From Position
	// A page ends after Limit matches or files, or once they have MaxBytes, unless that is 0.
	Limit, MaxBytes int
	// Context is how many lines before and after a match come with it.
	Context int
	// FilesOnly asks for Files instead of Matches.
	FilesOnly bool
	// Budget is the time after which the page ends.
	Budget time.Duration
}

// Page is some of the matches, in the order of record ids and lines.
type Page struct {
	Matches []Match
	Files   []File
	// More says that the page is full, or that time ran out, at End.
	More bool
	End  Position
	// Skipped has the documents that were not searched in full: their text is
	// damaged, or has a line too long for this pattern.
	Skipped []*model.Record
	// Unread has those that should have text, but were locked, broken or too large.
	Unread []*model.Record
}

// Match is a matching line, counted from 1, without its line end.
type Match struct {
	Record     *model.Record
	Line, Page int
	Text       string
	// Before and After are the lines around it.
	Before, After []string
	// InSource says that the line is one of the source, not of the extracted text.
	InSource bool
}

// File is a document and the number of its lines that match.
type File struct {
	Record *model.Record
	Count  int
}

// pager fills one page.
type pager struct {
	Page
	options Options
	scope   *retrieve.Scope
	catalog *storage.View
	lines   lineScanner
	bytes   int
	text    []byte
	// lastLines has the line of the last match in each long text.
	lastLines map[longText]int
}

type longText struct {
	host model.HostID
	path string
}

// Run returns a page of the matches among the documents in scope.
func Run(ctx context.Context, pattern *Pattern, scope *retrieve.Scope, index indexer.View, catalog *storage.View, options Options) (Page, error) {
	limited, cancel := context.WithTimeout(ctx, options.Budget)
	defer cancel()
	p := &pager{Page: Page{End: options.From}, options: options, scope: scope, catalog: catalog, lines: lineScanner{pattern: pattern}, lastLines: map[longText]int{}}
	for first := true; ; {
		ids, err := p.candidates(ctx, limited, index)
		if err != nil {
			return Page{}, err
		}
		for _, id := range ids {
			if id != p.End.Record {
				p.End = Position{Record: id}
			}
			if !first && limited.Err() != nil {
				p.More = true
				return p.Page, ctx.Err()
			}
			if err := p.document(limited, first); err != nil || p.More {
				return p.Page, cmp.Or(ctx.Err(), err)
			}
			p.End, first = Position{Record: id + 1}, false
		}
		if len(ids) < candidatePage {
			return p.Page, nil
		}
	}
}

// candidates gives up narrowing if that takes a third of the time: any document
// is then a candidate, so every call gets further.
func (p *pager) candidates(ctx, limited context.Context, index indexer.View) ([]model.RecordID, error) {
	brief, cancel := context.WithTimeout(limited, p.options.Budget/3)
	defer cancel()
	filter := p.scope.Filter
	filter.Need = p.lines.pattern.need
	ids, err := index.Candidates(brief, filter, p.End.Record, candidatePage)
	if errors.Is(err, context.DeadlineExceeded) {
		return index.Candidates(ctx, indexer.Filter{}, p.End.Record, candidatePage)
	}
	return ids, err
}

// document searches the record at p.End, and sets More if it stops inside it.
func (p *pager) document(ctx context.Context, first bool) error {
	r, err := p.catalog.Record(p.End.Record)
	if err != nil || !p.scope.Holds(r) {
		return err
	}
	if !r.HasText() {
		if r.LacksText() {
			p.Unread = append(p.Unread, r)
		}
		return nil
	}
	p.End.Line = max(p.End.Line, 1+model.PartAt(r.Path).Header)
	began := p.End.Line
	err = p.search(ctx, r)
	switch {
	case errors.Is(err, blob.ErrDamaged):
		p.Skipped = append(p.Skipped, r)
	case errors.Is(err, context.DeadlineExceeded):
		p.More = true
		if first && p.End.Line == began && p.lines.stuck {
			// A whole call was not enough for this line, so the next would fare no better.
			p.Skipped = append(p.Skipped, r)
			p.End.Line++
		}
	default:
		return err
	}
	return nil
}

// add puts a match on the page, or sets More if that is full.
func (p *pager) add(m Match) {
	if p.repeats(m) {
		return
	}
	if f := p.fileOf(m.Record); f != nil {
		f.Count++
		return
	}
	size := entryBytes + len(m.Record.Path)
	if !p.options.FilesOnly {
		size += encodedLen(m.Text) + encodedLen(m.Before...) + encodedLen(m.After...)
	}
	count := len(p.Matches) + len(p.Files)
	p.bytes += size
	switch {
	case count == p.options.Limit, count > 0 && p.options.MaxBytes > 0 && p.bytes > p.options.MaxBytes:
		p.More = true
	case p.options.FilesOnly:
		p.Files = append(p.Files, File{m.Record, 1})
	default:
		p.Matches = append(p.Matches, m)
	}
}

// repeats reports whether a match is in a line so long that it had one in an earlier part.
func (p *pager) repeats(m Match) bool {
	if !model.IsPart(m.Record.Path) {
		return false
	}
	text, line := longText{m.Record.Host, model.WholePath(m.Record.Path)}, model.PartAt(m.Record.Path).LineInWhole(m.Line)
	last := p.lastLines[text]
	p.lastLines[text] = line
	return line == last
}

// fileOf returns the page's entry for a record or, if that is a part, for its long text.
func (p *pager) fileOf(r *model.Record) *File {
	for i, f := range slices.Backward(p.Files) {
		if f.Record == r || f.Record.Host == r.Host && model.WholePath(f.Record.Path) == model.WholePath(r.Path) {
			return &p.Files[i]
		}
		if !model.IsPart(r.Path) {
			break
		}
	}
	return nil
}

// encodedLen returns about how many bytes some lines take as JSON.
func encodedLen(lines ...string) (n int) {
	for _, line := range lines {
		n += len(line) + len(`"",`)
		for _, c := range []byte(line) {
			if c == '"' || c == '\\' || c == '\t' {
				n++
			} else if c < ' ' {
				n += len(`u0000`)
			}
		}
	}
	return n
}
