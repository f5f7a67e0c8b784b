package parse

import (
	"regexp"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// code matches the words that have a number tied to a letter or by a hyphen, as in INV-20932.
var code = regexp.MustCompile(`\pL[-.:]?\d|\d-\d`)

// AbsentIdentifier returns the identifier or code that is the whole query, if no document has
// it as it was typed, and otherwise "". Those that have only some of its parts name
// something else, so it also returns what a document needs to have them all.
func (p *Plan) AbsentIdentifier(matches []int) (word string, whole indexer.Need) {
	in := p.pieces[0]
	word = strings.TrimSpace(in.text)
	if len(p.pieces) > 1 || strings.ContainsAny(word, " \t\r\n*/") || !p.lacksAny(matches) || !identifier.MatchString(word) && !code.MatchString(word) {
		return "", whole
	}
	tokens := tokensOf(in)
	var runs indexer.Need
	joined := ""
	for _, run := range tokens {
		if run.Kind == analysis.Pair || run.Kind == analysis.Single {
			return "", whole // Without spaces, it may be a whole sentence.
		}
		if run.Kind == analysis.Word || run.Kind == analysis.Whole {
			runs.Of, joined = append(runs.Of, p.spellings(in, run, tokens)), joined+run.Term
		}
	}
	return word, indexer.Need{Op: indexer.AnyOf, Of: []indexer.Need{runs, p.stemmed(joined).forms()}}
}

// spellings is met by the documents that have a run in any form, another spelling of it, or all its parts.
func (p *Plan) spellings(in Piece, run analysis.Token, tokens []analysis.Token) indexer.Need {
	either, parts := p.termOf(in, run).forms(), indexer.Need{}
	for _, t := range tokens {
		switch {
		case t.End <= run.Start || t.Start >= run.End:
		case t.Kind == analysis.Part:
			parts.Of = append(parts.Of, p.termOf(in, t).forms())
		case t.Kind.Alternative():
			either.Of = append(either.Of, p.termOf(in, t).forms())
		}
	}
	if !parts.Always() {
		either.Of = append(either.Of, parts)
	}
	return either
}

// lacksAny reports whether one of the query's own tokens matched nothing.
func (p *Plan) lacksAny(matches []int) bool {
	return slices.ContainsFunc(p.typed, func(n int) bool { return matches[n] == 0 })
}
