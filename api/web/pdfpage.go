package web

import (
	"strconv"

	"inseam/api/ops"
)

const (
	pdfPagePath    = "/page"
	pdfPicturePath = "/page.jpg"
)

func pdfPageLink(page, address, version string, number int) string {
	return link(page, "address", address, "version", version, "page", strconv.Itoa(number))
}

// showPDFPage shows one page of a PDF as a picture.
func (s *documentPages) showPDFPage(v *visit) error {
	in, number := windowAsked(v), max(v.query.count("page"), 1)
	w, err := s.viewer.Window(v.ctx, v.actor, in)
	if err != nil {
		return err
	}
	data := struct {
		Title, Picture, Text string
		Page, Pages          int
		Source               ops.HostInfo
		Paging               paging
	}{Title: w.Details.Title, Page: number, Text: link(documentPath, "address", in.Address, "version", in.Version, "q", in.Q)}
	if data.Source, err = s.hosts.Status(v.person, v.in.ID, w.Details.Host); err != nil {
		return err
	}
	if atHand(w, data.Source) {
		data.Picture = pdfPageLink(pdfPicturePath, in.Address, in.Version, number)
	}
	for _, section := range w.Sections {
		if section.Page == number {
			data.Text += "&at=" + strconv.Itoa(section.Offset) + "#hit"
		}
		data.Pages = max(data.Pages, section.Page)
	}
	if number > 1 {
		data.Paging.Previous = v.with("page", strconv.Itoa(number-1))
	}
	if number < data.Pages || data.Pages == 0 { // The pages of a scan are not counted.
		data.Paging.Next = v.with("page", strconv.Itoa(number+1))
	}
	return v.render("pdf-page", data)
}

func (s *documentPages) sendPDFPicture(v *visit) error {
	picture, err := s.viewer.PagePicture(v.ctx, v.actor, v.query.Get("address"), v.query.Get("version"), v.query.count("page"))
	if err != nil {
		return err
	}
	v.w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	v.send("image/jpeg", picture)
	return nil
}
