package indexer

import (
	"math"

	"inseam/indexer/analysis"
)

// Every engine scores twice by BM25F: a passage among all passages, and its whole
// document among all documents. The passage's score is a mix of the two.
const (
	// Saturation is k1: how soon more uses of a term stop counting.
	Saturation float32 = 1.5
	// documentShare is the document's part in the mix.
	documentShare = 0.4
	// That part is at least DocumentFloor times its best passage's. A long document
	// that has the answer in one place would otherwise get next to nothing.
	DocumentFloor = 0.5
	// A passage counts as at most longestPassage times the average, which among short
	// notes is far under what a long document is cut into.
	longestPassage = 2.5
)

var (
	// fieldWeights says what one use in each field counts for.
	fieldWeights = [analysis.Fields]float32{
		analysis.Body: 1, analysis.Title: 2.5, analysis.Path: 0.5, analysis.Heading: 1, analysis.Boilerplate: 0.1,
	}
	// lengthEffects is b: how far a long field discounts its terms.
	lengthEffects = [len(analysis.Lengths{})]float32{analysis.Body: 0.72, analysis.Title: 0.9, analysis.Path: 0.5}
)

// Rarity is the inverse document frequency of a term that matches so many of all.
func Rarity(matches, all int) float64 {
	return math.Log(1 + (float64(all-matches)+0.5)/(float64(matches)+0.5))
}

// Frequency is how common a clause is in a view.
type Frequency struct {
	Documents, Passages int
	// Uses is how often the bodies and titles of the documents have it.
	Uses int
}

// Totals sums up the documents of a view.
type Totals struct {
	Documents, Passages int
	// Lengths is over the documents.
	Lengths   [len(analysis.Lengths{})]int
	Languages analysis.Languages
}

// Weights returns by what a clause's scores in a document and in a passage are multiplied.
func (t *Totals) Weights(clause Clause, f Frequency) (document, passage float64) {
	// A term that its documents tend to repeat, as they do their subject, weighs more
	// than one that is as rare but said only once.
	const prior, power, most = 2, 0.2, 8
	topicality := func(matches int) float64 {
		return math.Pow(min(float64(f.Uses+prior)/float64(matches+prior), most), power)
	}
	return clause.Weight * documentShare * Rarity(f.Documents, max(t.Documents, f.Documents)) * topicality(f.Documents),
		clause.Weight * (1 - documentShare) * Rarity(f.Passages, max(t.Passages, f.Passages)) * topicality(f.Passages)
}

// Models returns the models for the view's documents and for its passages.
func (t *Totals) Models() (document, passage Model) {
	for f, weight := range fieldWeights {
		document.Base[f] = 1 / weight
		if f < len(lengthEffects) {
			average := float32(max(t.Lengths[f], 1)) / float32(max(t.Documents, 1))
			document.Base[f], document.Slope[f] = (1-lengthEffects[f])/weight, lengthEffects[f]/average/weight
		}
	}
	passage = document
	passage.Slope[analysis.Body] *= float32(max(t.Passages, 1)) / float32(max(t.Documents, 1))
	document.Longest = math.MaxUint32
	passage.Longest = uint32(math.Ceil(longestPassage * float64(max(t.Lengths[analysis.Body], 1)) / float64(max(t.Passages, 1))))
	return document, passage
}

// Model scores a term within a document or a passage, before its weight. A field's
// count is divided by Base + Slope × length.
type Model struct {
	Base  [analysis.Fields]float32
	Slope [len(analysis.Lengths{})]float32
	// Longest is the length past which a body is discounted no further.
	Longest uint32
}

// InBody returns the score of a term that is only in a body of this length. It is
// the common case of Score, and small enough to be inlined.
func (m *Model) InBody(count uint16, length uint32) float32 {
	uses := float32(count)
	return uses * (Saturation + 1) / (uses + Saturation*(m.Base[analysis.Body]+m.Slope[analysis.Body]*float32(min(length, m.Longest))))
}

// Score returns the score of a term with one count in the body and others in the rest.
func (m *Model) Score(body uint16, rest analysis.Counts, lengths analysis.Lengths) float32 {
	lengths[analysis.Body] = min(lengths[analysis.Body], m.Longest)
	divisor := func(f analysis.Field) float32 { return m.Base[f] + m.Slope[f]*float32(lengths[f]) }
	uses := float32(body)/divisor(analysis.Body) +
		float32(rest.In(analysis.Title))/divisor(analysis.Title) + float32(rest.In(analysis.Path))/divisor(analysis.Path) +
		float32(rest.In(analysis.Heading))/m.Base[analysis.Heading] + float32(rest.In(analysis.Boilerplate))/m.Base[analysis.Boilerplate]
	return uses * (Saturation + 1) / (uses + Saturation)
}
