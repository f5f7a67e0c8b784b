package mail

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/markdown"
)

func asText(_, _ string, data []byte) string { return string(data) }

func read(w *markdown.Writer, data []byte) error    { return Read(w, data, asText) }
func readBox(w *markdown.Writer, data []byte) error { return ReadBox(w, data, asText) }

var samples = map[string]struct{ source, text string }{
	"an unknown charset and a comma in a name": {
		"From: \"Doe, Jane\" <j@example.org>\nSubject: =?unknown-8bit?Q?caf=E9?=\nContent-Type: text/plain; charset=unknown-8bit\n\nUn caf\xe9, merci",
		"Subject: café\nFrom: \"Doe, Jane\" <j@example.org>\n\nUn café, merci",
	},
	"a broken header and encoding": {
		"Subject: one\n two\nContent-Type: text/plain; charset=koi8-r; charset\nContent-Transfer-Encoding: Quoted-Printable\n\n=E4=\n=C1 100=%",
		"Subject: one two\n\nДа 100=%",
	},
	"seven-bit Japanese": {"Content-Type: text/plain; charset=ISO-2022-JP\n\n\x1b$BEl5~\x1b(B", "東京"},
	"alternatives once, attachments after, even if cut off": {
		"Content-Type: multipart/mixed; boundary=a\n\n--a\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nHello\n" +
			"--b\nContent-Type: text/html\n\n<h1>Hello</h1>\n--b--\n--a\nContent-Type: message/rfc822\n\nSubject: Inner\n\nBody\n" +
			"--a\nContent-Disposition: attachment; filename*=utf-8''%C3%A9.txt\nContent-Transfer-Encoding: base64\n\nbm90\nZXM=\n",
		"# Hello\n\n## Attached message\n\nSubject: Inner\n\nBody\n\n## Attachment: é.txt\n\nnotes",
	},
}

func TestMailWithAnyLineEnd(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			for _, end := range []string{"\n", "\r\n", "\r"} {
				extracttest.Expect(t, read, []byte(strings.ReplaceAll(sample.source, "\n", end)), sample.text)
			}
		})
	}
}

const box = "From a Mon Jan  1 10:00:00 2024\nSubject: One\n\n>From here\nFrom there\non\n\nFrom b Mon Jan  1 11:00:00 2024\nSubject: Two\n\nBye\n"

func TestBoxHasASectionForEachMessage(t *testing.T) {
	const want = "## One\n\nSubject: One\n\nFrom here\nFrom there\non\n\n## Two\n\nSubject: Two\n\nBye"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(box))
	extracttest.Expect(t, readBox, wide, want)
	extracttest.Expect(t, readBox, []byte(strings.ReplaceAll(box, "\n", "\r")), want)
	label := extracttest.Expect(t, readBox, []byte(box), want)
	if at := label.SectionAt(strings.Index(want, "## Two")); at.Page != 2 || at.Name != "Two" {
		t.Errorf("section %+v", at)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(box))
	for _, sample := range samples {
		f.Add([]byte(sample.source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		extracttest.Survive(t, read, data)
		extracttest.Survive(t, readBox, data)
	})
}
