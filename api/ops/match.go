package ops

import (
	"cmp"
	"context"
	"slices"

	"inseam/query"
	"inseam/storage"
)

const (
	// A text is searched for a match in pieces of matchPiece bytes. Each is read with
	// matchMargin more on both sides, so that no word is cut.
	matchPiece  = 128 << 10
	matchMargin = 1 << 10
)

// NextMatch returns the offset of the first match of a query at or after an offset of a
// document's text, or with back that of the last match before it. At one end of the text
// it goes on from the other. It returns -1 where there is no match.
func (s *Viewer) NextMatch(ctx context.Context, c Caller, in WindowInput, back bool) (int, error) {
	record, err := s.recordToRead(ctx, c, in.Address, in.Version)
	if err != nil || !hasWindows(record, in) {
		return -1, err
	}
	return storage.Look(s.store, func(v *storage.View) (int, error) {
		text, err := v.Text(record)
		if err != nil {
			return -1, err
		}
		at := min(in.Offset, text.Size())
		for _, piece := range piecesFrom(at, text.Size(), back) {
			base := max(piece.Start-matchMargin, 0)
			data, err := text.Range(base, piece.End+matchMargin-base)
			if err != nil {
				return -1, err
			}
			marks, err := s.query.Marks(ctx, c.Access, in.Q, data)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return -1, err
			}
			if back {
				slices.Reverse(marks)
			}
			for _, mark := range marks {
				if start := base + mark.Start; piece.Start <= start && start < piece.End {
					return start, nil
				}
			}
		}
		return -1, nil
	})
}

// piecesFrom cuts a text into pieces, in the order in which they are met from an offset.
func piecesFrom(at, size int, back bool) (pieces []query.Span) {
	for _, part := range []query.Span{{Start: at, End: size}, {Start: 0, End: at}} {
		for start := part.Start; start < part.End; start += matchPiece {
			pieces = append(pieces, query.Span{Start: start, End: min(start+matchPiece, part.End)})
		}
	}
	if back {
		slices.Reverse(pieces)
	}
	return pieces
}
