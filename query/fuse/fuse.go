// Package fuse joins what a search found by words with what lies near it in meaning,
// and has a reranker judge the best places.
//
// A document that meaning proposes passes the same checks as any other. How many are
// proposed and reranked does not depend on the page, so that all pages agree.
package fuse

import (
	"cmp"
	"context"
	"slices"

	"inseam/indexer/meaning"
	"inseam/indexer/meaning/vectors"
	"inseam/query/rank"
	"inseam/query/retrieve"
	"inseam/storage/model"
)

const (
	// Depth is how many of the first documents by words are also judged by meaning.
	Depth = 30
	// proposed is how many documents meaning may add.
	proposed = 20
	// head is how many of the first documents have their best places compared.
	head = 10
	// reranked is how many of the first documents the reranker judges.
	reranked = 16
)

const (
	// A document scores up to 1 for its words, and meaningWeight times its similarity.
	meaningWeight = 1.3
	// A document that has none of the words needs leastSimilarity, and nearShare of the nearest's.
	leastSimilarity, nearShare = 0.5, 0.7
	// Under leastSense, a query of unknown words is nonsense, and under sureSense it may be.
	leastSense, sureSense = 0.5, 0.65
	// A document gains feedbackWeight times its likeness to the first feedbackFrom.
	feedbackFrom, feedbackWeight = 5, 1.1
)

// exactBonus puts a document ahead of all that lack the identifier or name in a query.
const exactBonus = 10

// Fusion is one search's ranking. It serves one goroutine.
type Fusion struct {
	query     Query
	search    *meaning.Search
	retriever *retrieve.Retriever
	ranker    *rank.Ranker

	candidates []*candidate
	of         map[*rank.Document]*candidate
	// bestWords and bestExcerpt are the highest scores by words, and trust is what they count for.
	bestWords, bestExcerpt, trust float64
	// nearest is the highest similarity.
	nearest float64
}

// candidate is a document with all that is known of it.
type candidate struct {
	*rank.Document
	// matches has its nearest passages, the nearest first. The first read of them are read.
	matches []meaning.Match
	read    int
	// opening is the first window of the nearest passage, once that is read.
	opening *rank.Excerpt
	// proposed says that meaning brought it in: words gave it no place within Depth.
	proposed bool
	// byMeaning says that it has none of the words.
	byMeaning bool
	bonus     float64
	score     float64
	// places has the scores of those excerpts that are not scored by their words and passage alone.
	places map[*rank.Excerpt]float64
}

// New returns a fusion. The retriever has started, and has given its best documents.
func New(query Query, search *meaning.Search, retriever *retrieve.Retriever, ranker *rank.Ranker) *Fusion {
	return &Fusion{query: query, search: search, retriever: retriever, ranker: ranker, of: map[*rank.Document]*candidate{}}
}

// Join takes the documents that words found, best first, and adds those of meaning. It
// reports false, and changes nothing, where the encoder does not know the language.
func (f *Fusion) Join(ctx context.Context, byWords []*rank.Document) (bool, error) {
	for _, d := range byWords {
		f.add(d)
	}
	for _, c := range f.candidates[:min(len(byWords), head)] {
		if err := f.ranker.ReadBest(c.Document); err != nil {
			return false, err
		}
		for _, e := range c.Excerpts {
			f.bestExcerpt = max(f.bestExcerpt, e.Score)
		}
		f.bestWords = max(f.bestWords, c.Score)
		if f.query.namesExactly(c.Document) {
			c.bonus = exactBonus
		}
	}
	if knows, _ := f.search.Multilingual(); !knows && f.isForeign() {
		return false, nil
	}
	if err := f.match(ctx); err != nil {
		return false, err
	}
	// Words count for less where even the best document lacks much of the query.
	f.trust = min(1, f.bestWords/max(f.retriever.Weight(), 1e-9))
	f.scoreDocuments(len(byWords))
	return true, nil
}

func (f *Fusion) add(d *rank.Document) *candidate {
	c := &candidate{Document: d, places: map[*rank.Excerpt]float64{}}
	f.candidates, f.of[d] = append(f.candidates, c), c
	return c
}

// match gives the first candidates their nearest passages, and adds the nearest documents.
func (f *Fusion) match(ctx context.Context) error {
	judged := f.candidates[:min(len(f.candidates), Depth)]
	ids := make([]model.RecordID, len(judged))
	for i, c := range judged {
		ids[i] = c.Record.ID
	}
	// Every document that has a required phrase was found by its words.
	count, pass := 0, func(id model.RecordID, _ model.Space) bool { return slices.Contains(ids, id) }
	if f.retriever.Plan.Required == nil {
		var err error
		if pass, err = f.retriever.Passing(ctx); err != nil {
			return err
		}
		count = 2 * proposed
	}
	matches, err := f.search.Nearest(ctx, func(d vectors.Document) bool { return pass(d.ID, d.Space) }, count, ids)
	if err != nil {
		return err
	}
	byID, nearest := map[model.RecordID][]meaning.Match{}, []model.RecordID{}
	for _, m := range matches {
		f.nearest = max(f.nearest, m.Similarity)
		near := m.Similarity >= max(leastSimilarity, nearShare*f.nearest)
		if byID[m.ID] == nil && near && len(nearest) < count && !slices.Contains(ids, m.ID) {
			nearest = append(nearest, m.ID)
		}
		byID[m.ID] = append(byID[m.ID], m)
	}
	for _, c := range judged {
		c.take(byID[c.Record.ID])
	}
	if len(nearest) == 0 || f.lacksSense(leastSense) {
		return nil
	}
	return f.propose(ctx, nearest, byID)
}

// lacksSense reports whether no document has the query's words as they are spelled, and the
// encoder finds less than some sense in them.
func (f *Fusion) lacksSense(least float64) bool {
	return (f.bestWords == 0 || len(f.retriever.Unmatched) >= f.query.plainWords) && f.search.Sense() < least
}

// take keeps the matches if they are of the document's present text.
func (c *candidate) take(matches []meaning.Match) {
	if len(matches) > 0 && matches[0].Stamp == meaning.Stamp(c.Record) {
		c.matches = matches
	}
}

func (f *Fusion) propose(ctx context.Context, ids []model.RecordID, matches map[model.RecordID][]meaning.Match) error {
	judged := map[model.Digest]bool{}
	for _, c := range f.candidates[:min(len(f.candidates), Depth)] {
		judged[c.Record.Digest] = true
	}
	added := 0
	return f.retriever.Each(ctx, ids, func(id model.RecordID, d *retrieve.Document) bool {
		found := matches[id]
		if judged[d.Record.Digest] || found[0].Stamp != meaning.Stamp(d.Record) {
			return true
		}
		judged[d.Record.Digest] = true
		// Words may have given it too, past Depth.
		f.candidates = slices.DeleteFunc(f.candidates, func(c *candidate) bool { return c.Document.Document == d })
		c := f.add(&rank.Document{Document: d})
		c.matches, c.proposed, c.byMeaning = found, true, d.Score == 0
		added++
		return added < proposed
	})
}

// words returns the part of a candidate's score that its words give.
func (f *Fusion) words(c *candidate) float64 {
	return c.bonus + f.trust*c.Score/max(f.bestWords, 1e-9)
}

func (f *Fusion) scoreDocuments(byWords int) {
	var embedded []*candidate
	for _, c := range f.candidates {
		c.score = f.words(c)
		if c.matches != nil {
			c.score += meaningWeight * max(c.matches[0].Similarity, 0)
			embedded = append(embedded, c)
		}
	}
	f.addFeedback(embedded)
	// A document that lacks vectors keeps the place that its words give it.
	scores := make([]float64, len(embedded))
	for i, c := range embedded {
		scores[i] = c.score - c.bonus
	}
	slices.SortFunc(scores, func(a, b float64) int { return cmp.Compare(b, a) })
	ahead := 0
	for i, c := range f.candidates[:min(byWords, Depth)] {
		if (c.matches == nil || c.matches[0].Missing > 0) && ahead < len(scores) {
			c.score = max(c.score, c.bonus+scores[ahead]+1e-4*float64(Depth-i))
		}
		if c.matches != nil {
			ahead++
		}
	}
	sortByScore(f.candidates)
}

// addFeedback is pseudo-relevance feedback: it raises the candidates that are like the best ones.
// The first stays first, lest several that repeat each other outvote it.
func (f *Fusion) addFeedback(embedded []*candidate) {
	if len(embedded) <= 2*feedbackFrom {
		return
	}
	sortByScore(embedded)
	nearest := make([]meaning.Match, len(embedded))
	for i, c := range embedded {
		nearest[i] = c.matches[0]
	}
	likeness := f.search.Likeness(nearest, feedbackFrom)
	likeness[0] = slices.Max(likeness)
	least := slices.Min(likeness)
	for i, c := range embedded {
		c.score += feedbackWeight * (likeness[i] - least)
	}
}

func sortByScore(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
}

// Documents returns all, the best first.
func (f *Fusion) Documents() []*rank.Document {
	documents := make([]*rank.Document, len(f.candidates))
	for i, c := range f.candidates {
		documents[i] = c.Document
	}
	return documents
}

// ByMeaning reports whether words did not find a document.
func (f *Fusion) ByMeaning(d *rank.Document) bool { return f.of[d].byMeaning }

// Finish gives the documents of a page and their excerpts their joint scores. Nothing
// is read after it.
func (f *Fusion) Finish(page []*rank.Document) {
	highest := 0.0
	for _, d := range page {
		for _, e := range d.Excerpts {
			e.Score = f.place(f.of[d], e)
			highest = max(highest, e.Score)
		}
		d.Score = f.of[d].score
	}
	// The first hit is served first, even where the reranker prefers a place in another.
	if len(page) > 0 && len(page[0].Excerpts) > 0 {
		slices.MaxFunc(page[0].Excerpts, func(a, b *rank.Excerpt) int { return cmp.Compare(a.Score, b.Score) }).Score = highest
	}
	for i, d := range page {
		switch c := f.of[d]; {
		case c.opening == nil:
		case c.proposed && i > 0:
			// Such a hit may get only a line, and the query's words are not why it is here.
			c.showOpening(1.001)
		case i > 0 && f.query.identifiers == nil && opensEntry(c.opening.Passage.Bytes):
			// The entry's name is what a question in other words asks for.
			c.showOpening(1.001)
		case c.matches[0].Similarity >= f.nearest:
			c.showOpening(0.999)
		}
	}
}

// showOpening gives the start of a passage a share of the score of the best place in it, since
// the start names what the rest is about.
func (c *candidate) showOpening(share float64) {
	for _, e := range c.Excerpts {
		if at := e.Passage.Start + e.Focus.Start; c.matches[0].Start <= at && at < c.matches[0].End {
			c.opening.Score = max(c.opening.Score, share*e.Score)
		}
	}
}
