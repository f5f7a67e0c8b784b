package leaks

import (
	"compress/zlib"
	"io"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/secret/secrettest"
)

// office returns a file with one main part, and any others as pairs of name and content.
func office(main string, parts ...string) string {
	return string(extracttest.Zip(append([]string{
		"[Content_Types].xml", "<Types/>",
		"_rels/.rels", `<Relationships><Relationship Id="1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="` + main + `"/></Relationships>`,
	}, parts...)...))
}

func docx(body string, others ...string) string {
	return office("word/document.xml", append([]string{"word/document.xml", `<w:document xmlns:w="w"><w:body>` + body + `</w:body></w:document>`}, others...)...)
}

// xlsx returns a workbook of one sheet, from rows whose cells commas part.
func xlsx(rows ...string) string {
	const opening, closing = `<c t="inlineStr"><is><t>`, `</t></is></c>`
	var cells strings.Builder
	for _, row := range rows {
		cells.WriteString("<row>" + opening + strings.ReplaceAll(row, ",", closing+opening) + closing + "</row>")
	}
	return office("xl/workbook.xml",
		"xl/workbook.xml", `<workbook xmlns:r="r"><sheets><sheet name="One" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="sheet.xml"/></Relationships>`,
		"xl/sheet.xml", "<worksheet><sheetData>"+cells.String()+"</sheetData></worksheet>")
}

func mailWith(name, content string) string {
	return "From: ann@example.org\nSubject: heron\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nHere it is.\n--b\n" +
		"Content-Type: application/octet-stream\nContent-Disposition: attachment; filename=\"" + name + "\"\nContent-Transfer-Encoding: base64\n\n" +
		secrettest.Base64(content) + "\n--b--\n"
}

// pdfWith returns a PDF that has a stream besides its pages, as for an attached file.
func pdfWith(content string) string {
	var packed strings.Builder
	w := zlib.NewWriter(&packed)
	_, _ = io.WriteString(w, strings.Repeat(content+"\n", 20)) // Writes to memory never fail.
	_ = w.Close()
	return string(extracttest.PDF("Report", "BT /F 12 Tf 20 100 Td (heron) Tj ET")) + "99 0 obj <</Filter/FlateDecode>> stream\n" + packed.String() + "\nendstream endobj\n"
}

func TestBytesAreRefusedForASecretOutsideTheText(t *testing.T) {
	t.Parallel()
	const paragraph, binary = "<w:p><w:r><w:t>heron</w:t></w:r></w:p>", "\x00\x01\x02\xff\x00"
	files := map[string]string{
		"clean.docx":   docx(paragraph, "word/media/a.bin", binary),
		"clean.eml":    mailWith("a.bin", binary),
		"clean.pdf":    pdfWith("nothing"),
		"deleted.docx": docx(paragraph + "<w:p><w:del><w:r><w:delText>" + token + "</w:delText></w:r></w:del></w:p>"),
		"object.docx":  docx(paragraph, "word/embeddings/a.bin", binary+key),
		"binary.eml":   mailWith("a.bin", binary+token+binary),
		"keys.eml":     mailWith("ann.p12", binary),
		"attached.pdf": pdfWith(token),
		// PDFs are in this test alone, since each new store compiles their engine.
		"masked.pdf": string(extracttest.PDF("", "BT /F 12 Tf 20 100 Td [(Pass)(word: )("+password+")] TJ ET")),
	}
	server, agent, _ := inseamtest.Served(t, files)
	for name, content := range files {
		in := args{"address": "notes/" + name, "raw": true}
		if strings.HasPrefix(name, "clean") {
			inseamtest.Expect(t, agent.Must("read", in), "base64", secrettest.Base64(content))
		} else {
			agent.Fails("forbidden", "read", in)
		}
		checkClean(t, agent.Must("read", args{"address": "notes/" + name}))
	}
	inseamtest.Expect(t, agent.Must("grep", args{"pattern": `^Password: \[secret\]`}), "matches.*.address", inseamtest.At("masked.pdf"))
	server.Site.Must("host", "set", "notes", "--show-secrets")
	agent.Must("read", args{"address": "notes/keys.eml", "raw": true})
}
