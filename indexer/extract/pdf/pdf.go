package pdf

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"inseam/indexer/extract/markdown"
	"inseam/storage/blob"
)

// copyLimit is the largest file that is copied into the engine, which is
// quicker than having it ask for each piece.
const copyLimit = 16 << 20

// Recognize returns the text in the picture of a page.
type Recognize func(page *image.Gray, dpi int) (string, error)

// Read writes a PDF's text, a section for each page, and reports whether some
// pages are scans. Those are read with recognize, unless it is nil.
func (e *Engine) Read(w *markdown.Writer, data []byte, recognize Recognize) (scans bool, err error) {
	opened, err := e.open(data)
	if err != nil {
		return false, err
	}
	sound := false
	defer func() {
		if !sound {
			e.discard()
		}
	}()
	d := document{Pdfium: e.instance, w: w, recognize: recognize, asides: map[int][]aside{}, at: requests.PageByIndex{Document: opened}}
	if err := d.read(); err != nil {
		return false, err
	}
	_, err = e.instance.FPDF_CloseDocument(&requests.FPDF_CloseDocument{Document: opened})
	sound = err == nil && d.unread == nil
	return d.scans, nil
}

func (e *Engine) open(data []byte) (references.FPDF_DOCUMENT, error) {
	if err := e.ready(); err != nil {
		return "", err
	}
	request := &requests.OpenDocument{File: &data}
	if len(data) > copyLimit {
		request = &requests.OpenDocument{FileReader: bytes.NewReader(data), FileReaderSize: int64(len(data))}
	}
	opened, err := e.instance.OpenDocument(request)
	if err != nil {
		e.discard()
		if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
			return "", fmt.Errorf("%w: the PDF needs a password or key", markdown.ErrEncrypted)
		}
		return "", fmt.Errorf("the PDF is damaged (%w)", err)
	}
	return opened.Document, nil
}

type document struct {
	pdfium.Pdfium
	w         *markdown.Writer
	recognize Recognize
	at        requests.PageByIndex
	asides    map[int][]aside // by the index of their page
	scans     bool
	unread    error // why OCR failed on a page, which costs the other pages nothing
}

func (d *document) page() requests.Page { return requests.Page{ByIndex: &d.at} }

func (d *document) property(name string) string {
	got, err := d.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: d.at.Document, Tag: name})
	if err != nil {
		return ""
	}
	return got.Value
}

func (d *document) read() error {
	d.w.SetTitle(d.property("Title"))
	d.w.AddAuthor(d.property("Author"))
	count, err := d.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: d.at.Document})
	if err != nil {
		return err
	}
	var pages []string
	damaged, size := count.PageCount == 0, 0
	for ; d.at.Index < count.PageCount; d.at.Index++ {
		text, err := d.readPage()
		switch size += len(text); {
		case errors.Is(err, pdferrors.ErrPage):
			damaged = true
		case err != nil:
			return fmt.Errorf("page %d: %w", d.at.Index+1, err)
		case size > markdown.MaxText:
			return markdown.ErrTooMuchText
		}
		pages = append(pages, text)
	}
	d.write(pages)
	switch {
	case len(d.w.Text()) > 0:
		return nil
	case damaged && !d.scans:
		return errors.New("the PDF is damaged (its pages cannot be read)")
	}
	return d.unread
}

func (d *document) readPage() (string, error) {
	text, err := d.text()
	if err != nil {
		return "", err
	}
	if d.isScan(strings.TrimSpace(text)) {
		d.scans = true
		seen, err := d.scan()
		d.unread = cmp.Or(d.unread, err)
		if len(strings.TrimSpace(seen)) > len(strings.TrimSpace(text)) {
			text = seen
		}
	}
	return spellLigatures(text), d.annotations()
}

// write waits for all pages, since each may tell how another's words are spelt.
func (d *document) write(pages []string) {
	words := learnSpellings(pages, strings.Contains(d.property("Producer")+d.property("Creator"), "TeX"))
	outline := d.outline()
	var placed []blob.Bookmark
	for i, page := range pages {
		d.w.Section(i+1, "", "")
		start := d.w.NextOffset()
		d.w.Paragraph(words.mend(page))
		text := d.w.Text()
		placed = append(placed, place(outline[i], string(text[min(start, len(text)):]), start)...)
		for _, a := range d.asides[i] {
			d.w.Aside(a.kind, a.text)
		}
	}
	d.w.SetBookmarks(placed)
}
