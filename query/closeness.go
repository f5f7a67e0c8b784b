package query

// Marks with at most so many bytes between them are neighbours, or are close.
const neighbourGap, closeGap = 3, 24

// closenessGain is the most by which closeness raises a score, as a share of it.
const closenessGain = 0.6

// The first hits are reordered by how close the query's words stand in them. Their
// number is fixed, so that pages of any size agree. Closeness tells more in a long
// query, and must do nearly all the work in one of stop words alone, unless they
// are quoted: then every hit has them in a row, and is costly to find.
const rerankDepth, longRerankDepth, plainRerankDepth, longQuery = 10, 20, 100, 12

func (p *plan) rerankDepth() int {
	switch {
	case len(p.sequence) < 2:
		return 0
	case p.plain && p.required == nil:
		return plainRerankDepth
	case len(p.sequence) > longQuery:
		return longRerankDepth
	}
	return rerankDepth
}

// pairUses counts how two terms that are in a row in the query meet in a text.
type pairUses struct {
	worth    float64
	close    int
	inWindow int
}

// closeness rates, from 0 to 1, how often the words that are in a row in the
// query are close among the marks. Stop words are close everywhere, so in a query
// of nothing else only neighbours in the same order count.
func (r *reader) closeness() float64 {
	if len(r.pairs) == 0 {
		return 0
	}
	reach := closeGap
	if r.plan.plain {
		reach = neighbourGap
	}
	for i, a := range r.marks {
		for _, b := range r.marks[i+1 : min(i+5, len(r.marks))] {
			if b.start-a.end > reach {
				break
			}
			if a.term == b.term {
				continue
			}
			n, ok := r.follows[[2]int{a.term, b.term}]
			if !ok && !r.plan.plain {
				n, ok = r.follows[[2]int{b.term, a.term}]
			}
			if ok {
				r.pairs[n].close++
			}
		}
	}
	var sum, total float64
	for n := range r.pairs {
		p := &r.pairs[n]
		sum += p.worth * float64(p.close) / float64(p.close+1)
		total, p.close = total+p.worth, 0
	}
	return sum / max(total, 1e-9)
}

// nameCloseness is the closeness of a document that has only a name.
func (r *reader) nameCloseness(name string) float64 {
	r.marks = r.matcher.appendMarks(r.marks[:0], []byte(name))
	return r.closeness()
}
