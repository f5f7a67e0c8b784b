package query

import (
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// need is what the index can check of the phrases and the excluded words.
func (p *plan) need(excluded []string) indexer.Need {
	var all indexer.Need
	for _, group := range p.required {
		either := indexer.Need{Op: indexer.AnyOf}
		for _, ph := range group {
			either.Of = append(either.Of, ph.need)
		}
		all.Of = append(all.Of, either)
	}
	none := indexer.Need{Op: indexer.NoneOf}
	for _, word := range excluded {
		if need := p.excluded(piece{text: word}); !need.Always() {
			none.Of = append(none.Of, need)
		}
	}
	if none.Of != nil {
		all.Of = append(all.Of, none)
	}
	return all
}

// excluded is met by the documents that have a word in any of its forms, or
// every term of a compound.
func (p *plan) excluded(word piece) (all indexer.Need) {
	for _, token := range analysis.Tokens([]byte(word.text)) {
		// A bigram keeps more of the word after it than a short prefix tells.
		open := token.Kind == analysis.Bigram && strings.HasPrefix(word.text[token.End:], "*")
		if token.Kind == analysis.Part || open && len(analysis.Sides([]byte(word.text[token.Start:token.End]))[1]) < analysis.BigramSide {
			continue
		}
		t := p.termOf(word, token)
		if token.Kind == analysis.Bigram {
			all.Of = append(all.Of, indexer.Need{Op: indexer.HasTerm, Text: t.text})
			continue
		}
		forms := indexer.Need{Op: indexer.AnyOf}
		if t.prefix {
			forms.Of = append(forms.Of, indexer.Need{Op: indexer.HasPrefix, Text: t.text})
		}
		for _, text := range t.clause().Terms {
			forms.Of = append(forms.Of, indexer.Need{Op: indexer.HasTerm, Text: text})
		}
		all.Of = append(all.Of, forms)
	}
	return all
}
