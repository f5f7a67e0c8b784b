// Package extracttest builds small documents for tests, and checks what
// readers make of them.
package extracttest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"inseam/indexer/extract/markdown"
	"inseam/storage/blob"
)

// Reader is a format's entry point.
type Reader func(*markdown.Writer, []byte) error

// Zip returns an archive of parts, given as name, content, name, content.
func Zip(parts ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for part := range slices.Chunk(parts, 2) {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: part[0]})
		_, _ = w.Write([]byte(part[1]))
	}
	_ = archive.Close()
	return data.Bytes()
}

// PDF returns a file with a page for each content stream, in which /F is a font.
func PDF(title string, pages ...string) []byte { return PDFWithOutline(title, "null", pages...) }

// PDFWithOutline is PDF with the dictionary of a first bookmark.
func PDFWithOutline(title, first string, pages ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R/Outlines<</First " + first + ">>>>", "", "<</Title(" + title + ")>>"}
	var kids strings.Builder
	for _, content := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents %d 0 R"+
				"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids.String())
	file, index := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index = fmt.Appendf(index, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R/Info 3 0 R>>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, len(file))
}

// Expect fails the test unless data reads as exactly this text, and returns
// its label.
func Expect(t *testing.T, read Reader, data []byte, want string) blob.Label {
	t.Helper()
	var w markdown.Writer
	if err := read(&w, data); err != nil {
		t.Fatal(err)
	}
	if got := strings.TrimSuffix(string(w.Text()), "\n"); got != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\n\nwant:\n%s", got, strings.TrimSpace(want))
	}
	return w.Label()
}

// Survive fails the test if data, whatever it is, reads as something that
// storage must not be given.
func Survive(t *testing.T, read Reader, data []byte) {
	t.Helper()
	var w markdown.Writer
	if read(&w, data) != nil {
		return
	}
	text, label := w.Text(), w.Label()
	if !utf8.Valid(text) || !utf8.ValidString(label.Title) || bytes.IndexByte(text, 0) >= 0 || len(text) > markdown.MaxText {
		t.Fatalf("bad text %.200q or title %q", text, label.Title)
	}
	previous := -1
	for _, section := range label.Sections {
		if section.Offset <= previous || section.Offset > len(text) {
			t.Fatalf("sections %v in %d bytes", label.Sections, len(text))
		}
		previous = section.Offset
	}
}
