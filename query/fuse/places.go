package fuse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"inseam/indexer/outline"
	"inseam/query/rank"
)

const (
	// windowChars is the size of the stretches that a near passage is shown in, and
	// judgedChars that of the text around a place that the reranker reads.
	windowChars, judgedChars = 400, 420
	// So many of the nearest passages are read for a page, and for the reranker.
	nearShown, nearJudged = 3, 10
	// For the reranker, up to moreJudged further passages are read by their words. It judges
	// the best place of each document, and furtherJudged others.
	moreJudged, furtherJudged = 20, 30
	// A place scores up to 1 for its words, and placeMeaning times its passage's similarity.
	// A window's words count windowWords, as they are not weighed against other passages'.
	placeMeaning, windowWords = 1.0, 0.6
	// What a logit of the reranker adds to a place's score, and to its document's.
	placeRerank, documentRerank = 0.15, 0.06
	// Under leastLogit, the reranker refuses a document that has none of the words,
	// unless that has sureSimilarity.
	leastLogit, sureSimilarity = -10.5, 0.8
)

// lowestLogit is about what a reranker gives to a text that is unrelated.
const lowestLogit = -12

// Read reads the best passages of a page's documents, by their words and by meaning.
func (f *Fusion) Read(page []*rank.Document) error { return f.read(page, nearShown) }

func (f *Fusion) read(documents []*rank.Document, near int) error {
	candidates := make([]*candidate, len(documents))
	for i, d := range documents {
		c := f.of[d]
		candidates[i] = c
		if c.proposed && c.read == 0 {
			if err := f.readNear(c); err != nil {
				return err
			}
		}
		if err := f.ranker.ReadBest(d); err != nil {
			return err
		}
	}
	// What is shown of a document with a required phrase has the phrase.
	for n := 0; n < near && f.retriever.Plan.Required == nil; n++ {
		var nearest *candidate
		for _, c := range candidates {
			if c.read < len(c.matches) && (nearest == nil || c.matches[c.read].Similarity > nearest.matches[nearest.read].Similarity) {
				nearest = c
			}
		}
		if nearest == nil || nearest.matches[nearest.read].Similarity < leastSimilarity {
			break
		}
		if err := f.readNear(nearest); err != nil {
			return err
		}
	}
	return nil
}

// readNear turns a candidate's nearest unread passage into excerpts.
func (f *Fusion) readNear(c *candidate) error {
	m := c.matches[c.read]
	c.read++
	windows, err := f.ranker.ReadWindows(c.Document, m.Span, windowChars)
	if c.read == 1 && len(windows) > 0 {
		c.opening = windows[0]
	}
	for i, e := range windows {
		// Of windows that are otherwise equal, the first is shown.
		c.places[e] = c.bonus + f.trust*windowWords*e.Score + placeMeaning*max(m.Similarity, 0) + 1e-3/float64(i+1)
	}
	return err
}

// place returns an excerpt's joint score.
func (f *Fusion) place(c *candidate, e *rank.Excerpt) float64 {
	if score, ok := c.places[e]; ok {
		return score
	}
	// A passage that is not among the matches is about as far as the farthest of them.
	similarity := (c.score - f.words(c)) / meaningWeight
	for _, m := range c.matches {
		similarity = m.Similarity
		if at := e.Passage.Start + e.Focus.Start; m.Start <= at && at < m.End {
			break
		}
	}
	return c.bonus + f.trust*e.Score/max(f.bestExcerpt, 1e-9) + placeMeaning*max(similarity, 0)
}

// isForeign reports whether the query, or the best that words found for it, is not in English.
func (f *Fusion) isForeign() bool {
	if len(f.candidates) > 0 && len(f.candidates[0].Excerpts) > 0 && isForeign(f.candidates[0].Excerpts[0].Passage.Bytes) {
		return true
	}
	return isForeign([]byte(f.query.text))
}

// Point has the encoder choose among the windows of the first document, if words cannot.
func (f *Fusion) Point(ctx context.Context, d *rank.Document) error {
	c := f.of[d]
	if !c.proposed || len(d.Excerpts) < 2 {
		return nil
	}
	var texts []string
	for _, e := range d.Excerpts {
		if e.Passage == d.Excerpts[0].Passage {
			texts = append(texts, string(e.Passage.Bytes[e.Core.Start:e.Core.End]))
		}
	}
	if len(texts) < 2 {
		return nil
	}
	similarities, err := f.search.Similarities(ctx, texts)
	for i, similarity := range similarities {
		c.places[d.Excerpts[i]] += placeMeaning * (similarity - slices.Max(similarities))
	}
	return err
}

// judgement is a place that the reranker reads.
type judgement struct {
	*candidate
	excerpt *rank.Excerpt
	score   float64
	// span is in the document's text.
	span outline.Span
}

// Rerank has the reranker judge the best places of the first documents, and orders those
// anew. It reports false, and changes no score, where the reranker does not know the language.
func (f *Fusion) Rerank(ctx context.Context) (bool, error) {
	documents := f.Documents()[:min(len(f.candidates), reranked)]
	if err := f.read(documents, nearJudged); err != nil {
		return false, err
	}
	_, multilingual := f.search.Multilingual()
	if !multilingual && f.isForeign() {
		return false, nil
	}
	if err := f.ranker.ReadMore(documents, moreJudged, 0.5); err != nil {
		return false, err
	}
	judgements := f.choose(f.candidates[:len(documents)], multilingual)
	texts := make([]string, len(judgements))
	for i, j := range judgements {
		p := j.excerpt.Passage
		texts[i] = string(p.Bytes[j.span.Start-p.Start : j.span.End-p.Start])
		if j.span.Start > len(j.Record.Title) && j.Record.Title != "" {
			texts[i] = j.Record.Title + "\n" + texts[i]
		}
	}
	logits, err := f.search.Rerank(ctx, texts)
	if err != nil {
		return false, err
	}
	f.apply(judgements, logits)
	return true, nil
}

// choose returns the best place of each candidate, and then the best of the rest that lie apart.
func (f *Fusion) choose(candidates []*candidate, multilingual bool) (chosen []judgement) {
	var all []judgement
	for _, c := range candidates {
		for _, e := range c.Excerpts {
			all = append(all, judgement{candidate: c, excerpt: e, score: f.place(c, e)})
		}
	}
	slices.SortStableFunc(all, func(a, b judgement) int { return cmp.Compare(b.score, a.score) })
	further := furtherJudged
	for _, j := range all {
		p, first, core := j.excerpt.Passage, true, j.excerpt.Core
		covered := false
		for _, other := range chosen {
			if other.candidate == j.candidate {
				overlap := min(other.span.End, p.Start+core.End) - max(other.span.Start, p.Start+core.Start)
				first, covered = false, covered || 4*overlap >= 3*(core.End-core.Start)
			}
		}
		if covered || !first && further <= 0 || !multilingual && isForeign(p.Bytes) {
			continue
		}
		if !first {
			further--
		}
		span := p.Cut(core, j.excerpt.Focus, outline.Span{End: len(p.Bytes)}, judgedChars)
		j.span = outline.Span{Start: p.Start + span.Start, End: p.Start + span.End}
		chosen = append(chosen, j)
	}
	return chosen
}

// apply raises places and documents by their logits.
func (f *Fusion) apply(judgements []judgement, logits []float64) {
	best := map[*candidate]float64{}
	for i, j := range judgements {
		gain := math.Max(logits[i]-lowestLogit, 0)
		j.places[j.excerpt] = j.score + placeRerank*gain
		best[j.candidate] = max(best[j.candidate], gain)
	}
	// A document that was not judged keeps its place.
	gain := 0.0
	for _, c := range slices.Backward(f.candidates[:min(len(f.candidates), reranked)]) {
		own, judged := best[c]
		if gain = max(gain, own); !judged {
			own = gain
			for _, e := range c.Excerpts {
				c.places[e] = f.place(c, e) + placeRerank*own
			}
		}
		c.score += documentRerank * own
	}
	f.dropRefused(best)
	sortByScore(f.candidates)
}

// dropRefused drops what meaning alone found and the reranker finds unrelated, given the best
// gains of those that it judged. The first of them stays unless the query may be nonsense,
// since a small reranker gives its lowest logit to many a right answer in other words.
func (f *Fusion) dropRefused(gains map[*candidate]float64) {
	first, refusedAt := !f.lacksSense(sureSense), 0.0
	f.candidates = slices.DeleteFunc(f.candidates, func(c *candidate) bool {
		if !c.byMeaning {
			return false
		}
		similarity, spared := c.matches[0].Similarity, first
		first = false
		gain, judged := gains[c]
		refused := judged && gain < leastLogit-lowestLogit
		if refused {
			refusedAt = max(refusedAt, similarity)
		}
		// With one that is refused go the farther ones that were not judged.
		return !spared && similarity < sureSimilarity && (refused || !judged && similarity <= refusedAt)
	})
}
