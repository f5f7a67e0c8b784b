package parse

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
	analysis.Pair: 1, analysis.Single: 0.5, analysis.Variant: 0.4, analysis.Fused: 1,
}

const (
	// A stop word of another language may be a plain word in English.
	foreignStopWeight = 0.2
	// This is enough for a phrase of stop words to have a score.
	quotedStopWeight = 0.05
	// Two words in a row also match as one, such as timesharing, and with a bigram,
	// such as write_buffer.
	fusedWeight, joinedWeight = 0.4, 0.12
	// A word also matches within the compounds of German and its like.
	compoundWeight = 0.35
	// The words of a long text past this many are not tried together.
	maxNeighbours = 32
	// Snippets look for no more terms than this.
	maxMarked = 64
	// A query of more words than this is seldom in a text as it was typed.
	maxVerbatim = 5
)

// Plan is a query as the index and the text are asked about it.
type Plan struct {
	pieces []Piece
	// Languages has those of the documents, and English.
	Languages analysis.Languages
	// spoken is English, and the languages that the query seems to be in.
	spoken  analysis.Languages
	Clauses []indexer.Clause
	Terms   []Term // one for each clause
	// Sequence is the terms of the words that have weight, as they were typed.
	Sequence []int
	// Required has groups of phrases, of each of which a document needs one.
	Required [][]*Phrase
	// OnlyStopWords says that the query has no other words, so these count.
	OnlyStopWords bool
	// HasStopWords says that it has some.
	HasStopWords bool
	// Verbatim is a query of a few words without quotes as a phrase, and otherwise nil.
	Verbatim *Phrase
	// Definitions has the terms of the names whose definitions count.
	Definitions []string
	// AboutDefinitions says that the query has other words too, so it asks what a name means.
	AboutDefinitions bool

	// request says that the query is a question or a command.
	request bool
	numbers map[string]int
	// typed has the terms of the query's own tokens.
	typed []int
}

// Stem is a word's stem in one language.
type Stem struct {
	Text     string
	Language analysis.Language
}

// Term is what a clause stands for.
type Term struct {
	Text   string
	Stems  []Stem    // English first
	sides  [2]string // of a bigram
	Prefix bool
	// compounds has the clauses that find it within longer words.
	compounds []int
	// Marked says that snippets look for it.
	Marked bool
	// Weight is its clause's weight times its rarity, once the index has told that.
	Weight float64
}

// NewPlan plans a query for documents in some languages.
func NewPlan(pieces []Piece, languages analysis.Languages) *Plan {
	p := &Plan{pieces: pieces, Languages: languages.With(analysis.English), numbers: map[string]int{}}
	tokens := make([][]analysis.Token, len(pieces))
	for i, piece := range pieces {
		tokens[i] = tokensOf(piece)
	}
	p.spoken, p.OnlyStopWords, p.request = spoken(tokens, p.Languages), true, isRequest(tokens[0])
	for i, piece := range pieces {
		for _, t := range tokens[i] {
			stop := p.stopWeight(piece, t) < 1
			p.OnlyStopWords, p.HasStopWords = p.OnlyStopWords && (stop || t.Kind == analysis.Variant), p.HasStopWords || stop
		}
	}
	if len(pieces) == 1 && len(tokens[0]) > 1 && len(strings.Fields(pieces[0].text)) <= maxVerbatim {
		p.Verbatim = newPhrase(pieces[0].text, tokens[0])
	}
	for i, piece := range pieces {
		p.addTokens(piece, tokens[i])
		if piece.or {
			last := &p.Required[len(p.Required)-1]
			*last = append(*last, newPhrase(piece.text, tokens[i]))
		} else if piece.quoted {
			p.Required = append(p.Required, []*Phrase{newPhrase(piece.text, tokens[i])})
		}
	}
	p.addDefinitions()
	return p
}

func isPrefix(in Piece, t analysis.Token) bool {
	return !in.quoted && t.Kind != analysis.Part && t.Kind != analysis.Bigram && !t.Kind.Alternative() && strings.HasPrefix(in.text[t.End:], "*")
}

func (p *Plan) addTokens(in Piece, tokens []analysis.Token) {
	var last analysis.Token
	var before float64 // the weight of the last token
	for _, t := range tokens {
		weight := kindWeights[t.Kind] * p.requestShare(in, t)
		if !p.OnlyStopWords {
			weight *= p.stopWeight(in, t)
		}
		// The variant of a stop word says as little as that does.
		if t.Kind == analysis.Variant && before <= foreignStopWeight {
			continue
		}
		before = weight
		if weight == 0 {
			continue
		}
		n := p.add(p.termOf(in, t), weight)
		p.typed = append(p.typed, n)
		if t.Kind == analysis.Bigram || weight <= foreignStopWeight {
			continue
		}
		p.Terms[n].Marked = true
		if t.Kind == analysis.Word && !in.quoted {
			p.addCompounds(n)
		}
		if t.Kind != analysis.Whole && t.Kind != analysis.Single && !t.Kind.Alternative() {
			p.Sequence = append(p.Sequence, n)
		}
		if t.Kind == analysis.Word && !p.Terms[n].Prefix && !p.OnlyStopWords && len(p.Sequence) <= maxNeighbours {
			if last.Term != "" && t.Start == last.End+1 {
				p.addNeighbours(last.Term, t.Term, in.text[last.End] == ' ')
			}
			last = t
		}
	}
}

func (p *Plan) addNeighbours(left, right string, spaced bool) {
	n := p.add(p.stemmed(left+right), fusedWeight)
	p.Terms[n].Marked = true
	if bigram := analysis.AppendBigram(nil, []byte(left), []byte(right)); spaced && bigram != nil {
		p.add(Term{Text: string(bigram), sides: [2]string{left, right}}, joinedWeight)
	}
}

func (p *Plan) termOf(in Piece, t analysis.Token) Term {
	switch {
	case t.Kind == analysis.Bigram:
		return Term{Text: t.Term, sides: analysis.Sides([]byte(in.text[t.Start:t.End]))}
	case t.Kind != analysis.Word && t.Kind != analysis.Whole && t.Kind != analysis.Part && !t.Kind.Alternative():
		return Term{Text: t.Term}
	case isPrefix(in, t):
		return Term{Text: t.Term, Prefix: true}
	}
	return p.stemmed(t.Term)
}

// stemmed returns the term for a word in any form, in any of the documents' languages.
func (p *Plan) stemmed(word string) Term {
	t := Term{Text: word}
	for l := range p.Languages.All() {
		t.Stems = append(t.Stems, Stem{StemOf([]byte(word), l), l})
	}
	return t
}

func (t Term) key() string {
	if t.Prefix {
		return t.Text + "*"
	}
	if t.Stems != nil {
		key := ""
		for _, s := range t.Stems {
			key += " " + s.Text
		}
		return key
	}
	return t.Text + t.sides[0] + t.sides[1]
}

func (t Term) clause() indexer.Clause {
	if t.Prefix {
		return indexer.Clause{Prefix: t.Text}
	}
	if t.Stems == nil {
		return indexer.Clause{Terms: []string{t.Text}, Sides: t.sides}
	}
	terms := append(make([]string, 0, 1+len(t.Stems)), t.Stems[0].Text, analysis.StemMark+t.Stems[0].Text)
	for _, s := range t.Stems[1:] {
		if other := analysis.StemTerm(t.Text, s.Text, s.Language); other != "" && other != terms[1] {
			terms = append(terms, other)
		}
	}
	return indexer.Clause{Terms: terms}
}

// add gives a term more weight, and returns the number of its clause.
func (p *Plan) add(t Term, weight float64) int {
	key := t.key()
	n, known := p.numbers[key]
	if !known {
		n, p.numbers[key] = len(p.Terms), len(p.Terms)
		p.Terms, p.Clauses = append(p.Terms, t), append(p.Clauses, t.clause())
	}
	p.Clauses[n].Weight += weight
	return n
}

// prefixes returns the clauses that were typed as prefixes, the longest first.
func (p *Plan) prefixes() (numbers []int) {
	for n := range p.Clauses {
		if p.Clauses[n].Prefix != "" && !p.Terms[n].InCompounds() {
			numbers = append(numbers, n)
		}
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return len(p.Clauses[b].Prefix) - len(p.Clauses[a].Prefix) })
	return numbers
}

// KeepPrefixes makes all but so many prefixes match only as whole words.
func (p *Plan) KeepPrefixes(keep int) {
	prefixes := p.prefixes()
	for _, n := range prefixes[min(keep, len(prefixes)):] {
		p.Clauses[n].Prefix, p.Clauses[n].Terms = "", []string{p.Terms[n].Text}
	}
}

// Weigh gives each term its weight, and leaves only the heaviest marked.
func (p *Plan) Weigh(ranking *indexer.Ranking) {
	var marked []*Term
	for n, matches := range ranking.Matches {
		t := &p.Terms[n]
		t.Weight = p.Clauses[n].Weight * indexer.Rarity(matches, ranking.Passages) * float64(min(matches, 1))
		if t.Marked = t.Marked && matches > 0; t.Marked {
			marked = append(marked, t)
		}
	}
	if len(marked) > maxMarked {
		slices.SortStableFunc(marked, func(a, b *Term) int { return cmp.Compare(b.Weight, a.Weight) })
		for _, t := range marked[maxMarked:] {
			t.Marked = false
		}
	}
}
