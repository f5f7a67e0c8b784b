package query

import (
	"context"

	"inseam/storage/model"
)

// Marks returns the words of text that a search for q matches, in order and apart.
func (s *Searcher) Marks(ctx context.Context, access *model.Access, q string, text []byte) ([]Span, error) {
	if err := checkLength("q", q); err != nil {
		return nil, err
	}
	index, err := s.indexer.View(ctx, access.Network, access.Spaces(model.Search))
	if err != nil {
		return nil, err
	}
	defer index.Close()
	languages, err := index.Languages(ctx)
	if err != nil {
		return nil, err
	}
	p := newPlan(parse(q), languages)
	return spansOf(newMatcher(p, p.languages).appendMarks(nil, text), 0, len(text)), nil
}

// spansOf merges the marks that lie between from and to, and counts from from.
func spansOf(marks []mark, from, to int) (spans []Span) {
	for _, m := range marks {
		if m.start < from || m.end > to {
			continue
		}
		span := Span{m.start - from, m.end - from}
		for n := len(spans); n > 0 && span.Start <= spans[n-1].End; n-- {
			span = Span{min(span.Start, spans[n-1].Start), max(span.End, spans[n-1].End)}
			spans = spans[:n-1]
		}
		spans = append(spans, span)
	}
	return spans
}
