package extract

import (
	"context"
	"errors"
)

// Picture returns a page of a PDF, counted from 1, as a JPEG. A worker draws it.
func (p *Pool) Picture(ctx context.Context, data []byte, page int) ([]byte, error) {
	f, _ := ForMime("application/pdf", Options{})
	result, err := p.inWorker(ctx, request{Format: f, Page: page}, data)
	if err == nil && result.Label.Reason != "" {
		err = errors.New(result.Label.Reason)
	}
	return result.Text, err
}

// draw is the worker's half of Picture.
func (t *tools) draw(data []byte, page int) Result {
	if err := t.startPDF(); err != nil {
		return refusal(err)
	}
	picture, err := t.pdf.Picture(data, page)
	if err != nil {
		return refusal(err)
	}
	return Result{Text: picture}
}
