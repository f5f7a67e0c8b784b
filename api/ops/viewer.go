package ops

import (
	"context"

	"inseam/storage/model"
)

// Viewer gives a person what the console shows of a document: a window of its text,
// its differences, its pages as pictures and its original bytes.
type Viewer struct {
	*core
	reader *Reader
	// fetchedPieces is for downloads from hosts, which downloads also limits for each person.
	fetchedPieces *Budget
	downloads     *Gate
}

func newViewer(r *Reader) *Viewer {
	return &Viewer{r.core, r, NewBudget(fetchedPiece), NewGate(downloadsAtOnce)}
}

func (s *Viewer) recordToRead(ctx context.Context, c Caller, address, version string) (*model.Record, error) {
	p, err := s.locate(c, "read", model.Read, address)
	if err != nil {
		return nil, err
	}
	return s.reader.current(ctx, c, p, version)
}
