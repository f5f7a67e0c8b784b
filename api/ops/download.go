package ops

import (
	"context"
	"io"

	"inseam/storage"
	"inseam/storage/model"
)

// A piece from a host is large, since some hosts send all that comes before it.
const (
	storedPiece  = 1 << 20
	fetchedPiece = 32 << 20
)

// Download gives a document's original bytes in pieces, and holds nothing open between them.
type Download struct {
	Record *model.Record

	reader *Reader
	offset int64
}

// Download starts on the bytes of a document, or of one of its versions.
func (s *Reader) Download(ctx context.Context, c Caller, address, version string) (*Download, error) {
	record, err := s.recordToRead(ctx, c, address, version)
	return &Download{Record: record, reader: s}, err
}

// Next returns the next piece, and io.EOF after the last.
func (d *Download) Next(ctx context.Context) (piece []byte, err error) {
	switch {
	case d.offset >= d.Record.Size:
		return nil, io.EOF
	case d.Record.Source.IsZero():
		piece, err = d.reader.syncer.Fetch(ctx, d.Record, d.offset, fetchedPiece)
	default:
		piece, err = storage.Look(d.reader.store, func(v *storage.View) ([]byte, error) {
			stored, err := v.Blob(d.Record.Source)
			if err != nil {
				return nil, err
			}
			return stored.Range(int(d.offset), storedPiece)
		})
	}
	d.offset += int64(len(piece))
	if err == nil && len(piece) == 0 {
		err = model.Conflict.Errorf("%s has just become shorter on its host; try again in a moment", d.Record.Path)
	}
	return piece, err
}
