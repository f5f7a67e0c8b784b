package retrieve

import (
	"context"
	"math"
	"reflect"
	"slices"

	"inseam/indexer"
	"inseam/storage/model"
)

// Passing returns a test for the documents that pass the search's filters, as far as the
// index can tell, whether or not they have any of its words. It is called after Start.
func (r *Retriever) Passing(ctx context.Context) (func(model.RecordID, model.Space) bool, error) {
	if !reflect.ValueOf(r.filter).IsZero() {
		ids, err := r.index.Candidates(ctx, r.filter, 0, math.MaxInt32)
		return func(id model.RecordID, _ model.Space) bool {
			_, found := slices.BinarySearch(ids, id)
			return found
		}, err
	}
	spaces := map[model.Space]bool{}
	for _, space := range r.scope.Spaces() {
		spaces[space] = true
	}
	// Documents come in runs of one space.
	var last model.Space
	passes := false
	return func(_ model.RecordID, space model.Space) bool {
		if space != last {
			last, passes = space, spaces[space]
		}
		return passes
	}, nil
}

// Each visits, in order, those of some documents that pass every check, until visit returns
// false. For one that was admitted before, or whose copy was, it gives that document.
func (r *Retriever) Each(ctx context.Context, ids []model.RecordID, visit func(model.RecordID, *Document) bool) error {
	hits, err := r.ranking.Lookup(ctx, ids)
	if err != nil {
		return err
	}
	slices.SortFunc(hits, func(a, b indexer.Hit) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	for _, hit := range hits {
		record, err := r.catalog.Record(hit.ID)
		if err != nil {
			return err
		}
		// The filters were applied to the state that the index has.
		if !r.scope.Holds(record) || hit.Stamp != indexer.Stamp(record) {
			continue
		}
		d := r.admitted(record)
		if d == nil {
			d, err = r.admit(ctx, hit, record)
		}
		if err != nil || d != nil && !visit(hit.ID, d) {
			return err
		}
	}
	return nil
}

// Weight returns that of the whole query, in which a word that no document has is the rarest.
func (r *Retriever) Weight() float64 {
	weight := float64(len(r.Unmatched)) * indexer.Rarity(0, r.ranking.Passages)
	for _, t := range r.Plan.Terms {
		weight += t.Weight
	}
	return weight
}
