package pdf

import (
	"bytes"
	"image/jpeg"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
)

// A page's picture fits a box of this many dots.
const pictureWidth, pictureHeight = 1500, 3000

// Picture returns a page, counted from 1, as a JPEG.
func (e *Engine) Picture(data []byte, page int) ([]byte, error) {
	opened, err := e.open(data)
	if err != nil {
		return nil, err
	}
	defer e.discard()
	rendered, err := e.instance.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened, Index: page - 1}}, Width: pictureWidth, Height: pictureHeight,
		RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
	})
	if err != nil {
		return nil, err
	}
	defer rendered.Cleanup()
	var picture bytes.Buffer
	err = jpeg.Encode(&picture, rendered.Result.RenderedImage, &jpeg.Options{Quality: 85})
	return picture.Bytes(), err
}
