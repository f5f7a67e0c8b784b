package ops

import (
	"context"

	"inseam/storage/model"
)

// maxDrawn is the largest PDF whose pages are drawn.
const maxDrawn = 64 << 20

// CanDraw reports whether PagePicture takes a document.
func CanDraw(mime string, size int64) bool { return mime == "application/pdf" && size <= maxDrawn }

// PagePicture returns a page of a PDF's original, counted from 1, as a JPEG. Like a
// download it shows secrets, and so is for people alone.
func (s *Viewer) PagePicture(ctx context.Context, c Caller, address, version string, page int) ([]byte, error) {
	r, err := s.recordToRead(ctx, c, address, version)
	if err != nil {
		return nil, err
	}
	if !CanDraw(r.Mime, r.Size) || page < 1 {
		return nil, model.Invalid.Errorf("only the pages of a PDF of up to %d MiB are drawn", maxDrawn>>20)
	}
	release, err := s.reader.originals.Take(ctx, int(r.Size))
	if err != nil {
		return nil, err
	}
	defer release()
	data, err := s.reader.original(ctx, r, 0, int(r.Size))
	if err != nil {
		return nil, err
	}
	picture, err := s.pool.Picture(ctx, data, page)
	if err != nil {
		return nil, model.Invalid.Errorf("page %d cannot be drawn: %w", page, err)
	}
	return picture, nil
}
