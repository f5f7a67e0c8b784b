package parse

import (
	"bytes"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/blob"
)

// Phrase is some words in a row, in any case, with or without accents, and with
// anything but words between them.
type Phrase struct {
	Canon []byte // with a space before and after each word
	need  indexer.Need
	Words []blob.Probe
}

func newPhrase(text string, tokens []analysis.Token) *Phrase {
	p := &Phrase{Canon: new(analysis.Canon).Append([]byte{' '}, []byte(text))}
	seen := map[string]bool{}
	for _, t := range tokens {
		// A line may break inside a pair, since such scripts have no spaces to break at.
		if t.Kind != analysis.Part && t.Kind != analysis.Bigram && t.Kind != analysis.Pair && !t.Kind.Alternative() && !seen[t.Term] {
			seen[t.Term] = true
			p.need.Of = append(p.need.Of, indexer.Need{Op: indexer.HasTerm, Text: t.Term})
		}
	}
	if shingles := analysis.Shingles(p.Canon); shingles != nil {
		var all indexer.Need
		for _, term := range shingles[:min(len(shingles), maxProbes)] {
			all.Of = append(all.Of, indexer.Need{Op: indexer.HasTerm, Text: term})
		}
		unknown := indexer.Need{Op: indexer.NoneOf, Of: []indexer.Need{{Op: indexer.HasTerm, Text: analysis.Shingled}}}
		p.need.Of = append(p.need.Of, indexer.Need{Op: indexer.AnyOf, Of: []indexer.Need{all, unknown}})
	}
	pairs := analysis.Pairs(p.Canon)
	for _, pair := range pairs[:min(len(pairs), maxProbes)] {
		p.need.Of = append(p.need.Of, indexer.Need{Op: indexer.HasPair, Text: pair})
	}
	for word := range bytes.FieldsSeq(p.Canon) {
		if len(p.Words) < maxProbes {
			p.Words = append(p.Words, blob.NewProbe(string(word)))
		}
	}
	return p
}

// maxProbes is more words than it takes to rule a block out.
const maxProbes = 12
