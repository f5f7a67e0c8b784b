package pdf

import (
	"cmp"
	"math"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// box is a rectangle on a page, in points. Its y grows upwards.
type box struct{ left, right, bottom, top float32 }

func (b box) centre() float32 { return (b.left + b.right) / 2 }
func (b box) height() float32 { return b.top - b.bottom }

func (b box) union(o box) box {
	return box{min(b.left, o.left), max(b.right, o.right), min(b.bottom, o.bottom), max(b.top, o.top)}
}

// level reports whether two boxes share some of their height.
func (b box) level(o box) bool { return b.bottom < o.top && o.bottom < b.top }

// char is a character of a page, with PDFium's index for it.
type char struct {
	r     rune
	index int
}

// textPage answers questions about a page's characters. Asking about every one
// would slow reading by a third, so each repair asks only about its suspects.
// After a failure, which err keeps, the answers are zero.
type textPage struct {
	*document
	handle references.FPDF_TEXTPAGE
	ink    []box // see ink.go
	err    error
}

// text returns the current page's text in reading order.
func (d *document) text() (string, error) {
	loaded, err := d.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: d.page()})
	if err != nil {
		return "", err
	}
	p := &textPage{document: d, handle: loaded.TextPage}
	text := p.layout(p.chars())
	_, err = d.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return text, cmp.Or(p.err, err)
}

// ask makes one call to PDFium.
func ask[Request, Response any](p *textPage, call func(*Request) (*Response, error), request Request) (response Response) {
	if p.err == nil {
		var got *Response
		if got, p.err = call(&request); p.err == nil {
			response = *got
		}
	}
	return response
}

func (p *textPage) chars() []char {
	count := ask(p, p.FPDFText_CountChars, requests.FPDFText_CountChars{TextPage: p.handle}).Count
	if count <= 0 {
		return nil
	}
	chars, index := make([]char, 0, count), 0
	for _, r := range ask(p, p.FPDFText_GetText, requests.FPDFText_GetText{TextPage: p.handle, Count: count}).Text {
		chars = append(chars, char{r, index})
		index += utf16.RuneLen(r)
	}
	if index != count { // the text leaves out some control characters
		for i, c := range chars {
			request := requests.FPDFText_GetCharIndexFromTextIndex{TextPage: p.handle, NTextIndex: c.index}
			got, err := p.FPDFText_GetCharIndexFromTextIndex(&request)
			if chars[i].index = min(c.index, count-1); err == nil && got.CharIndex >= 0 {
				chars[i].index = got.CharIndex
			}
		}
	}
	return chars
}

// box returns the room that a character takes in its line.
func (p *textPage) box(c char) box {
	r := ask(p, p.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: p.handle, Index: c.index}).Rect
	return box{r.Left, r.Right, r.Bottom, r.Top}
}

// origin is the same for all characters that one glyph stands for.
func (p *textPage) origin(c char) [2]float64 {
	at := ask(p, p.FPDFText_GetCharOrigin, requests.FPDFText_GetCharOrigin{TextPage: p.handle, Index: c.index})
	return [2]float64{at.X, at.Y}
}

// guessed reports whether c is a space or line end that PDFium added.
func (p *textPage) guessed(c char) bool {
	return c.r <= ' ' && p.box(c).height() == 0
}

// size returns a character's font size as drawn, or 0 unless it runs along the
// page's x axis. The repairs leave turned text alone.
func (p *textPage) size(c char) float32 {
	m := ask(p, p.FPDFText_GetMatrix, requests.FPDFText_GetMatrix{TextPage: p.handle, Index: c.index}).Matrix
	if m.A <= 0 || math.Abs(float64(m.B/m.A)) > 0.1 {
		return 0
	}
	return m.A * float32(ask(p, p.FPDFText_GetFontSize, requests.FPDFText_GetFontSize{TextPage: p.handle, Index: c.index}).FontSize)
}
