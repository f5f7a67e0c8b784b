package parse

import (
	"regexp"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/schema"
)

// What the definition of a name weighs: in a query that is an identifier, as a multiple of
// all its parts; in one that has it among other words; and in one that is a plain word, which
// may mean no code at all.
const definedAlone, definedAmongWords, definedPlain = 2, 0.7, 0.3

// plainCharacters make no identifier.
const plainCharacters = "abcdefghijklmnopqrstuvwxyz0123456789"

var (
	name = regexp.MustCompile(`^([\pL_$][\pL\pN_$]*(\.|::))*[\pL_$][\pL\pN_$]*(\(\))?$`)
	// identifier matches the names that are no words of prose.
	identifier = regexp.MustCompile(`_|\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}{2}|::|\(\)|\.\p{Lu}\p{Ll}`)
)

// addDefinitions lets a name's definition come before its uses.
func (p *Plan) addDefinitions() {
	var words []string
	for _, piece := range p.pieces {
		words = append(words, strings.Fields(piece.text)...)
	}
	for _, word := range words[:min(len(words), maxNeighbours)] {
		var weight float64
		switch isIdentifier := strings.Trim(word, plainCharacters) != "" && identifier.MatchString(word); {
		case isIdentifier && len(words) == 1:
			for _, clause := range p.Clauses {
				weight += definedAlone * clause.Weight
			}
		case isIdentifier:
			weight = definedAmongWords
		case len(words) == 1 && !strings.Contains(word, "."):
			weight = definedPlain
		}
		if weight > 0 && name.MatchString(word) {
			term := schema.DefinitionTerm(word)
			p.add(Term{Text: term}, weight)
			p.Definitions, p.AboutDefinitions = append(p.Definitions, term), len(words) > 1
		}
	}
}

// EveryWord is met by the documents that have each word that any document has. It is
// called after Weigh.
func (p *Plan) EveryWord() (all indexer.Need) {
	for _, n := range slices.Compact(slices.Sorted(slices.Values(p.Sequence))) {
		if p.Terms[n].Weight == 0 {
			continue
		}
		forms := indexer.Need{Op: indexer.AnyOf}
		for _, number := range append([]int{n}, p.Terms[n].compounds...) {
			if prefix := p.Clauses[number].Prefix; prefix != "" {
				forms.Of = append(forms.Of, indexer.Need{Op: indexer.HasPrefix, Text: prefix})
			}
			for _, text := range p.Clauses[number].Terms {
				forms.Of = append(forms.Of, indexer.Need{Op: indexer.HasTerm, Text: text})
			}
		}
		all.Of = append(all.Of, forms)
	}
	return all
}
