package retrieve

import (
	"context"
	"math"
	"slices"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// A long text is indexed in parts, but a query's phrases and excluded words are about
// the whole: any part may have a phrase, and none may have an excluded word.

var isPart = indexer.Need{Op: indexer.HasTerm, Text: analysis.PartOfText}

// wholeKey names a long text.
type wholeKey struct {
	host model.HostID
	path string
}

func wholeOf(part *model.Record) wholeKey { return wholeKey{part.Host, model.WholePath(part.Path)} }

// wholeChecks is what a search asks of long texts, and what it has found out.
type wholeChecks struct {
	// needs has one for each group of required phrases, and then any for the excluded words.
	needs []indexer.Need
	// meeting has, for each need that was asked about, the parts that meet it.
	meeting map[int][]model.RecordID
	failed  map[wholeKey]bool
}

// require narrows the search by the plan's phrases and some excluded words. A part
// needs only one of the phrases.
func (r *Retriever) require(ctx context.Context, excluded []string) error {
	needs, groups := r.Plan.Need(excluded).Of, len(r.Plan.Required)
	r.checks = wholeChecks{needs, map[int][]model.RecordID{}, map[wholeKey]bool{}}
	if groups > 1 {
		anyParts, err := r.index.HasAny(ctx, []string{analysis.PartOfText})
		if err != nil {
			return err
		}
		if anyParts {
			inPart := indexer.Need{Of: []indexer.Need{isPart, {Op: indexer.AnyOf, Of: needs[:groups]}}}
			needs = append([]indexer.Need{{Op: indexer.AnyOf, Of: []indexer.Need{{Of: needs[:groups]}, inPart}}}, needs[groups:]...)
		}
	}
	r.filter.Need.Of = slices.Concat(r.filter.Need.Of, needs)
	return nil
}

// checkPart is checkWords for a part of a long text.
func (r *Retriever) checkPart(ctx context.Context, d *Document) (passes bool, err error) {
	whole := wholeOf(d.Record)
	if r.checks.failed[whole] {
		return false, nil
	}
	if r.Plan.Required != nil {
		if found, err := r.hasAny(ctx, d, slices.Concat(r.Plan.Required...)); !found {
			return false, err
		}
	}
	if onlyOnePhrase := len(r.checks.needs) == 1 && r.Plan.Required != nil; r.excluded == nil && (onlyOnePhrase || r.checks.needs == nil) {
		return true, nil
	}
	passes, err = r.checkWhole(ctx, whole)
	r.checks.failed[whole] = !passes
	return passes, err
}

func (r *Retriever) checkWhole(ctx context.Context, whole wholeKey) (bool, error) {
	parts, err := r.catalog.Parts(&model.Record{Host: whole.host, Path: whole.path}, math.MaxInt)
	if err != nil {
		return false, err
	}
	for n := range r.checks.needs {
		if holds, err := r.holdsInWhole(ctx, n, parts); !holds {
			return false, err
		}
	}
	for i := 0; i < len(parts) && r.excluded != nil; i++ {
		if absent, err := r.excluded.absentFrom(ctx, r.catalog, parts[i]); !absent {
			return false, err
		}
	}
	return true, nil
}

// holdsInWhole checks need n of wholeChecks on the parts of one text.
func (r *Retriever) holdsInWhole(ctx context.Context, n int, parts []*model.Record) (_ bool, err error) {
	ids, asked := r.checks.meeting[n]
	if !asked {
		need := indexer.Need{Of: []indexer.Need{isPart, r.checks.needs[n]}}
		if ids, err = r.index.Candidates(ctx, indexer.Filter{Need: need}, 0, math.MaxInt32); err != nil {
			return false, err
		}
		r.checks.meeting[n] = ids
	}
	meeting := slices.DeleteFunc(slices.Clone(parts), func(part *model.Record) bool {
		_, found := slices.BinarySearch(ids, part.ID)
		return !found
	})
	if n >= len(r.Plan.Required) {
		return len(meeting) == len(parts), nil
	}
	for _, part := range meeting {
		if found, err := r.hasAny(ctx, &Document{Record: part, encoded: true}, r.Plan.Required[n]); found || err != nil {
			return found, err
		}
	}
	return false, nil
}
