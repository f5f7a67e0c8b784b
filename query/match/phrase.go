package match

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"inseam/indexer/analysis"
	"inseam/indexer/outline"
	"inseam/query/parse"
	"inseam/storage/blob"
)

// PhraseFinder holds the buffers for finding phrases in one text after another.
type PhraseFinder struct {
	canon       analysis.Canon
	decoder     analysis.Decoder
	block, text []byte
}

// InName reports whether a path or title has a phrase.
func (f *PhraseFinder) InName(p *parse.Phrase, name string) bool {
	f.text = f.canon.Append(append(f.text[:0], ' '), []byte(name))
	return bytes.Contains(f.text, p.Canon)
}

// Find returns the offset of a phrase's first use in text, or -1.
func (f *PhraseFinder) Find(ctx context.Context, p *parse.Phrase, text *blob.Reader) (int, error) {
	starts, err := possibleStarts(p, text)
	if err != nil {
		return -1, err
	}
	f.text = append(f.text[:0], ' ')
	for n := range starts {
		if !starts[n] && (n == 0 || !starts[n-1]) {
			f.text = f.text[:1]
			continue
		}
		// What is kept of the last block could be the phrase's beginning.
		kept := f.text[max(1, len(f.text)-len(p.Canon)):]
		if len(kept) < len(f.text)-1 {
			kept = kept[bytes.IndexByte(kept, ' ')+1:]
		}
		f.text = append(f.text[:1], kept...)
		before := len(f.text)
		if f.block, err = text.AppendBlock(f.block[:0], n); err != nil {
			return -1, err
		}
		f.text = f.canon.Append(slices.Grow(f.text, len(f.block)+32), f.block)
		if at := bytes.Index(f.text, p.Canon); at >= 0 {
			start, _ := text.Start(n)
			if at+1 >= before {
				return start + f.canon.Source(f.block, at+1-before), nil
			}
			return f.backInto(text, n-1, before-at-1)
		}
		if err := ctx.Err(); err != nil {
			return -1, err
		}
	}
	return -1, nil
}

// FindDecoded looks for a phrase that Find has missed in the parts of a text that are
// encoded. The filter of the text's words is no help there, so it reads every block.
func (f *PhraseFinder) FindDecoded(ctx context.Context, p *parse.Phrase, text *blob.Reader) (at int, err error) {
	// Timings and escapes make a phrase up to so many times longer.
	const expansion, spare = 12, 256
	f.block = f.block[:0]
	for n := range text.Blocks() {
		kept := f.block[max(0, len(f.block)-expansion*len(p.Canon)-spare):]
		if len(kept) < len(f.block) {
			kept = kept[bytes.IndexAny(kept, " \n")+1:]
		}
		start, _ := text.Start(n)
		if f.block, err = text.AppendBlock(append(f.block[:0], kept...), n); err != nil || ctx.Err() != nil {
			return -1, cmp.Or(err, ctx.Err())
		}
		if !f.decoder.Encoded(f.block) {
			continue
		}
		if uses := f.Uses(p, f.block, 1); uses != nil {
			return start - len(kept) + uses[0].Start, nil
		}
	}
	return -1, nil
}

// backInto returns the offset that is so far, in canonical bytes, before the end of block n.
func (f *PhraseFinder) backInto(text *blob.Reader, n, far int) (offset int, err error) {
	if f.block, err = text.AppendBlock(f.block[:0], n); err != nil {
		return -1, err
	}
	f.text = f.canon.Append(f.text[:0], f.block)
	start, _ := text.Start(n)
	return start + f.canon.Source(f.block, max(0, len(f.text)-far)), nil
}

// possibleStarts tells in which blocks the phrase may begin: the first word is there,
// and each other one there or in the next.
func possibleStarts(p *parse.Phrase, text *blob.Reader) ([]bool, error) {
	starts := slices.Repeat([]bool{true}, text.Blocks())
	if len(starts) < 2 {
		return starts, nil
	}
	for i, word := range p.Words {
		has, err := text.MayHave(word)
		if err != nil {
			return nil, err
		}
		for n := range has {
			has[n] = has[n] || !text.Certain(n)
		}
		for n := range starts {
			starts[n] = starts[n] && (has[n] || i > 0 && n+1 < len(has) && has[n+1])
		}
	}
	return starts, nil
}

// Uses returns where a short text has a phrase, up to limit times, in the first of its
// readings that has it.
func (f *PhraseFinder) Uses(p *parse.Phrase, text []byte, limit int) []outline.Span {
	decoded, _ := f.decoder.Decode(text)
	uses := f.usesAsWritten(p, decoded, limit)
	if uses == nil {
		if other, differs := f.decoder.DecodeOtherwise(text); differs {
			uses = f.usesAsWritten(p, other, limit)
		}
	}
	for i, use := range uses {
		uses[i].Start, uses[i].End = f.decoder.Source(use.Start, use.End)
	}
	return uses
}

func (f *PhraseFinder) usesAsWritten(p *parse.Phrase, text []byte, limit int) (uses []outline.Span) {
	f.text = f.canon.Append(append(slices.Grow(f.text[:0], len(text)+32), ' '), text)
	for from := 0; len(uses) < limit; {
		at := bytes.Index(f.text[from:], p.Canon)
		if at < 0 {
			break
		}
		at += from
		from = at + len(p.Canon) - 1
		last := bytes.LastIndexByte(f.text[:from], ' ')
		use := outline.Span{Start: f.canon.Source(text, at), End: f.canon.Source(text, last)}
		for run := range analysis.Runs(text[use.End:min(use.End+from-last+utf8.UTFMax, len(text))]) {
			use.End += run.End
			break
		}
		uses = append(uses, use)
	}
	return uses
}
