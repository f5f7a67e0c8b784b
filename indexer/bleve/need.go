package bleve

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// With this few documents left, reading them beats a walk through the dictionary.
const fewEnough = 48

// meet returns the documents that meet a need, seen or not, or nil for all.
func (v *view) meet(ctx context.Context, need indexer.Need) (bitset, error) {
	if need.Op == indexer.AllOf {
		return v.meetAll(ctx, need.Of)
	}
	if inFilters(need) {
		return v.keepPassing(ctx, nil, need)
	}
	found := newBitset(v.documents + 1)
	if all, err := v.collect(ctx, need, found); all || err != nil {
		return nil, err
	}
	if need.Op == indexer.NoneOf {
		for i := range found {
			found[i] = ^found[i]
		}
	}
	return found, nil
}

func (v *view) meetAll(ctx context.Context, needs []indexer.Need) (found bitset, err error) {
	// The order of the operators is that of their cost.
	for _, need := range slices.SortedStableFunc(slices.Values(needs), func(a, b indexer.Need) int {
		return cmp.Or(cmp.Compare(a.Op, b.Op), -cmp.Compare(a.Text, b.Text)) // bigrams after words
	}) {
		if need.Op >= indexer.HasPrefix && found != nil && found.count() <= fewEnough {
			break
		}
		if inFilters(need) {
			if found, err = v.keepPassing(ctx, found, need); err != nil {
				return nil, err
			}
			continue
		}
		next, err := v.meet(ctx, need)
		if err != nil {
			return nil, err
		}
		if found == nil {
			found = next
			continue
		}
		for i := range next {
			found[i] &= next[i]
		}
	}
	return found, nil
}

// inFilters reports whether a need is for a pair, a shingle or a bigram, which have no postings.
func inFilters(need indexer.Need) bool {
	return need.Op == indexer.HasPair || need.Op == indexer.HasTerm && need.Text != analysis.Shingled &&
		(strings.HasPrefix(need.Text, analysis.BigramMark) || strings.HasPrefix(need.Text, analysis.ShingleMark))
}

// keepPassing returns those of some documents, or of all if nil, whose filters may meet a need.
func (v *view) keepPassing(ctx context.Context, among bitset, need indexer.Need) (bitset, error) {
	var hashes []analysis.PairHash
	passes := func(p *part, doc uint32) bool { return p.pairs[doc].MayHave(hashes...) }
	switch {
	case need.Op == indexer.HasPair:
		hashes = append(hashes, analysis.HashPair(need.Text))
	case strings.HasPrefix(need.Text, analysis.ShingleMark):
		hashes = analysis.HashShingle(need.Text)
	default:
		hash := analysis.HashBigram(need.Text)
		passes = func(p *part, doc uint32) bool {
			d := &p.documents[doc]
			return slices.ContainsFunc(p.bigrams[d.first:d.end], func(f analysis.BigramFilter) bool { return f.MayHave(hash) })
		}
	}
	found := newBitset(v.documents + 1)
	for _, p := range v.parts {
		for doc := range uint32(len(p.documents)) {
			if number := p.firstDocument + doc; (among == nil || among.has(number)) && passes(p, doc) {
				found.add(number)
			}
		}
	}
	return found, ctx.Err()
}

// collect adds the documents that match a term, or any of need.Of, to found,
// unless it reports that all do.
func (v *view) collect(ctx context.Context, need indexer.Need, found bitset) (all bool, err error) {
	for _, alternative := range need.Of {
		next, err := v.meet(ctx, alternative)
		if next == nil {
			return true, err
		}
		for i := range next {
			found[i] |= next[i]
		}
	}
	var lists []postingList
	switch need.Op {
	case indexer.HasTerm:
		lists, err = v.postings.ofTerms(need.Text)
	case indexer.HasPrefix:
		lists, err = v.postings.ofClause(ctx, indexer.Clause{Prefix: need.Text})
	}
	if err != nil {
		return false, err
	}
	for n, p := range v.parts {
		add := func(postings []posting) {
			for _, in := range postings {
				found.add(p.firstDocument + p.passages[in.passage].document)
			}
		}
		switch need.Op {
		case indexer.HasTerm, indexer.HasPrefix:
			add(lists[n].postings)
		case indexer.HasSuffix:
			all, err = v.withInfix(ctx, n, need.Text+"\n", add)
		case indexer.HasInfix:
			all, err = v.withInfix(ctx, n, need.Text, add)
		}
		if err = cmp.Or(err, ctx.Err()); all || err != nil {
			return all, err
		}
	}
	return false, nil
}

func (v *view) Candidates(ctx context.Context, filter indexer.Filter, from model.RecordID, limit int) (_ []model.RecordID, err error) {
	defer v.index.guard(&err, debug.SetPanicOnFault(true))
	needed, err := v.meet(ctx, filter.Need)
	if err != nil {
		return nil, err
	}
	type candidate struct {
		id   model.RecordID
		part *part
		doc  uint32
	}
	var all []candidate
	for _, p := range v.parts {
		for doc := range uint32(len(p.ids)) {
			if (needed == nil || needed.has(p.firstDocument+doc)) && p.ids[doc] >= from && v.sees(p, doc) {
				all = append(all, candidate{p.ids[doc], p, doc})
			}
		}
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(a.id, b.id) })
	var ids []model.RecordID
	for i := 0; i < len(all) && len(ids) < limit && ctx.Err() == nil; i++ {
		if passes, err := all[i].part.passes(&filter, all[i].doc); err != nil {
			return nil, v.index.fail(err)
		} else if passes {
			ids = append(ids, all[i].id)
		}
	}
	return ids, ctx.Err()
}
