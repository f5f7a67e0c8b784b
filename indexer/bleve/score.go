package bleve

import (
	"iter"
	"math"
	"slices"
	"sort"
	"sync"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// documentScore is the two parts of a document's score.
type documentScore struct{ whole, bestPassage float32 }

func (s documentScore) total() float32 {
	return s.bestPassage + max(s.whole, indexer.DocumentFloor*s.bestPassage)
}

func (s documentScore) plus(more documentScore) documentScore {
	return documentScore{s.whole + more.whole, s.bestPassage + more.bestPassage}
}

// scorer sums up a query's scores, for the documents and passages of a snapshot by their
// numbers. It also scores those that are deleted or out of view.
type scorer struct {
	documents []documentScore
	passages  []float32
	// matched has the documents with a score.
	matched bitset

	documentModel, passageModel indexer.Model
	selected                    []posting
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

func zeroed[S ~[]E, E any](s S, size int) S {
	s = slices.Grow(s[:0], size)[:size]
	clear(s)
	return s
}

func (s *scorer) reset(v *view) {
	s.documents, s.passages, s.matched = zeroed(s.documents, v.documents), zeroed(s.passages, v.passages), newBitset(v.documents)
	s.documentModel, s.passageModel = v.sum.Models()
}

// add scores a clause in some documents, or with nil in all.
func (s *scorer) add(parts []*part, clause *weighted, among bitset) {
	for n, p := range parts {
		postings := clause.lists[n].postings
		if among != nil {
			s.selected = p.appendAmong(s.selected[:0], postings, among)
			postings = s.selected
		}
		s.addToPassages(p, postings, clause.passage)
		s.addToDocuments(p, postings, clause.document)
	}
}

func (s *scorer) addToPassages(p *part, postings []posting, weight float32) {
	model, rows, passages, documents := s.passageModel, p.passages, s.passages[p.firstPassage:], s.documents[p.firstDocument:]
	for _, in := range postings {
		row := rows[in.passage]
		var score float32
		if in.counts <= analysis.BodyOnly {
			score = model.InBody(uint16(in.counts), row.body)
		} else {
			score = model.Score(uint16(in.counts&analysis.BodyOnly), in.counts, p.documents[row.document].lengths(row.body))
		}
		passages[in.passage] += weight * score
		best := &documents[row.document].bestPassage
		*best = max(*best, passages[in.passage])
	}
}

func (s *scorer) addToDocuments(p *part, postings []posting, weight float32) {
	model, documents := s.documentModel, s.documents[p.firstDocument:]
	for sums := range p.sums(postings) {
		for _, sum := range sums {
			d := &p.documents[sum.doc]
			if sum.counts.Rest == 0 {
				documents[sum.doc].whole += weight * model.InBody(sum.counts.Body, d.body)
			} else {
				documents[sum.doc].whole += weight * model.Score(sum.counts.Body, sum.counts.Rest, d.lengths(d.body))
			}
			s.matched.add(p.firstDocument + sum.doc)
		}
	}
}

// documentSum is what the postings of a document add up to.
type documentSum struct {
	doc    uint32
	counts analysis.DocumentCounts
}

// sums yields the documents of some postings, several at a time. It has no branch for
// where a document ends, which a processor cannot foresee.
func (t *table) sums(postings []posting) iter.Seq[[]documentSum] {
	return func(yield func([]documentSum) bool) {
		var sums [64]documentSum
		rows, n := t.passages, 0
		last := documentSum{doc: math.MaxUint32}
		for _, in := range postings {
			doc, starts := rows[in.passage].document, 0
			if doc != last.doc {
				starts = 1
			}
			if n+starts == len(sums) {
				if !yield(sums[1:]) {
					return
				}
				n = 0
			}
			keep := uint16(starts - 1)
			before := analysis.DocumentCounts{Body: last.counts.Body & keep, Rest: last.counts.Rest & analysis.Counts(keep)}
			n, last = n+starts, documentSum{doc, before.With(in.counts)}
			sums[n] = last
		}
		yield(sums[1 : n+1])
	}
}

// appendAmong appends the postings of some documents, by their numbers in the snapshot.
func (p *part) appendAmong(selected, postings []posting, among bitset) []posting {
	for len(postings) > 0 {
		doc := among.next(p.firstDocument+p.passages[postings[0].passage].document) - p.firstDocument
		if doc >= uint32(len(p.documents)) {
			break
		}
		d := &p.documents[doc]
		for postings = from(postings, d.first); len(postings) > 0 && postings[0].passage < d.end; postings = postings[1:] {
			selected = append(selected, postings[0])
		}
	}
	return selected
}

// from returns the postings from a passage on. It gallops, so a near one costs little.
func from(postings []posting, passage uint32) []posting {
	reach := 1
	for reach < len(postings) && postings[reach-1].passage < passage {
		reach *= 2
	}
	near := postings[reach/2 : min(reach, len(postings))]
	return postings[reach/2+sort.Search(len(near), func(i int) bool { return near[i].passage >= passage }):]
}
