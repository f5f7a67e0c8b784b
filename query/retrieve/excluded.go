package retrieve

import (
	"cmp"
	"context"

	"inseam/query/match"
	"inseam/storage"
	"inseam/storage/model"
)

// excludedPrefixes finds excluded prefixes in a document's own words. The index reads
// all the words that a prefix matches; this costs only as much as the candidates do.
type excludedPrefixes struct {
	matcher *match.Matcher
	block   []byte
	marks   []match.Mark
}

// absentFrom reports whether a document is known to have none of the prefixes.
func (e *excludedPrefixes) absentFrom(ctx context.Context, catalog *storage.View, r *model.Record) (bool, error) {
	if e.finds([]byte(r.Path + " " + r.Title)) {
		return false, nil
	}
	if !r.HasText() {
		return true, nil
	}
	text, err := catalog.Blob(r.Text)
	if err != nil {
		return false, err
	}
	for n := range text.Blocks() {
		if e.block, err = text.AppendBlock(e.block[:0], n); err != nil || ctx.Err() != nil || e.finds(e.block) {
			return false, cmp.Or(err, ctx.Err())
		}
	}
	return true, nil
}

func (e *excludedPrefixes) finds(text []byte) bool {
	e.marks = e.matcher.AppendMarks(e.marks[:0], text)
	return len(e.marks) > 0
}
