package bleve

import (
	"cmp"
	"context"
	"slices"
	"strings"

	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// posting is one passage of a term. Lists of them are in the order of the passages.
type posting struct {
	passage uint32
	counts  analysis.Counts
}

// postingList is the passages of some terms in one segment, whether visible or not.
type postingList struct {
	segment  uint64
	postings []posting
	// frequency is among the live documents, when the segment had so many live passages.
	frequency indexer.Frequency
	live      uint64
}

// postingsReader reads the dictionaries and postings of a snapshot's parts.
type postingsReader struct {
	index        *Index
	parts        []*part
	dictionaries []segment.TermDictionary // by part, opened as needed

	list     segment.PostingsList
	iterator segment.PostingsIterator
	term     []byte
	scratch  []posting
}

// ofClause returns a list for each part, with the counts of a clause's terms added up.
func (r *postingsReader) ofClause(ctx context.Context, clause indexer.Clause) ([]postingList, error) {
	if clause.Sides[0] != "" {
		return r.ofBigram(clause)
	}
	if clause.Prefix == "" {
		return r.ofTerms(clause.Terms...)
	}
	return r.cached(clause.Prefix+"*", func(n int) (postings []posting, err error) {
		counts := make([]analysis.Counts, len(r.parts[n].passages))
		err = r.terms(ctx, n, clause.Prefix, clause.Prefix+"\xff", nil, func(term string) error {
			ofTerm, err := r.uncached(n, term)
			for _, p := range ofTerm {
				counts[p.passage] = counts[p.passage].Plus(p.counts)
			}
			return err
		})
		for number, c := range counts {
			if c != 0 {
				postings = append(postings, posting{uint32(number), c})
			}
		}
		return postings, err
	})
}

// ofBigram takes a bigram to be in a passage as often as the rarer of its words.
func (r *postingsReader) ofBigram(clause indexer.Clause) ([]postingList, error) {
	left, leftErr := r.ofTerms(clause.Sides[0])
	right, rightErr := r.ofTerms(clause.Sides[1])
	if err := cmp.Or(leftErr, rightErr); err != nil {
		return nil, err
	}
	bigram := analysis.HashBigram(clause.Terms[0])
	return r.cached(clause.Terms[0]+" "+clause.Sides[0]+" "+clause.Sides[1], func(n int) ([]posting, error) {
		filters := r.parts[n].bigrams
		r.scratch = intersect(r.scratch[:0], left[n].postings, right[n].postings)
		kept := 0
		for _, in := range r.scratch {
			r.scratch[kept] = in
			if filters[in.passage].MayHave(bigram) {
				kept++
			}
		}
		return union(nil, r.scratch[:kept]), nil
	})
}

func (r *postingsReader) ofTerms(terms ...string) ([]postingList, error) {
	return r.cached(strings.Join(terms, " "), func(n int) (postings []posting, err error) {
		for _, term := range terms {
			ofTerm, err := r.uncached(n, term)
			if err != nil {
				return nil, err
			}
			postings = union(postings, ofTerm)
		}
		return postings, nil
	})
}

// cached returns a list for each part. It reads only those of the segments that are
// new since the name was last asked for.
func (r *postingsReader) cached(name string, read func(n int) ([]posting, error)) ([]postingList, error) {
	key := cacheKey{kind: cachedPostings, text: name}
	known, _ := r.index.cache.get(key).([]postingList)
	if slices.EqualFunc(known, r.parts, func(l postingList, p *part) bool { return l.segment == p.id && l.live == p.live }) {
		return known, nil
	}
	all, bytes := make([]postingList, len(r.parts)), 0
	for n, p := range r.parts {
		if i := slices.IndexFunc(known, func(l postingList) bool { return l.segment == p.id }); i >= 0 {
			all[n] = known[i]
		} else {
			postings, err := read(n)
			if err != nil {
				return nil, err
			}
			all[n] = postingList{segment: p.id, postings: postings}
		}
		if list := &all[n]; list.live != p.live {
			list.frequency, list.live = r.frequency(p, list.postings, nil), p.live
		}
		bytes += 64 + 8*cap(all[n].postings)
	}
	r.index.cache.put(key, all, bytes)
	return all, nil
}

// frequency counts the postings of a part's live documents in some spaces, or with nil in all.
func (r *postingsReader) frequency(p *part, postings []posting, visible []bool) (f indexer.Frequency) {
	if p.dead != nil || visible != nil {
		r.scratch = slices.DeleteFunc(append(r.scratch[:0], postings...), func(in posting) bool {
			doc := p.passages[in.passage].document
			return visible != nil && !visible[p.documents[doc].space] || p.dead.has(doc)
		})
		postings = r.scratch
	}
	f.Passages = len(postings)
	for sums := range p.sums(postings) {
		f.Documents += len(sums)
		for _, sum := range sums {
			f.Uses += int(sum.counts.Body) + sum.counts.Rest.In(analysis.Title)
		}
	}
	return f
}

// uncached decodes a term's postings in part n. They are valid until the next call.
func (r *postingsReader) uncached(n int, term string) ([]posting, error) {
	dictionary, err := r.dictionary(n)
	if err != nil {
		return nil, err
	}
	r.term = append(r.term[:0], term...)
	list, err := dictionary.PostingsList(r.term, nil, r.list)
	if err != nil {
		return nil, r.index.fail(err)
	}
	if list.Count() == 0 {
		return nil, nil
	}
	r.list, r.iterator = list, list.Iterator(true, true, false, r.iterator)
	for r.scratch = slices.Grow(r.scratch[:0], int(list.Count())); ; {
		next, err := r.iterator.Next()
		if err != nil {
			return nil, r.index.fail(err)
		}
		if next == nil {
			return r.scratch, nil
		}
		p := next.(*zap.Posting)
		r.scratch = append(r.scratch, posting{uint32(p.Number()), max(1, analysis.Counts(p.NormUint64()))})
	}
}

func (r *postingsReader) dictionary(n int) (d segment.TermDictionary, err error) {
	if r.dictionaries[n] == nil {
		if r.dictionaries[n], err = r.parts[n].segment.Dictionary(termsField); err != nil {
			return nil, r.index.fail(err)
		}
	}
	return r.dictionaries[n], nil
}

// terms visits the terms of part n from start up to end, or with no end if that is "",
// that an automaton accepts, or with nil all.
func (r *postingsReader) terms(ctx context.Context, n int, start, end string, accept segment.Automaton, visit func(term string) error) error {
	dictionary, err := r.dictionary(n)
	if err != nil {
		return err
	}
	zapped, ok := dictionary.(*zap.Dictionary)
	if !ok {
		return nil
	}
	var limit []byte
	if end != "" {
		limit = []byte(end)
	}
	for terms, seen := zapped.AutomatonIteratorOmitCount(accept, []byte(start), limit), 0; ; seen++ {
		next, err := terms.Next()
		if err != nil {
			return r.index.fail(err)
		}
		if next == nil {
			return nil
		}
		if err := visit(next.Term); err != nil {
			return err
		}
		if seen%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// union returns a with the postings of b added, and keeps no part of b.
func union(a, b []posting) []posting {
	if len(b) == 0 {
		return a
	}
	both := make([]posting, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].passage < b[0].passage:
			both, a = append(both, a[0]), a[1:]
		case a[0].passage > b[0].passage:
			both, b = append(both, b[0]), b[1:]
		default:
			both, a, b = append(both, posting{a[0].passage, a[0].counts.Plus(b[0].counts)}), a[1:], b[1:]
		}
	}
	return append(append(both, a...), b...)
}

// intersect appends the passages that are in both lists, with the lesser counts.
func intersect(both, few, many []posting) []posting {
	const stride = 8
	if len(few) > len(many) {
		few, many = many, few
	}
	i := 0
	for _, p := range few {
		for i+stride < len(many) && many[i+stride].passage <= p.passage {
			i += stride
		}
		for i < len(many) && many[i].passage < p.passage {
			i++
		}
		if i < len(many) && many[i].passage == p.passage {
			both = append(both, posting{p.passage, p.counts.Min(many[i].counts)})
		}
	}
	return both
}
