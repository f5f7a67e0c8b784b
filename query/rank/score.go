package rank

import (
	"slices"

	"inseam/indexer/outline"
	"inseam/indexer/passage"
	"inseam/query/match"
	"inseam/query/parse"
)

const (
	// Marks with at most so many bytes between them are neighbours, or are close.
	neighbourGap, closeGap = 3, 24
	// maxExcerpts is the most that one passage gives.
	maxExcerpts = 4
	// boilerplateShare is what a sentence counts for in a table of contents or a quoted reply.
	boilerplateShare = 0.2
	// excerptBase is what any sentence of a passage scores, where one with all of the query gets 1 more.
	excerptBase = 0.5
	// A word outside a sentence counts contextShare next to it, and nothing from contextReach bytes on.
	contextShare, contextReach = 0.6, 500.0
	// What a term gains, as a share of its weight, when it is repeated nearby, and
	// when it follows the term that it follows in the query.
	repeatGain, orderGain = 0.1, 0.3
	// orderGap is the most bytes between two terms that follow each other.
	orderGap = 12
)

// scorer rates text by its marks.
type scorer struct {
	plan *parse.Plan
	// total is the weight of the query's words.
	total float64
	// pairs has the terms that are in a row in the query, and starts the numbers of
	// those that start with each term.
	pairs  []pair
	starts [][]int
	shares []float64 // by term; all zero between calls
}

type pair struct {
	second int
	weight float64
	uses   int // zero between calls
}

func newScorer(p *parse.Plan) *scorer {
	s := &scorer{plan: p, starts: make([][]int, len(p.Terms)), shares: make([]float64, len(p.Terms)), total: 1e-9}
	for _, t := range p.Terms {
		if t.Marked {
			s.total += t.Weight
		}
	}
	for i := 1; i < len(p.Sequence); i++ {
		first, second := p.Sequence[i-1], p.Sequence[i]
		if s.pair(first, second) == nil && first != second {
			s.starts[first] = append(s.starts[first], len(s.pairs))
			s.pairs = append(s.pairs, pair{second: second, weight: (p.Terms[first].Weight + p.Terms[second].Weight) / 2})
		}
	}
	return s
}

// pair returns that of two terms, or nil if the second does not follow the first in the query.
func (s *scorer) pair(first, second int) *pair {
	for _, n := range s.starts[first] {
		if s.pairs[n].second == second {
			return &s.pairs[n]
		}
	}
	return nil
}

// coverage returns the share of the query's weight that some marks have, with a gain
// for those that are in the query's order.
func (s *scorer) coverage(marks []match.Mark) float64 {
	var sum float64
	for i, m := range marks {
		if s.shares[m.Term] == 0 {
			s.shares[m.Term], sum = 1, sum+s.plan.Terms[m.Term].Weight
		}
		if i > 0 && m.Start-marks[i-1].End <= orderGap {
			if p := s.pair(marks[i-1].Term, m.Term); p != nil && p.uses == 0 {
				p.uses, sum = 1, sum+orderGain*p.weight
			}
		}
	}
	clear(s.shares)
	for n := range s.pairs {
		s.pairs[n].uses = 0
	}
	return sum / s.total
}

// context returns what the marks around a sentence add to its coverage.
func (s *scorer) context(marks []match.Mark, sentence outline.Span) (sum float64) {
	for _, m := range marks {
		if m.Start >= sentence.Start && m.Start < sentence.End {
			s.shares[m.Term] = 1
		}
	}
	for _, m := range marks {
		distance := float64(max(sentence.Start-m.End, m.Start-sentence.End))
		if distance < 0 || distance >= contextReach {
			continue
		}
		nearness := 1 - distance/contextReach
		gain := max(contextShare*nearness-s.shares[m.Term], min(repeatGain*nearness, 1+3*repeatGain-s.shares[m.Term]))
		s.shares[m.Term] += gain
		sum += gain * s.plan.Terms[m.Term].Weight
	}
	clear(s.shares)
	return sum / s.total
}

// excerpts returns a passage's best sentences, or those with the given phrases, or
// else its start. Their scores are from 0 to about 1.
func (s *scorer) excerpts(p *Passage, layout passage.Layout, phrases []outline.Span) []*Excerpt {
	type sentence struct {
		outline.Span
		focus outline.Span
		score float64
	}
	sentences := make([]sentence, 0, maxExcerpts+1) // the best so far, in order
	add := func(span, focus outline.Span, marks []match.Mark) {
		score := s.coverage(marks)
		if layout.IsBoilerplate(p.Start + focus.Start) {
			score *= boilerplateShare
		}
		at := len(sentences)
		for at > 0 && sentences[at-1].score < score {
			at--
		}
		if at < maxExcerpts {
			sentences = slices.Insert(sentences, at, sentence{span, focus, score})
			sentences = sentences[:min(len(sentences), maxExcerpts)]
		}
	}
	for _, phrase := range phrases {
		span := outline.Span{Start: p.Sentence(phrase.Start, 0).Start, End: p.Sentence(phrase.End-1, 0).End}
		add(span, phrase, within(p.Marks, span))
	}
	for marks, floor := p.Marks, 0; phrases == nil && len(marks) > 0; {
		span := p.Sentence(marks[0].Start, floor)
		n := max(1, len(within(marks, span)))
		span.End = max(span.End, marks[n-1].End)
		add(span, outline.Span{Start: marks[0].Start, End: marks[n-1].End}, marks[:n])
		marks, floor = marks[n:], span.End
		if len(marks) > 0 {
			floor = min(floor, marks[0].Start)
		}
	}
	if len(sentences) == 0 {
		return []*Excerpt{{Passage: p, Core: p.Sentence(0, 0)}}
	}
	excerpts := make([]*Excerpt, len(sentences))
	for i, best := range sentences {
		if !layout.IsBoilerplate(p.Start + best.focus.Start) {
			best.score += s.context(p.Marks, best.Span)
		}
		excerpts[i] = &Excerpt{Passage: p, Core: best.Span, Focus: best.focus, Score: best.score}
	}
	return excerpts
}

// within returns the marks that start in a span.
func within(marks []match.Mark, span outline.Span) []match.Mark {
	for len(marks) > 0 && marks[0].Start < span.Start {
		marks = marks[1:]
	}
	n := 0
	for n < len(marks) && marks[n].Start < span.End {
		n++
	}
	return marks[:n]
}

// proximity rates, from 0 to 1, how often the words that are in a row in the
// query are close among the marks. Stop words are close everywhere, so in a query
// of nothing else only neighbours in the same order count.
func (s *scorer) proximity(marks []match.Mark) float64 {
	if len(s.pairs) == 0 {
		return 0
	}
	reach := closeGap
	if s.plan.OnlyStopWords {
		reach = neighbourGap
	}
	for i, a := range marks {
		for _, b := range marks[i+1 : min(i+5, len(marks))] {
			if b.Start-a.End > reach {
				break
			}
			if a.Term == b.Term {
				continue
			}
			p := s.pair(a.Term, b.Term)
			if p == nil && !s.plan.OnlyStopWords {
				p = s.pair(b.Term, a.Term)
			}
			if p != nil {
				p.uses++
			}
		}
	}
	var sum, total float64
	for n := range s.pairs {
		p := &s.pairs[n]
		sum += p.weight * float64(p.uses) / float64(p.uses+1)
		total, p.uses = total+p.weight, 0
	}
	return sum / max(total, 1e-9)
}
