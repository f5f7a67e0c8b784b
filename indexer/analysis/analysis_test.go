package analysis

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestTextGivesItsTerms(t *testing.T) {
	for text, want := range map[string]string{
		"parseHTTPHeader":    "parsehttpheader parse http header",
		"IDs l10n sha256":    "ids l10n sha256 sha 256",
		"flush_write a.b":    "flush -ush_wri write a -a_b b",
		"C++ c# C":           "c c++ c c# c",
		"Zu\u0308rich Größe": "zurich grosse",
		"ΣΟΦΌΣ ёлка мой":     "σοφοσ елка мой",
		"天気だ":                "天 天気 気 気だ だ",
		"ﬁn\u00adal ＡＢ":      "final ab",
		"हिन्दी":             "हिन्दी",
	} {
		var terms []string
		for _, token := range Tokens([]byte(text)) {
			terms = append(terms, token.Term)
		}
		if got := strings.Join(terms, " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzTheFastPathsAgreeWithThePlainOnes(f *testing.F) {
	f.Add([]byte("The getUserID of ADR-0071, “é_ü”—C++ 東京x_y\xff a_very.longIdentifierOfManyBytes/z# "))
	f.Add(bytes.Repeat([]byte("sixteen_bytes_ok exactly16bytes00 "), 5))
	var many []byte
	for i := range 3000 {
		many = fmt.Appendf(many, "w%d_%d ", i, i%7)
	}
	f.Add(many)
	f.Fuzz(func(t *testing.T, text []byte) {
		plain, filtering := NewAnalyzer(), NewAnalyzer()
		filtering.FilterBigrams()
		cut := LastBreak(text[:len(text)/2])
		for _, piece := range [][]byte{text[:cut], text[cut:]} {
			plain.Add(Body, piece)
			filtering.Add(Body, piece)
		}
		filter := filtering.Finish().Passages[0].Bigrams
		got, want := map[string]int{}, map[string]int{}
		for _, p := range plain.Finish().Passages[0].Postings {
			if term := string(plain.Term(p.Term)); term != Opaque && !strings.HasPrefix(term, StemMark) {
				got[term] = p.Counts.In(Body)
			}
		}
		for _, token := range Tokens(text) {
			want[token.Term] = min(want[token.Term]+1, int(BodyOnly))
			if token.Kind == Bigram && !filter.MayHave(HashBigram(token.Term)) {
				t.Errorf("the filter lacks %q", token.Term)
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("the analyzer counts %v, want %v", got, want)
		}
		var canon Canon
		if roomy, tight := canon.Append(make([]byte, 0, 2*len(text)+32), text), canon.Append(nil, append(slices.Clone(text), " —"...)); !bytes.Equal(roomy, tight) {
			t.Errorf("the canonical form is %q or %q", roomy, tight)
		}
	})
}

func TestStopWordsTellTheLanguage(t *testing.T) {
	for text, want := range map[string]string{
		"the war and the men":                    "en",
		"der Hund und die Katze":                 "de",
		"el perro y los gatos de la casa":        "es",
		strings.Repeat("de ad be ef da af ", 90): "en",
	} {
		a := NewAnalyzer()
		a.Add(Body, []byte(text))
		if summary := a.Finish(); stemmers[summary.Language].code != want {
			t.Errorf("%.40q is %s, want %s", text, stemmers[summary.Language].code, want)
		}
	}
}

func TestDistanceCountsEdits(t *testing.T) {
	for other, want := range map[string]int{"zürich": 0, "zurich": 1, "zrüich": 1, "zürichs": 1, "züch": 2, "zug": 3, "": 3} {
		if got := Distance([]rune("zürich"), []rune(other), 2); got != want {
			t.Errorf("%q is at %d, want %d", other, got, want)
		}
	}
}

func BenchmarkAnalyzer(b *testing.B) {
	text := []byte(stopWordList)
	a := NewAnalyzer()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		a.Add(Body, text)
		a.Finish()
	}
}
