package bleve

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"

	"inseam/indexer"
)

// compareTimes orders two documents by their times, and then by their ids.
func compareTimes(a *table, i uint32, b *table, j uint32) int {
	return cmp.Or(cmp.Compare(a.times[i], b.times[j]), cmp.Compare(a.ids[i], b.ids[j]))
}

// oldestFirst returns the table's documents. It sorts them when it is first asked.
func (t *table) oldestFirst() []uint32 {
	t.sortOnce.Do(func() {
		t.byTime = make([]uint32, len(t.ids))
		for doc := range t.byTime {
			t.byTime[doc] = uint32(doc)
		}
		slices.SortFunc(t.byTime, func(i, j uint32) int { return compareTimes(t, i, t, j) })
	})
	return t.byTime
}

// timeline hands out the documents of a view that has been ranked, in the order of their times.
type timeline struct {
	*collector
	// all says that a document needs no score.
	all bool
	// passed counts, for each part, the documents that were handed out or failed the filter.
	passed []int
}

func (t *timeline) next(ctx context.Context, n int) (hits []indexer.Hit, err error) {
	defer t.index.guard(&err, debug.SetPanicOnFault(true))
	for len(hits) < n && ctx.Err() == nil {
		first, firstDoc := -1, uint32(0)
		for i, p := range t.parts {
			doc, found := t.head(i)
			if found && (first < 0 || compareTimes(p.table, doc, t.parts[first].table, firstDoc) < 0 == (t.filter.Order == indexer.Oldest)) {
				first, firstDoc = i, doc
			}
		}
		if first < 0 {
			break
		}
		t.passed[first]++
		p := t.parts[first]
		if passes, err := p.passes(&t.filter, firstDoc); err != nil {
			return nil, t.index.fail(err)
		} else if !passes {
			continue
		}
		hit, err := t.hit(p, firstDoc)
		if err != nil {
			return nil, err
		}
		if hit.Passages = t.bestPassages(p, firstDoc); len(hit.Passages) > 0 {
			hit.Score = hit.Passages[0].Score
		}
		hits = append(hits, hit)
	}
	return hits, ctx.Err()
}

// head returns the next document of part n that matches, as far as its table tells.
func (t *timeline) head(n int) (doc uint32, found bool) {
	p := t.parts[n]
	for order := p.oldestFirst(); t.passed[n] < len(order); t.passed[n]++ {
		if doc = order[t.passed[n]]; t.filter.Order == indexer.Newest {
			doc = order[len(order)-1-t.passed[n]]
		}
		number := p.firstDocument + doc
		if (t.needed == nil || t.needed.has(number)) && (t.all || t.scorer.matched.has(number)) && t.sees(p, doc) && p.inTime(&t.filter, doc) {
			return doc, true
		}
	}
	return 0, false
}

// inTime applies a filter's times, to the microsecond.
func (t *table) inTime(filter *indexer.Filter, doc uint32) bool {
	return (filter.After.IsZero() || t.times[doc] >= filter.After.UnixMicro()) && (filter.Before.IsZero() || t.times[doc] <= filter.Before.UnixMicro())
}

func (v *view) HasAny(ctx context.Context, terms []string) (_ bool, err error) {
	defer v.index.guard(&err, debug.SetPanicOnFault(true))
	for _, term := range terms {
		lists, err := v.postings.ofTerms(term)
		if err != nil {
			return false, err
		}
		for n, p := range v.parts {
			if slices.ContainsFunc(lists[n].postings, func(in posting) bool { return v.sees(p, p.passages[in.passage].document) }) {
				return true, nil
			}
		}
	}
	return false, ctx.Err()
}
