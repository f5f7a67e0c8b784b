package pdf

import (
	"cmp"
	"slices"
	"sort"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// objects returns the bounds of the page's runs of glyphs, from the left.
func (p *textPage) objects() []box {
	if p.ink == nil {
		p.ink = []box{}
		for i := range ask(p, p.FPDFPage_CountObjects, requests.FPDFPage_CountObjects{Page: p.page()}).Count {
			object := ask(p, p.FPDFPage_GetObject, requests.FPDFPage_GetObject{Page: p.page(), Index: i})
			p.addObject(object.PageObject, func(b box) box { return b })
		}
		slices.SortFunc(p.ink, func(a, b box) int { return cmp.Compare(a.left, b.left) })
	}
	return p.ink
}

func (p *textPage) addObject(object references.FPDF_PAGEOBJECT, toPage func(box) box) {
	switch ask(p, p.FPDFPageObj_GetType, requests.FPDFPageObj_GetType{PageObject: object}).Type {
	case enums.FPDF_PAGEOBJ_TEXT:
		b := ask(p, p.FPDFPageObj_GetBounds, requests.FPDFPageObj_GetBounds{PageObject: object})
		p.ink = append(p.ink, toPage(box{b.Left, b.Right, b.Bottom, b.Top}))
	case enums.FPDF_PAGEOBJ_FORM:
		m := ask(p, p.FPDFPageObj_GetMatrix, requests.FPDFPageObj_GetMatrix{PageObject: object}).Matrix
		for i := range ask(p, p.FPDFFormObj_CountObjects, requests.FPDFFormObj_CountObjects{PageObject: object}).Count {
			inner := ask(p, p.FPDFFormObj_GetObject, requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})
			p.addObject(inner.PageObject, func(b box) box { return toPage(b.scaled(m)) })
		}
	}
}

// scaled applies a matrix that does not turn.
func (b box) scaled(m structs.FPDF_FS_MATRIX) box {
	x1, x2, y1, y2 := m.A*b.left+m.E, m.A*b.right+m.E, m.D*b.bottom+m.F, m.D*b.top+m.F
	return box{min(x1, x2), max(x1, x2), min(y1, y2), max(y1, y2)}
}

// gap returns the blank width between two clusters. Where several runs of glyphs
// stand for the first, its box covers only one, and the page's objects tell the rest.
func (p *textPage) gap(a, b cluster, size float32) float32 {
	end := a.right
	if len(a.chars) > 1 {
		objects := p.objects()
		first := sort.Search(len(objects), func(i int) bool { return objects[i].left >= a.left })
		for _, o := range objects[first:] {
			if o.left >= b.left {
				break
			}
			if o.right < b.centre() && o.bottom < a.baseline+0.4*size && o.top > a.baseline+0.1*size {
				end = max(end, o.right)
			}
		}
	}
	return b.left - end
}
