package extract

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"inseam/indexer/extract/extracttest"
)

func wordFile(text string, others ...string) []byte {
	return extracttest.Zip(append(others, "word/document.xml", "<d><p><r><t>"+text+"</t></r></p></d>")...)
}

func randomBytes(n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

const sampleMail = "From: a@example.org\nMessage-ID: <1@example.org>\nSubject: Hi\n\nText"

var detections = []struct{ name, data, mime string }{
	{"empty.pdf", "", mimeText},
	{"a.MD", "<html> is a tag", mimeMarkdown},
	{"main.c", "int x;\x01\n", "text/x-c"},
	{"log", strings.Repeat("\x1b[1mok\x1b[0m\n", 50) + "\x00", mimeText},
	{"padded.csv", strings.Repeat("17;Zürich\x00;42.50;paid\n", 400), "text/csv"},
	{"run", "#!/bin/sh\necho", "text/x-shellscript"},
	{"memo.txt", "From: me\nTo: you\n\nHello", mimeText},
	{"cars.txt", "BMW is a make", mimeText},
	{"how.txt", "A PDF starts with %PDF-1.4.", mimeText},
	{"fix.patch", "From 1a Mon Sep 17 00:00:00 2001\n" + sampleMail, "text/x-diff"},
	{"view.php", "<html><?php ?>", "text/x-php"},
	{"1700000000.host:2,S", sampleMail, mimeMail},
	{"Inbox", "From a Mon Jan  1 10:00:00 2024\n" + sampleMail, mimeMbox},
	{"Old inbox", strings.ReplaceAll("From a Mon Jan  1 10:00:00 2024\n"+sampleMail, "\n", "\r"), mimeMbox},
	{"noise.eml", randomBytes(500), mimeBinary},
	{"page", "\xff\xfe<\x00h\x00t\x00m\x00l\x00>\x00", mimeHTML},
	{"PART.HTM", "just <b>words</b>", mimeHTML},
	{"export.xls", "<table><tr><td>1", mimeHTML},
	{"letter.doc", `{\rtf1 Hi}`, mimeRTF},
	{"notebook", `{"cells": [{"cell_type": "code"}]}`, mimeNotebook},
	{"a.txt", string(extracttest.PDF("")), mimePDF},
	{"broken.pdf", randomBytes(500), mimePDF},
	{"a.xlsx", string(wordFile("Hi")), mimeDocx},
	{"large", string(wordFile("Hi", "[Content_Types].xml", randomBytes(9000), "word/media", randomBytes(9000)))[:12000], mimeDocx},
	{"a.zip", string(extracttest.Zip("inner.docx", string(wordFile("Hi")))), mimeZip},
	{"12.emlx", "20\n" + sampleMail, mimeEmlx},
	{"saved", "200  \n" + sampleMail, mimeEmlx},
	{"Point.msg", "float64 x\n", mimeText},
	{"server.key", randomBytes(500), mimeBinary},
	{"talk", string(extracttest.Zip("Index/Document.iwa", "", "Index/Slide-2.iwa", "")), mimeKeynote},
	{"a.NUMBERS", string(extracttest.Zip("Index/Document.iwa", "")), mimeNumbers},
	{"log", string(gzipped("text")), mimeGzip},
	{"a.pdf", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "image/png"},
	{"a.txt", "\x00\xff\xfe\x80", mimeBinary},
	{"a.txt", "\xff\xfe" + randomBytes(4000), mimeBinary},
}

func TestDetectGoesByContentAndThenByName(t *testing.T) {
	for _, c := range detections {
		if got := Detect(c.name, []byte(c.data), Options{}).Mime; got != c.mime {
			t.Errorf("%s (%.20q) is %s, want %s", c.name, c.data, got, c.mime)
		}
	}
}

func TestCurrentFollowsVersionsAndOCR(t *testing.T) {
	off, on := Options{}, Options{OCR: true}
	for _, c := range []struct {
		mime, extractor string
		options         Options
		want            bool
	}{
		{"Text/CSV; charset=x", textExtractor, on, true},
		{mimeDocx, readers[mimeDocx].extractor, on, true},
		{mimeDocx, "docx/0", off, false},
		{mimeDocx, "", off, false},
		{"image/png", "", off, true},
		{"image/png", "", on, false},
		{mimePDF, readers[mimePDF].extractor, on, false},
		{mimePDF, readers[mimePDF].extractor + withoutScans, on, true},
		{mimePDF, readers[mimePDF].extractor + withOCR, on, true},
		{mimePDF, readers[mimePDF].extractor + withOCR, off, false},
	} {
		if Current(c.mime, c.extractor, c.options) != c.want {
			t.Errorf("%+v is not so", c)
		}
	}
}

func TestOnlyMissedTextLowersCoverage(t *testing.T) {
	for _, c := range []struct {
		mime, reason string
		want         bool
	}{{mimePDF, "no-text: x", true}, {mimePptx, "no-text: x", false}, {mimePptx, "encrypted: x", true}, {"image/png", "too-large: x", false}} {
		if f, _ := ForMime(c.mime, Options{}); f.LowersCoverage(c.reason) != c.want {
			t.Errorf("%+v is not so", c)
		}
	}
}

func FuzzDetect(f *testing.F) {
	for _, c := range detections {
		f.Add(c.name, []byte(c.data[:min(len(c.data), 600)]))
	}
	f.Add("a.md", []byte("---\ntitle: 'x'\n---\n# y\n"))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		format := Detect(name, data, Options{})
		if !Current(format.Mime, format.Extractor, Options{}) {
			t.Fatalf("%+v is out of date at once", format)
		}
		if !format.Textual {
			return
		}
		if result := readPlain(format, data); !utf8.Valid(result.Text) || !utf8.ValidString(result.Label.Title) {
			t.Fatalf("text %q, title %q", result.Text, result.Label.Title)
		}
		if text, encoding, err := Decode(data); err == nil {
			if saved, err := encoding.Encode(text); err == nil && string(saved) != string(data) {
				t.Fatalf("saving as %s changed the file to %q", encoding, saved)
			}
		}
	})
}

func BenchmarkDetectSource(b *testing.B) {
	data := []byte(strings.Repeat("static int count;\n", 500))
	for b.Loop() {
		Detect("main.c", data, Options{})
	}
}

func TestAZipIsPackedUnderAnyName(t *testing.T) {
	data := extracttest.Zip(".env", "A=b")
	for _, extension := range strings.Fields("zip txt pdf jar doc xls ppt msg docx docm xlsx pptx odt ods odp odg epub pages numbers key") {
		if mime := Detect("a."+extension, data, Options{}).Mime; !MayBePacked(mime) {
			t.Errorf("as a .%s it is %s, whose bytes an agent may read", extension, mime)
		}
	}
}
