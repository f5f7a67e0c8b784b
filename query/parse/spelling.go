package parse

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// maxCorrections bounds the work for a query full of misspellings.
const maxCorrections = 16

const maxAcronym = 6

// Unmatched is a word of the query that no searched document has.
type Unmatched struct {
	Word string
	// DidYouMean, if set, was searched in its place.
	DidYouMean string
}

// speller finds a query's unmatched words and their near spellings.
type speller struct {
	plan      *Plan
	view      indexer.View
	matches   []int
	unmatched []Unmatched
	nearest   map[string]string
}

// Respell returns the words that matched nothing and, if any has a near
// spelling, the query with those in their place.
func (p *Plan) Respell(ctx context.Context, view indexer.View, matches []int) ([]Unmatched, []Piece, error) {
	if !p.lacksAny(matches) {
		return nil, nil, nil
	}
	s := &speller{plan: p, view: view, matches: matches, nearest: map[string]string{}}
	pieces := slices.Clone(p.pieces)
	for i := range pieces {
		var err error
		if pieces[i].text, err = s.piece(ctx, pieces[i]); err != nil {
			return nil, nil, err
		}
	}
	if slices.Equal(pieces, p.pieces) {
		pieces = nil
	}
	return s.unmatched, pieces, nil
}

func (s *speller) missing(in Piece, token analysis.Token) bool {
	t := s.plan.termOf(in, token)
	n, asked := s.plan.numbers[t.key()]
	// A prefix that there was no time for may be in any number of documents.
	return asked && s.matches[n] == 0 && t.Prefix == (s.plan.Clauses[n].Prefix != "") &&
		!slices.ContainsFunc(s.plan.Terms[n].compounds, func(clause int) bool { return s.matches[clause] > 0 })
}

// foundOtherwise reports whether a token is missing only as it was spelt.
func (s *speller) foundOtherwise(in Piece, word []analysis.Token, t analysis.Token) bool {
	return !in.quoted && slices.ContainsFunc(word, func(other analysis.Token) bool {
		return other.Kind.Alternative() && other.Start < t.End && t.Start < other.End && !s.missing(in, other)
	})
}

func (s *speller) piece(ctx context.Context, in Piece) (string, error) {
	var out strings.Builder
	done := 0
	for _, word := range compounds(tokensOf(in)) {
		start, end := word[0].Start, endOf(word)
		if strings.HasPrefix(in.text[end:], "*") && !in.quoted {
			end++
		}
		if !s.lacks(in, word) {
			continue
		}
		u := Unmatched{Word: in.text[start:end]}
		// A few capitals among other words are an acronym, which is like many words.
		acronym := len(u.Word) <= maxAcronym && isShouted(u.Word, in.text)
		if !in.quoted && !acronym && !strings.ContainsFunc(u.Word, func(r rune) bool { return unicode.IsDigit(r) || r == '*' }) {
			var err error
			if u.DidYouMean, err = s.correct(ctx, in, word); err != nil {
				return "", err
			}
		}
		if u.DidYouMean != "" {
			out.WriteString(in.text[done:start] + u.DidYouMean)
			done = end
		}
		if !slices.Contains(s.unmatched, u) {
			s.unmatched = append(s.unmatched, u)
		}
	}
	return out.String() + in.text[done:], nil
}

// lacks reports whether a compound has a run that matched nothing. Text without
// spaces is not divided into words, so it counts only if none of its pairs matched.
func (s *speller) lacks(in Piece, word []analysis.Token) bool {
	pairs, missingPairs := 0, 0
	for _, t := range word {
		missing := s.missing(in, t)
		switch {
		case t.Kind == analysis.Pair:
			if pairs++; missing {
				missingPairs++
			}
		case t.Kind == analysis.Bigram, t.Kind == analysis.Part, t.Kind.Alternative(), t.Kind == analysis.Single && len(word) > 1:
		case missing && !s.foundOtherwise(in, word, t):
			return true
		}
	}
	return pairs > 0 && pairs == missingPairs
}

// correct returns a compound with each missing run respelled, or "" if one cannot be.
func (s *speller) correct(ctx context.Context, in Piece, word []analysis.Token) (string, error) {
	corrected, done := "", word[0].Start
	for _, t := range word {
		if t.Kind != analysis.Word && t.Kind != analysis.Whole || !s.missing(in, t) {
			continue
		}
		near, err := s.near(ctx, t.Term)
		// A name whose parts are all known is better searched by those than by a guess.
		if near == "" || t.Kind == analysis.Whole && !slices.ContainsFunc(word, func(part analysis.Token) bool {
			return part.Kind == analysis.Part && s.missing(in, part)
		}) {
			return "", err
		}
		corrected, done = corrected+in.text[done:t.Start]+near, t.End
	}
	if corrected == "" {
		return "", nil
	}
	return corrected + in.text[done:endOf(word)], nil
}

// near returns the closest word, the commonest among equals, or "". A slip in the
// first letter is rarer than another, and counts half as much again.
func (s *speller) near(ctx context.Context, word string) (string, error) {
	runes := []rune(word)
	distance := min(len(runes)/4, 2)
	if best, known := s.nearest[word]; known || distance == 0 || len(s.nearest) == maxCorrections {
		return best, nil
	}
	candidates, err := s.view.Near(ctx, word, distance)
	best, least := "", 2*distance+2
	for other, documents := range candidates {
		d := 2 * analysis.Distance(runes, []rune(other), distance)
		if !strings.HasPrefix(other, string(runes[0])) {
			d++
		}
		if d < least || d == least && (documents > candidates[best] || documents == candidates[best] && other < best) {
			best, least = other, d
		}
	}
	s.nearest[word] = best
	return best, err
}
