package parse

import (
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// Need is what the index can check of the phrases and the excluded words.
func (p *Plan) Need(excluded []string) indexer.Need {
	var all indexer.Need
	for _, group := range p.Required {
		either := indexer.Need{Op: indexer.AnyOf}
		for _, ph := range group {
			either.Of = append(either.Of, ph.need)
		}
		all.Of = append(all.Of, either)
	}
	none := indexer.Need{Op: indexer.NoneOf}
	for _, word := range excluded {
		if need := p.excluded(Piece{text: word}); !need.Always() {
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
func (p *Plan) excluded(word Piece) (all indexer.Need) {
	for _, token := range analysis.Tokens([]byte(word.text)) {
		// A bigram keeps more of the word after it than a short prefix tells.
		open := token.Kind == analysis.Bigram && strings.HasPrefix(word.text[token.End:], "*")
		if token.Kind == analysis.Part || token.Kind.Alternative() || open && len(analysis.Sides([]byte(word.text[token.Start:token.End]))[1]) < analysis.BigramSide {
			continue
		}
		t := p.termOf(word, token)
		if token.Kind == analysis.Bigram {
			all.Of = append(all.Of, indexer.Need{Op: indexer.HasTerm, Text: t.Text})
			continue
		}
		all.Of = append(all.Of, t.forms())
	}
	return all
}

// forms is met by the documents that have the term in any form.
func (t Term) forms() indexer.Need {
	forms := indexer.Need{Op: indexer.AnyOf}
	if t.Prefix {
		forms.Of = append(forms.Of, indexer.Need{Op: indexer.HasPrefix, Text: t.Text})
	}
	for _, text := range t.clause().Terms {
		forms.Of = append(forms.Of, indexer.Need{Op: indexer.HasTerm, Text: text})
	}
	return forms
}

// PlainPrefixes returns a plan that marks those of some words that are one prefix
// each, or nil if none is, and the other words.
func PlainPrefixes(words []string) (prefixes *Plan, rest []string) {
	var terms []Term
	for _, word := range words {
		tokens := slices.DeleteFunc(analysis.Tokens([]byte(word)), func(t analysis.Token) bool { return t.Kind.Alternative() })
		if len(tokens) == 1 && tokens[0].Kind == analysis.Word && isPrefix(Piece{text: word}, tokens[0]) {
			terms = append(terms, Term{Text: tokens[0].Term, Prefix: true, Marked: true})
		} else {
			rest = append(rest, word)
		}
	}
	if terms == nil {
		return nil, rest
	}
	return &Plan{Terms: terms}, rest
}
