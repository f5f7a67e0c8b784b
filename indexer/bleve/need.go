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
	if isBigram(need) {
		return v.keepJoined(ctx, nil, need.Text)
	}
	found := newBitset(v.size + 1)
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
		if isBigram(need) {
			if found, err = v.keepJoined(ctx, found, need.Text); err != nil {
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

func isBigram(need indexer.Need) bool {
	return need.Op == indexer.HasTerm && strings.HasPrefix(need.Text, analysis.BigramMark)
}

// keepJoined returns those of some documents, or of all if nil, that may have a bigram.
func (v *view) keepJoined(ctx context.Context, among bitset, bigram string) (bitset, error) {
	found, hash := newBitset(v.size+1), analysis.HashBigram(bigram)
	for _, p := range v.parts {
		for doc := range uint32(len(p.rows)) {
			if (among == nil || among.has(p.base+doc)) && p.bigrams[doc].MayHave(hash) {
				found.add(p.base + doc)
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
	var postings []termHits
	if need.Op == indexer.HasTerm {
		if postings, err = v.postings(need.Text); err != nil {
			return false, err
		}
	}
	for n, p := range v.parts {
		add := func(hits []hit) {
			for _, h := range hits {
				found.add(p.base + h.doc)
			}
		}
		switch need.Op {
		case indexer.HasTerm:
			add(postings[n].hits)
		case indexer.HasPrefix:
			err = v.withPrefix(ctx, n, need.Text, add)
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
		id  model.RecordID
		doc uint32
	}
	var all []candidate
	for _, p := range v.parts {
		for doc := range uint32(len(p.ids)) {
			if (needed == nil || needed.has(p.base+doc)) && p.ids[doc] >= from && v.sees(p, doc) {
				all = append(all, candidate{p.ids[doc], p.base + doc})
			}
		}
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(a.id, b.id) })
	var ids []model.RecordID
	for i := 0; i < len(all) && len(ids) < limit && ctx.Err() == nil; i++ {
		p, doc := v.part(all[i].doc)
		if passes, err := p.passes(&filter, doc); err != nil {
			return nil, v.index.fail(err)
		} else if passes {
			ids = append(ids, all[i].id)
		}
	}
	return ids, ctx.Err()
}
