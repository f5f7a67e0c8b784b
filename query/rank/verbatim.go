package rank

import (
	"context"
	"slices"

	"inseam/indexer/outline"
	"inseam/query/retrieve"
)

const (
	// maxVerbatimText is the largest text that is scanned for a query as it was typed.
	maxVerbatimText = 4 << 20
	// runOn is how many bytes a phrase is taken to have at most.
	runOn = 512
)

// preferVerbatim makes the place where a document has the query word for word its best
// excerpt. It looks in the passages that were read. The index knows nothing of a
// query's stop words, so for one that has some it goes on to scan the text.
func (r *Ranker) preferVerbatim(d *Document) error {
	if r.plan.Verbatim == nil || len(d.Excerpts) == 0 {
		return nil
	}
	var passages []*Passage
	var best float64
	for _, e := range d.Excerpts {
		best = max(best, e.Score)
		if !slices.Contains(passages, e.Passage) {
			passages = append(passages, e.Passage)
		}
	}
	for _, p := range passages {
		if r.addVerbatim(d, p, best) {
			return nil
		}
	}
	if !r.plan.HasStopWords || d.Text.Size() > maxVerbatimText {
		return nil
	}
	at, err := r.phrases.Find(context.Background(), r.plan.Verbatim, d.Text) // The size bounds its time.
	if at < 0 {
		return err
	}
	p, err := r.reader.read(d.Text, aroundPhrase(d, at).Span)
	if err == nil {
		p.Syntax, p.Marks = d.Layout.Syntax(), r.reader.mark(r.matcher(d), p.Bytes)
		r.addVerbatim(d, p, best)
	}
	return err
}

// addVerbatim puts an excerpt with a score before the document's others, if a passage
// has the query word for word outside boilerplate.
func (r *Ranker) addVerbatim(d *Document, p *Passage, score float64) bool {
	uses := slices.DeleteFunc(r.phrases.Uses(r.plan.Verbatim, p.Bytes, maxExcerpts), func(use outline.Span) bool {
		return d.Layout.IsBoilerplate(p.Start + use.Start)
	})
	if len(uses) == 0 {
		return false
	}
	e := r.scorer.excerpts(p, d.Layout, uses)[0]
	e.Score, d.Excerpts = score, slices.Insert(d.Excerpts, 0, e)
	return true
}

// aroundPhrase returns the passage in which a phrase starts, and the next one too
// where the phrase may run on into that.
func aroundPhrase(d *Document, at int) retrieve.Passage {
	span := d.Layout.Passage(d.Layout.At(at))
	span.End = d.Layout.Passage(d.Layout.At(at + runOn)).End
	return retrieve.Passage{Span: span, Score: d.Score}
}
