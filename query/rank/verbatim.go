package rank

import (
	"bytes"
	"cmp"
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

// preferVerbatim makes the place where a document has the query word for word its best excerpt.
func (r *Ranker) preferVerbatim(d *Document) error {
	if r.plan.Verbatim == nil || d.defines || len(d.Excerpts) == 0 {
		return nil
	}
	e, err := r.findVerbatim(d)
	if e == nil {
		return err
	}
	e.Score = slices.MaxFunc(d.Excerpts, func(a, b *Excerpt) int { return cmp.Compare(a.Score, b.Score) }).Score
	d.Excerpts = slices.Insert(d.Excerpts, 0, e)
	return nil
}

// findVerbatim looks in the passages that were read, best first, and of a sentence that
// is repeated takes the earliest. The index knows nothing of a query's stop words, so
// for one that has some it goes on to scan the text.
func (r *Ranker) findVerbatim(d *Document) (found *Excerpt, err error) {
	for i, read := range d.Excerpts {
		p := read.Passage
		if i > 0 && p == d.Excerpts[i-1].Passage || found != nil && (p.Start > found.Passage.Start || !bytes.Contains(p.Bytes, found.sentence())) {
			continue
		}
		found = cmp.Or(r.verbatimIn(d, p), found)
	}
	if found != nil || !r.plan.HasStopWords || d.Text.Size() > maxVerbatimText {
		return found, nil
	}
	at, err := r.reader.phrases.Find(context.Background(), r.plan.Verbatim, d.Text) // The size bounds its time.
	if at < 0 {
		return nil, err
	}
	p, err := r.reader.read(d.Text, aroundPhrase(d, at).Span)
	if err != nil {
		return nil, err
	}
	r.markWords(d, p)
	return r.verbatimIn(d, p), nil
}

func (e *Excerpt) sentence() []byte { return bytes.TrimSpace(e.Passage.Bytes[e.Core.Start:e.Core.End]) }

// verbatimIn returns the best place outside boilerplate where a passage has the query
// word for word, or nil.
func (r *Ranker) verbatimIn(d *Document, p *Passage) *Excerpt {
	uses := slices.DeleteFunc(r.reader.phrases.Uses(r.plan.Verbatim, p.Bytes, maxExcerpts), func(use outline.Span) bool {
		return d.Layout.IsBoilerplate(p.Start + use.Start)
	})
	if len(uses) == 0 {
		return nil
	}
	return r.scorer.excerpts(p, d.Layout, uses)[0]
}

// aroundPhrase returns the passage in which a phrase starts, and the next one too
// where the phrase may run on into that.
func aroundPhrase(d *Document, at int) retrieve.Passage {
	span := d.Layout.Passage(d.Layout.At(at))
	span.End = d.Layout.Passage(d.Layout.At(at + runOn)).End
	return retrieve.Passage{Span: span, Score: d.Score}
}
