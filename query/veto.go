package query

import (
	"cmp"
	"context"

	"inseam/indexer/analysis"
	"inseam/storage"
	"inseam/storage/model"
)

// veto finds excluded prefixes in a document's own words. The index reads all the
// words that a prefix matches; this costs only as much as the candidates do.
type veto struct {
	matcher *matcher
	block   []byte
	marks   []mark
}

// newVeto takes the excluded words that are plain prefixes, and returns the rest.
// Without any, the veto is nil.
func newVeto(excluded []string) (v *veto, rest []string) {
	var prefixes plan
	for _, word := range excluded {
		if tokens := analysis.Tokens([]byte(word)); len(tokens) == 1 && tokens[0].Kind == analysis.Word && isPrefix(piece{text: word}, tokens[0]) {
			prefixes.terms = append(prefixes.terms, term{text: tokens[0].Term, prefix: true, marked: true})
		} else {
			rest = append(rest, word)
		}
	}
	if prefixes.terms == nil {
		return nil, rest
	}
	return &veto{matcher: newMatcher(&prefixes, 0)}, rest
}

// clears reports whether a document is known to have none of the prefixes.
func (v *veto) clears(ctx context.Context, catalog *storage.View, r *model.Record) (bool, error) {
	if v.finds([]byte(r.Path + " " + r.Title)) {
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
		if v.block, err = text.AppendBlock(v.block[:0], n); err != nil || ctx.Err() != nil || v.finds(v.block) {
			return false, cmp.Or(err, ctx.Err())
		}
	}
	return true, nil
}

func (v *veto) finds(text []byte) bool {
	v.marks = v.matcher.appendMarks(v.marks[:0], text)
	return len(v.marks) > 0
}
