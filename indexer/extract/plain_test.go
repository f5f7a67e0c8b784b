package extract

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func plain(name string, data []byte) Result { return readPlain(Detect(name, data, Options{}), data) }

func checkSaved(t *testing.T, codec encoding.Encoding, text string) {
	t.Helper()
	data, err := codec.NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if got := string(plain("a.txt", data).Text); got != text {
		t.Errorf("%v: read …%q", codec, got[max(len(got)-80, 0):])
	}
	decoded, enc, err := Decode(data)
	if err != nil {
		t.Fatalf("%v: %v", codec, err)
	}
	want, _ := codec.NewEncoder().Bytes([]byte(text + text))
	if saved, err := enc.Encode(bytes.Repeat(decoded, 2)); err != nil || !bytes.Equal(saved, want) {
		t.Errorf("%v: an edit was saved otherwise, as %s: %v", codec, enc, err)
	}
}

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	for _, codec := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			checkSaved(t, codec, "café")
			checkSaved(t, codec, strings.Repeat("id;17;plain"+end, 10000)+"Crème brûlée – 5 €, señor"+end)
		}
	}
}

func TestOtherLegacyEncodings(t *testing.T) {
	checkSaved(t, charmap.Windows1251, "Привет, это пример текста на русском языке.")
	checkSaved(t, charmap.Windows1250, "Ulica Łódzka jest piękna, a mieszkańcy są bardzo mili i często się śmieją.")
	checkSaved(t, japanese.ShiftJIS, "これは日本語のテキストの例です。東京は大きい。")
	checkSaved(t, simplifiedchinese.GBK, "这是一个中文文本的例子，我们用它来测试编码的检测。")
}

func TestEncodeRefusesToLoseAnything(t *testing.T) {
	_, enc, _ := Decode([]byte("caf\xe9"))
	if _, err := enc.Encode([]byte("café 東")); err == nil || !strings.Contains(err.Error(), "東") {
		t.Errorf("a character that the encoding lacks gave %v", err)
	}
	text, enc, _ := Decode([]byte(strings.Repeat("Die Größe der Bäume. ", 20) + "\xff."))
	if !bytes.HasPrefix(text, []byte("Die Größe")) {
		t.Errorf("one broken byte spoilt the text: %.20q", text)
	}
	if _, err := enc.Encode(text); err == nil {
		t.Error("the broken byte would have been rewritten")
	}
}

func TestUTF8IsNotCopied(t *testing.T) {
	data := []byte("naïve\r\n")
	if text := plain("a.txt", data).Text; &text[0] != &data[0] || len(text) != len(data) {
		t.Errorf("got %q", text)
	}
}

func TestMarkdownTitle(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff# Learning C#\r\ntext":              "Learning C#",
		"---\ntitle: \"A: b\"\n---\n# Heading":     "A: b",
		"--- \ntitle: Spaced \n--- \n":             "Spaced",
		"+++\ntitle = 'Toml'\n+++\n":               "Toml",
		"---\n# remark\ntags: x\n---\n# One #":     "One",
		"\nUnderlined\n====":                       "Underlined",
		"<!-- a\n# b -->\n[![CI](c)](d)\n\n# Tool": "Tool",
		"## Steps\n\n# Later":                      "",
		"Lost files come back.\n\n# Steps":         "",
		"Second level\n---":                        "",
		"```sh\n# comment\n```":                    "",
		"#tag and text\n\n---\n":                   "",
	} {
		if got := plain("a.md", []byte(text)).Label.Title; got != want {
			t.Errorf("%q has title %q, want %q", text, got, want)
		}
	}
}

func TestTitlesOfOtherMarkups(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.rst", "Größe\n=====\n\nLater\n-----\n", "Größe"},
		{"a.RST", ".. SPDX-License-Identifier: MIT\n\n.. _label:\n\n=========\n  Inset\n=========\n", "Inset"},
		{"a.rst", ".. _label:\nA short rule\n~~~~", "A short rule"},
		{"a.rst", "Go\n##\n", "Go"},
		{"a.rst", "Code::\n\n   Quoted\n   ======\n\nExample\n::\n\n----\n\nTwo lines\nof prose\n--------\n", ""},
		{"a.rst", "=== ===\nOne Two\n=== ===\n", ""},
		{"a.adoc", "// remark\n= The guide\n\n== Part\n", "The guide"},
		{"a.org", "#+TITLE: Plans\n* Monday\n", "Plans"},
		{"a.txt", "Plain\n=====\n", ""},
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(c.text, "\n", end)
			if got := plain(c.name, []byte(text)); got.Label.Title != c.want || string(got.Text) != text {
				t.Errorf("%q has title %q, want %q", text, got.Label.Title, c.want)
			}
		}
	}
}

func TestADoubtfulEncodingIsAlwaysGuessedAlike(t *testing.T) {
	// The detector gives several encodings the same score here.
	data, _ := charmap.Windows1251.NewEncoder().Bytes([]byte("конца недели"))
	_, first, _ := Decode(data)
	for range 500 {
		if _, enc, _ := Decode(data); enc.String() != first.String() {
			t.Fatalf("the same bytes were read as %s and as %s", first, enc)
		}
	}
}
