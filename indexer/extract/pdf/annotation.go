package pdf

import (
	"cmp"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

type aside struct{ kind, text string }

// annotations collects what people added to the page: comments, and the values
// in a form's fields.
func (d *document) annotations() error {
	count, err := d.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: d.page()})
	if err != nil {
		return err
	}
	for i := range count.Count {
		got, err := d.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: d.page(), Index: i})
		if err != nil {
			continue // the list may have holes
		}
		d.annotation(got.Annotation)
		if _, err := d.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: got.Annotation}); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) annotation(a references.FPDF_ANNOTATION) {
	kind, err := d.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})
	if err != nil {
		return
	}
	value := func(key string) string {
		got, err := d.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})
		if err != nil {
			return ""
		}
		return got.Value
	}
	switch kind.Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP:
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		if filled := value("V"); filled != "" && filled != "Off" {
			d.asides[d.at.Index] = append(d.asides[d.at.Index], aside{cmp.Or(value("TU"), value("T"), "Field"), filled})
		}
	default:
		d.asides[d.at.Index] = append(d.asides[d.at.Index], aside{"Comment", value("Contents")})
	}
}
