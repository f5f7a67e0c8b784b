package query

import (
	"cmp"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// kindWeights says what each kind of term weighs, where a plain word weighs 1.
var kindWeights = [...]float64{
	analysis.Word: 1, analysis.Whole: 1, analysis.Part: 0.7, analysis.Bigram: 0.7, analysis.Signed: 1,
	analysis.Pair: 1, analysis.Single: 0.5,
}

const (
	// A stop word of another language may be a plain word in English.
	foreignStopWeight = 0.2
	// This is enough for a phrase of stop words to have a score.
	quotedStopWeight = 0.05
	// Two words in a row also match as one, such as timesharing, and with a bigram,
	// such as write_buffer.
	fusedWeight, joinedWeight = 0.4, 0.12
	// The words of a long text past this many are not tried together.
	maxNeighbours = 32
	// Snippets look for no more terms than this.
	maxMarked = 64
)

// plan is a query as the index and the text are asked about it.
type plan struct {
	pieces    []piece
	languages analysis.Languages
	// spoken is English, and the languages that the query seems to be in.
	spoken  analysis.Languages
	clauses []indexer.Clause
	terms   []term // one for each clause
	// sequence is the clauses of the words that have weight, as they were typed.
	sequence []int
	// required has groups of phrases, of each of which a document needs one.
	required [][]*phrase
	// plain says that the query has only stop words, which then count.
	plain bool

	numbers map[string]int
}

type stem struct {
	text     string
	language analysis.Language
}

// term is what a clause stands for.
type term struct {
	text   string
	stems  []stem    // English first
	sides  [2]string // of a bigram
	prefix bool
	// marked says that snippets look for it.
	marked bool
	// worth is its weight times its rarity, once the index has told that.
	worth float64
}

func newPlan(pieces []piece, languages analysis.Languages) *plan {
	p := &plan{pieces: pieces, languages: languages.With(analysis.English), numbers: map[string]int{}}
	tokens := make([][]analysis.Token, len(pieces))
	for i, piece := range pieces {
		tokens[i] = analysis.Tokens([]byte(piece.text))
	}
	p.spoken, p.plain = spoken(tokens, p.languages), true
	for i, piece := range pieces {
		for _, t := range tokens[i] {
			p.plain = p.plain && p.stopWeight(piece, t) < 1
		}
	}
	for i, piece := range pieces {
		p.addTokens(piece, tokens[i])
		if piece.or {
			last := &p.required[len(p.required)-1]
			*last = append(*last, newPhrase(piece.text, tokens[i]))
		} else if piece.quoted {
			p.required = append(p.required, []*phrase{newPhrase(piece.text, tokens[i])})
		}
	}
	return p
}

func isPrefix(in piece, t analysis.Token) bool {
	return !in.quoted && t.Kind != analysis.Part && t.Kind != analysis.Bigram && strings.HasPrefix(in.text[t.End:], "*")
}

func (p *plan) addTokens(in piece, tokens []analysis.Token) {
	var last analysis.Token
	for _, t := range tokens {
		weight := kindWeights[t.Kind]
		if !p.plain {
			weight *= p.stopWeight(in, t)
		}
		if weight == 0 {
			continue
		}
		n := p.add(p.termOf(in, t), weight)
		if t.Kind == analysis.Bigram || weight <= foreignStopWeight {
			continue
		}
		p.terms[n].marked = true
		if t.Kind != analysis.Whole && t.Kind != analysis.Single {
			p.sequence = append(p.sequence, n)
		}
		if t.Kind == analysis.Word && !p.terms[n].prefix && !p.plain && len(p.sequence) <= maxNeighbours {
			if last.Term != "" && t.Start == last.End+1 {
				p.addNeighbours(last.Term, t.Term, in.text[last.End] == ' ')
			}
			last = t
		}
	}
}

func (p *plan) addNeighbours(left, right string, spaced bool) {
	n := p.add(p.stemmed(left+right), fusedWeight)
	p.terms[n].marked = true
	if bigram := analysis.AppendBigram(nil, []byte(left), []byte(right)); spaced && bigram != nil {
		p.add(term{text: string(bigram), sides: [2]string{left, right}}, joinedWeight)
	}
}

func (p *plan) termOf(in piece, t analysis.Token) term {
	switch {
	case t.Kind == analysis.Bigram:
		return term{text: t.Term, sides: analysis.Sides([]byte(in.text[t.Start:t.End]))}
	case t.Kind != analysis.Word && t.Kind != analysis.Whole && t.Kind != analysis.Part:
		return term{text: t.Term}
	case isPrefix(in, t):
		return term{text: t.Term, prefix: true}
	}
	return p.stemmed(t.Term)
}

// stemmed returns the term for a word in any form, in any of the documents' languages.
func (p *plan) stemmed(word string) term {
	t := term{text: word}
	for l := range p.languages.All() {
		t.stems = append(t.stems, stem{stems.of([]byte(word), l), l})
	}
	return t
}

func (t *term) key() string {
	if t.prefix {
		return t.text + "*"
	}
	if t.stems != nil {
		key := ""
		for _, s := range t.stems {
			key += " " + s.text
		}
		return key
	}
	return t.text + t.sides[0] + t.sides[1]
}

func (t *term) clause() indexer.Clause {
	if t.prefix {
		return indexer.Clause{Prefix: t.text}
	}
	if t.stems == nil {
		return indexer.Clause{Terms: []string{t.text}, Sides: t.sides}
	}
	terms := append(make([]string, 0, 1+len(t.stems)), t.stems[0].text, analysis.StemMark+t.stems[0].text)
	for _, s := range t.stems[1:] {
		if other := analysis.StemTerm(t.text, s.text, s.language); other != "" && other != terms[1] {
			terms = append(terms, other)
		}
	}
	return indexer.Clause{Terms: terms}
}

// add gives a term more weight, and returns the number of its clause.
func (p *plan) add(t term, weight float64) int {
	key := t.key()
	n, known := p.numbers[key]
	if !known {
		n, p.numbers[key] = len(p.terms), len(p.terms)
		p.terms, p.clauses = append(p.terms, t), append(p.clauses, t.clause())
	}
	p.clauses[n].Weight += weight
	return n
}

// prefixes returns the clauses that are prefixes, the longest first.
func (p *plan) prefixes() (numbers []int) {
	for n := range p.clauses {
		if p.clauses[n].Prefix != "" {
			numbers = append(numbers, n)
		}
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return len(p.clauses[b].Prefix) - len(p.clauses[a].Prefix) })
	return numbers
}

// keepPrefixes makes all but so many prefixes match only as whole words.
func (p *plan) keepPrefixes(keep int) {
	prefixes := p.prefixes()
	for _, n := range prefixes[min(keep, len(prefixes)):] {
		p.clauses[n].Prefix, p.clauses[n].Terms = "", []string{p.terms[n].text}
	}
}

// appraise gives each term its worth, and leaves only the worthiest marked.
func (p *plan) appraise(ranking *indexer.Ranking) {
	var marked []*term
	for n, matches := range ranking.Matches {
		t := &p.terms[n]
		t.worth = p.clauses[n].Weight * indexer.Rarity(matches, ranking.Documents) * float64(min(matches, 1))
		if t.marked = t.marked && matches > 0; t.marked {
			marked = append(marked, t)
		}
	}
	if len(marked) > maxMarked {
		slices.SortStableFunc(marked, func(a, b *term) int { return cmp.Compare(b.worth, a.worth) })
		for _, t := range marked[maxMarked:] {
			t.marked = false
		}
	}
}
