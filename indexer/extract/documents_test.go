//go:build integration

package extract

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/schema"
)

// undetectable is Shift JIS, but too short for the detector to tell, which its
// label has to say.
const undetectable = "test_mskanji.csv"

func publicFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(os.Getenv("INSEAM_TESTDATA"), "documents", name))
	if err != nil {
		t.Fatalf("set INSEAM_TESTDATA to the folder that holds documents/: %v", err)
	}
	return data
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

func TestPublicDocumentsUnderAnyName(t *testing.T) {
	p := newPool(t, Config{})
	for _, row := range strings.Split(strings.TrimRight(string(publicFile(t, "expected.tsv")), "\n"), "\n")[1:] {
		fields := strings.Split(row, "\t")
		name, outcome, phrase := fields[0], fields[1], fields[2]
		if name == undetectable {
			phrase = "30"
		}
		data := publicFile(t, name)
		for _, name := range []string{name, strings.ToUpper(name), "unnamed", "wrong.pdf"} {
			got := extractFile(t, p, name, data)
			if outcome == "text" && !strings.Contains(letters(string(got.Text)), letters(phrase)) {
				t.Errorf("%s as %s lacks %q (%s)", fields[0], name, phrase, got.Label.Reason)
			}
			if unsure := got.Label.Fields.Get(schema.Encoding) != ""; fields[0] == undetectable && !unsure {
				t.Errorf("%s as %s is misread with no sign", fields[0], name)
			}
			if outcome != "text" && !strings.HasPrefix(got.Label.Reason, outcome) {
				t.Errorf("%s as %s is %q, want %s", fields[0], name, got.Label.Reason, outcome)
			}
		}
	}
}

func TestPublicDocumentsKeepNumbersAndRepeatNothing(t *testing.T) {
	p := newPool(t, Config{})
	for name, once := range map[string]string{
		"2023-half-year-analyses-by-segment.xlsx": "| Total | 46,293 | 7,904 | 7,351 | (553) | (110) | (262) | (1,722) |",
		"testEXCEL.xls":          "| 15 | 225 |",
		"testWORD.doc":           "\n## Heading Level 2\n",
		"testWORD_text_box.docx": "inside of a text box in the body",
		"testWORD_various.docx":  "[^1]: This is a footnote.",
		"testRTFVarious.rtf":     "Here is a text box",
		"copy-protected.pdf":     "several practical difficulties",
		"multi-column-2p.pdf":    "Barlas Oğuz",
	} {
		if n := bytes.Count(extractFile(t, p, name, publicFile(t, name)).Text, []byte(once)); n != 1 {
			t.Errorf("%s has %q %d times", name, once, n)
		}
	}
}

func TestApplesAndOutlooksFilesUnderAnyName(t *testing.T) {
	p := newPool(t, Config{})
	for name, parts := range map[string][]string{
		"testKeynote2013.key":  {"## Slide 1\n\n### A sample presentation\n", "Notes: A nice note", "| 7 | Cell eight |"},
		"testPages2013.pages":  {"Some plain text to parse.\n\n| Column one |", "A text box with text."},
		"testMSG.msg":          {"From: Jukka Zitting <jukka.zitting@gmail.com>\n", "modular and extensible"},
		"test-outlook2003.msg": {"To: New Outlook User\nDate: Sun, 28 Mar 2010", "new capabilities designed"},
		"testMSG_att_msg.msg":  {"## Attached message\n\nSubject: Test Attachment", "Sent: Friday, 18 June 2010"},
	} {
		data := publicFile(t, "../more-documents/"+name)
		for _, as := range []string{name, "unnamed", "wrong.doc"} {
			got := extractFile(t, p, as, data)
			for _, part := range parts {
				if n := bytes.Count(got.Text, []byte(part)); n != 1 {
					t.Errorf("%s as %s has %q %d times (%s)", name, as, part, n, got.Label.Reason)
				}
			}
		}
	}
}

func TestOCRReadsAScan(t *testing.T) {
	p, scan := newPool(t, Config{}), publicFile(t, "loremipsum-flat.pdf")
	first := extract(t, p, Detect("scan.pdf", scan, Options{OCR: true}), scan)
	if first.Then == nil {
		t.Fatalf("got %+v", first)
	}
	got := extract(t, p, *first.Then, scan)
	if at := bytes.Index(got.Text, []byte("ipsum dolor sit amet")); at < 0 || got.Label.SectionAt(at).Page != 1 || got.Then != nil {
		t.Errorf("got %.200q, %+v", got.Text, got.Label)
	}
}

func TestOCRReadsAPictureAndNothingElse(t *testing.T) {
	draw := exec.Command("pdftoppm", "-png", "-r", "200")
	draw.Stdin = bytes.NewReader(extracttest.PDF("", "BT /F 18 Tf 20 100 Td (Receipt for 42 lamps) Tj ET"))
	picture, err := draw.Output()
	if err != nil {
		t.Fatal(err)
	}
	p, f := newPool(t, Config{}), Detect("photo", picture, Options{OCR: true})
	if got := extract(t, p, f, picture); string(got.Text) != "Receipt for 42 lamps\n" {
		t.Errorf("got %q, %+v", got.Text, got.Label)
	}
	path := filepath.Join(t.TempDir(), "private.png")
	if err := os.WriteFile(path, picture, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := extract(t, p, f, []byte(path+"\n")); !strings.HasPrefix(got.Label.Reason, "failed") {
		t.Errorf("a path that claims to be a picture gave %q, %+v", got.Text, got.Label)
	}
}

func TestPublicDocumentsHaveFields(t *testing.T) {
	p := newPool(t, Config{})
	for _, c := range []struct{ name, field, want string }{
		{"testPDFVarious.pdf", schema.Author, "Michael McCandless"},
		{"testWORD_various.docx", schema.Author, "Michael McCandless"},
		{"testRTFVarious.rtf", schema.Author, "Michael McCandless"},
		{"testEXCEL.xls", schema.Author, "Keith Bennett"},
		{"winter-sports.epub", schema.Author, "E. F. Benson"},
		{"example-steelJIS-datasheet-utf-16.html", schema.Author, "SteelJIS(.com)"},
		{"fake-email-attachment.eml", schema.Has, schema.Attachment},
		{"../more-documents/testMSG.msg", schema.From, "Jukka Zitting <jukka.zitting@gmail.com>"},
		{"../more-documents/testMSG_att_msg.msg", schema.Has, schema.Attachment},
		{"../more-documents/test-outlook2003.msg", schema.Date, "2010-03-28T"},
	} {
		if fields := extractFile(t, p, c.name, publicFile(t, c.name)).Label.Fields; !strings.HasPrefix(fields.Get(c.field), c.want) {
			t.Errorf("%s has the fields %q", c.name, fields)
		}
	}
}
