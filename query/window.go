package query

// What a window gains, as a share of a term's worth, when the term is repeated,
// and when it follows the term that it follows in the query.
const repeatGain, orderGain = 0.02, 0.3

// window returns the stretch of at most width bytes whose marks are worth most,
// and its score.
func (r *reader) window(width int) (start, end int, score float64) {
	var distinct, extra float64
	first := 0
	for last, m := range r.marks {
		r.slide(last, 1, &distinct, &extra)
		for ; m.end-r.marks[first].start > width && first < last; first++ {
			r.slide(first, -1, &distinct, &extra)
		}
		if total := distinct + extra; total > score+1e-9 {
			start, end, score = r.marks[first].start, m.end, total
		}
	}
	clear(r.uses)
	for n := range r.pairs {
		r.pairs[n].inWindow = 0
	}
	return start, end, score
}

// slide adds mark i to the window, or with a step of -1 takes it out.
func (r *reader) slide(i, step int, distinct, extra *float64) {
	m := r.marks[i]
	worth := float64(step) * r.plan.terms[m.term].worth
	before := r.uses[m.term]
	r.uses[m.term] += step
	if others := min(before, r.uses[m.term]); others == 0 {
		*distinct += worth
	} else if others < 3 {
		*extra += repeatGain * worth
	}
	// A pair is in the window from its second mark's entry to its first mark's exit.
	a, b := i-1, i
	if step < 0 {
		a, b = i, i+1
	}
	if a >= 0 && r.marks[b].start-r.marks[a].end <= neighbourGap && r.marks[a].term != r.marks[b].term {
		if n, ok := r.follows[[2]int{r.marks[a].term, r.marks[b].term}]; ok {
			p := &r.pairs[n]
			before := p.inWindow
			if p.inWindow += step; min(before, p.inWindow) == 0 {
				*extra += float64(step) * orderGain * p.worth
			}
		}
	}
}
