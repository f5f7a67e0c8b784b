package parse

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"inseam/indexer/analysis"
)

// tokensOf returns a piece's tokens, and two more kinds of alternative: the variants
// of names, which people type without their capital, and the decoded words of pasted text.
func tokensOf(in Piece) (tokens []analysis.Token) {
	for _, t := range analysis.Tokens([]byte(in.text)) {
		tokens = append(tokens, t)
		if first, size := utf8.DecodeRuneInString(in.text[t.Start:]); t.Kind == analysis.Word && unicode.IsLower(first) && size <= t.End-t.Start {
			for _, variant := range analysis.Variants([]byte(string(unicode.ToUpper(first)) + in.text[t.Start+size:t.End])) {
				tokens = append(tokens, analysis.Token{Term: variant, Kind: analysis.Variant, Start: t.Start, End: t.End})
			}
		}
	}
	var decoder analysis.Decoder
	if decoded, changed := decoder.Decode([]byte(in.text)); changed {
		for _, t := range analysis.Tokens(decoded) {
			if t.Kind != analysis.Bigram && !slices.ContainsFunc(tokens, func(known analysis.Token) bool { return known.Term == t.Term }) {
				start, end := decoder.Source(t.Start, t.End)
				tokens = append(tokens, analysis.Token{Term: t.Term, Kind: analysis.Fused, Start: start, End: end})
			}
		}
		slices.SortStableFunc(tokens, func(a, b analysis.Token) int { return a.Start - b.Start })
	}
	return tokens
}

// InCompounds reports whether the term is a prefix of analysis.CompoundParts.
func (t Term) InCompounds() bool { return strings.HasPrefix(t.Text, analysis.CompoundMark) }

// addCompounds adds the clauses that find term n within longer words.
func (p *Plan) addCompounds(n int) {
	if p.Terms[n].compounds != nil {
		return
	}
	var prefixes []string
	for _, s := range p.Terms[n].Stems {
		if prefix := analysis.CompoundPrefix(s.Text, s.Language); prefix != "" {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.Sort(prefixes)
	last := ""
	for _, prefix := range prefixes {
		if last == "" || !strings.HasPrefix(prefix, last) {
			clause := p.add(Term{Text: prefix, Prefix: true, Marked: true}, compoundWeight)
			p.Terms[n].compounds, last = append(p.Terms[n].compounds, clause), prefix
		}
	}
}
