package query

import (
	"bytes"
	"context"
	"slices"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/blob"
)

// phrase is some words in a row, in any case, with or without accents, and with
// anything but words between them.
type phrase struct {
	canon []byte // with a space before and after each word
	need  indexer.Need
	words []blob.Probe
}

func newPhrase(text string, tokens []analysis.Token) *phrase {
	p := &phrase{canon: new(analysis.Canon).Append([]byte{' '}, []byte(text))}
	seen := map[string]bool{}
	for _, t := range tokens {
		// A line may break inside a pair, since such scripts have no spaces to break at.
		if t.Kind != analysis.Part && t.Kind != analysis.Bigram && t.Kind != analysis.Pair && !seen[t.Term] {
			seen[t.Term] = true
			p.need.Of = append(p.need.Of, indexer.Need{Op: indexer.HasTerm, Text: t.Term})
		}
	}
	for word := range bytes.FieldsSeq(p.canon) {
		if len(p.words) < maxProbes {
			p.words = append(p.words, blob.NewProbe(string(word)))
		}
	}
	return p
}

// maxProbes is more words than it takes to rule a block out.
const maxProbes = 12

// phraseFinder holds the buffers for finding phrases in one text after another.
type phraseFinder struct {
	canon       analysis.Canon
	block, text []byte
}

func (f *phraseFinder) inName(p *phrase, name string) bool {
	f.text = f.canon.Append(append(f.text[:0], ' '), []byte(name))
	return bytes.Contains(f.text, p.canon)
}

// find returns the offset of a phrase's first use in text, or -1.
func (f *phraseFinder) find(ctx context.Context, p *phrase, text *blob.Reader) (int, error) {
	starts, err := p.starts(text)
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
		kept := f.text[max(1, len(f.text)-len(p.canon)):]
		if len(kept) < len(f.text)-1 {
			kept = kept[bytes.IndexByte(kept, ' ')+1:]
		}
		f.text = append(f.text[:1], kept...)
		before := len(f.text)
		if f.block, err = text.AppendBlock(f.block[:0], n); err != nil {
			return -1, err
		}
		f.text = f.canon.Append(slices.Grow(f.text, len(f.block)+32), f.block)
		if at := bytes.Index(f.text, p.canon); at >= 0 {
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

// backInto returns the offset that is so far, in canonical bytes, before the end of block n.
func (f *phraseFinder) backInto(text *blob.Reader, n, far int) (offset int, err error) {
	if f.block, err = text.AppendBlock(f.block[:0], n); err != nil {
		return -1, err
	}
	f.text = f.canon.Append(f.text[:0], f.block)
	start, _ := text.Start(n)
	return start + f.canon.Source(f.block, max(0, len(f.text)-far)), nil
}

// starts tells in which blocks the phrase may begin: the first word is there,
// and each other one there or in the next.
func (p *phrase) starts(text *blob.Reader) ([]bool, error) {
	starts := slices.Repeat([]bool{true}, text.Blocks())
	if len(starts) < 2 {
		return starts, nil
	}
	for i, word := range p.words {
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
