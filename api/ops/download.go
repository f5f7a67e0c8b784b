package ops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"inseam/storage"
	"inseam/storage/model"
)

const (
	storedPiece = 256 << 10
	// joinedPiece is larger, since each needs all the parts of its text.
	joinedPiece = 2 << 20
	// A piece from a host is large, since some hosts send all that comes before it.
	// It waits for the client in a spool, and a person has downloadsAtOnce of those.
	fetchedPiece    = 32 << 20
	downloadsAtOnce = 8
)

// Download sends the original bytes of a document, or of one of its versions, over
// conn. It calls start for the writer once it has the first bytes, so an error before
// that can still be shown. A nil writer ends the download.
func (s *Viewer) Download(ctx context.Context, c Caller, conn Conn, address, version string, start func(*model.Record) io.Writer) error {
	t := s.Limits.Transfers.Start(ctx, c, conn)
	defer t.End()
	r, err := s.recordToRead(t.Context, c, address, version)
	if err != nil {
		return err
	}
	next := s.storedPiece
	switch {
	case !r.Source.IsZero():
	case s.reader.hasOriginal(r):
		next = s.joinedPiece
	default:
		leave, err := s.downloads.Enter(t.Context, c)
		if err != nil {
			return err
		}
		defer leave()
		next = s.fetchedPiece
	}
	var out io.Writer
	for offset := int64(0); offset < r.Size; {
		piece, err := next(t, c, r, offset)
		if err != nil {
			return err
		}
		if out == nil {
			if out = start(r); out == nil {
				return piece.Close()
			}
		}
		n, err := io.Copy(t.Writer(out), piece)
		if err := errors.Join(err, piece.Close()); err != nil {
			return err
		}
		if n == 0 {
			return model.Conflict.Errorf("%s has just become shorter on its host; try again in a moment", r.Path)
		}
		offset += n
	}
	if out == nil {
		start(r)
	}
	return nil
}

// storedPiece holds no snapshot of the store while the client takes the piece.
func (s *Viewer) storedPiece(t *Transfer, _ Caller, r *model.Record, offset int64) (io.ReadCloser, error) {
	piece, err := s.reader.original(t.Context, r, int(offset), storedPiece)
	t.Hold(cap(piece))
	return io.NopCloser(bytes.NewReader(piece)), err
}

func (s *Viewer) joinedPiece(t *Transfer, _ Caller, r *model.Record, offset int64) (io.ReadCloser, error) {
	piece, err := storage.Look(s.store, func(v *storage.View) ([]byte, error) {
		joined, err := joinedOriginal(v, r)
		if joined == nil {
			return nil, cmp.Or(err, model.Conflict.Errorf("%s has just changed on its host; try again in a moment", r.Path))
		}
		return joined.Range(int(offset), joinedPiece)
	})
	t.Hold(cap(piece))
	return io.NopCloser(bytes.NewReader(piece)), err
}

func (s *Viewer) fetchedPiece(t *Transfer, c Caller, r *model.Record, offset int64) (io.ReadCloser, error) {
	size := int(min(fetchedPiece, r.Size-offset))
	release, err := s.fetchedPieces.Take(t.Context, size)
	if err != nil {
		return nil, err
	}
	defer release()
	piece, err := s.syncer.Fetch(t.Context, r, offset, size)
	if err != nil {
		return nil, err
	}
	t.Hold(writeBytes)
	return s.Limits.Spools.Fill(c, bytes.NewReader(piece))
}
