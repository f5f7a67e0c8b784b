package retrieve

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/outline"
	"inseam/indexer/passage"
	"inseam/query/parse"
	"inseam/storage/blob"
	"inseam/storage/model"
)

const maxCopies = 20

// Document is a candidate that has passed every check.
type Document struct {
	Record *model.Record
	Score  float64
	// Passages are the candidates for its snippets, best first.
	Passages []Passage
	// Layout is nil, and Passages empty, where the index has another state of the record.
	Layout   passage.Layout
	Language analysis.Languages
	// PhraseAt is where the text first has a required phrase, or -1.
	PhraseAt int

	alone, encoded bool
}

// Passage is a stretch of a document's text, with a score on the scale of the documents'.
type Passage struct {
	outline.Span
	Score float64
}

// hasCopies reports whether a record's digest tells its copies. Empty files
// are all alike, but nobody means them as copies.
func hasCopies(r *model.Record) bool { return !r.Partial && r.Size > 0 && !model.IsPart(r.Path) }

// admitted returns the document that stands for a record: itself, a copy, or another
// part of the same long text. It is nil if there is none yet.
func (r *Retriever) admitted(record *model.Record) *Document {
	if model.IsPart(record.Path) {
		return r.wholes[wholeOf(record)]
	}
	if d := r.seen[record.Digest]; d != nil && (d.Record.ID == record.ID || hasCopies(record)) {
		return d
	}
	return nil
}

// Admit returns a hit's document, or nil if it fails a check or is a copy of one that
// was admitted before. Of the excluded words it checks only those that the index was
// not asked about.
func (r *Retriever) Admit(ctx context.Context, hit indexer.Hit) (*Document, error) {
	record, err := r.catalog.Record(hit.ID)
	if err != nil || !r.scope.Holds(record) || r.admitted(record) != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	return r.admit(ctx, hit, record)
}

func (r *Retriever) admit(ctx context.Context, hit indexer.Hit, record *model.Record) (*Document, error) {
	if record.InParts() {
		return nil, ctx.Err() // Its parts have its name too.
	}
	d := &Document{Record: record, Score: hit.Score, Language: hit.Language, PhraseAt: -1, alone: hit.Alone}
	d.encoded = hit.Layout != nil && hit.Layout.Encoded()
	passes, err := r.checkWords(ctx, d)
	if errors.Is(err, blob.ErrDamaged) {
		r.Incomplete, err = true, nil
	}
	if !passes {
		return nil, cmp.Or(err, ctx.Err())
	}
	if model.IsPart(record.Path) {
		r.wholes[wholeOf(record)] = d
	} else {
		r.seen[record.Digest] = d
	}
	if hit.Stamp == indexer.Stamp(record) && hit.Layout != nil {
		d.Layout, d.Passages = hit.Layout, make([]Passage, len(hit.Passages))
		for i, p := range hit.Passages {
			d.Passages[i] = Passage{hit.Layout.Passage(p.Number), p.Score}
		}
	}
	return d, nil
}

// checkWords reports whether a document passes what the index has left open.
func (r *Retriever) checkWords(ctx context.Context, d *Document) (bool, error) {
	if model.IsPart(d.Record.Path) {
		return r.checkPart(ctx, d)
	}
	for _, group := range r.Plan.Required {
		if found, err := r.hasAny(ctx, d, group); !found {
			return false, err
		}
	}
	if r.excluded == nil {
		return true, nil
	}
	return r.excluded.absentFrom(ctx, r.catalog, d.Record)
}

// hasAny reports whether a document has one of some phrases, in its text or its name.
func (r *Retriever) hasAny(ctx context.Context, d *Document, phrases []*parse.Phrase) (bool, error) {
	if d.Record.HasText() {
		text, err := r.catalog.Blob(d.Record.Text)
		if err != nil {
			return false, err
		}
		for _, p := range phrases {
			at, err := r.phrases.Find(ctx, p, text)
			if at < 0 && err == nil && d.encoded {
				at, err = r.phrases.FindDecoded(ctx, p, text)
			}
			if at >= 0 || err != nil {
				if d.PhraseAt < 0 {
					d.PhraseAt = at
				}
				return err == nil, err
			}
		}
	}
	return slices.ContainsFunc(phrases, func(p *parse.Phrase) bool {
		return r.phrases.InName(p, d.Record.Path) || r.phrases.InName(p, d.Record.Title)
	}), nil
}

// Copies returns some of the other documents in scope that have the same bytes.
func (r *Retriever) Copies(d *Document) (copies []*model.Record, err error) {
	if d.alone || !hasCopies(d.Record) {
		return nil, nil
	}
	err = r.catalog.Copies(d.Record.Network, d.Record.Digest, func(other *model.Record) bool {
		if other.ID != d.Record.ID && r.scope.Holds(other) {
			copies = append(copies, other)
		}
		return len(copies) < maxCopies
	})
	return copies, err
}
