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
		"Zu\u0308rich Größe": "zurich zuerich grosse groesse",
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
			plain.addRuns(piece)
			filtering.addRuns(piece)
		}
		filter := filtering.Finish().Passages[0].Bigrams
		got, want := map[string]int{}, map[string]int{}
		for _, p := range plain.Finish().Passages[0].Postings {
			if term := string(plain.Term(p.Term)); term != Opaque && !strings.ContainsAny(term[:1], StemMark+CompoundMark) {
				got[term] = p.Counts.In(Body)
			}
		}
		for _, token := range Tokens(text) {
			if token.Kind == Fused {
				continue
			}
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

func FuzzDecodedTextLeadsBackToItsSource(f *testing.F) {
	f.Add([]byte("K\\u00f6ln\\n\x1b[1mre-\n do 1,200.5 DE00 4711 0815 2342 99\n\n1\n00:01,0 --> 00:02,0\n<i>x;base64," + strings.Repeat("aB3", 30)))
	f.Fuzz(func(t *testing.T, text []byte) {
		NewAnalyzer().Add(Body, text)
		var d Decoder
		for _, decode := range []func([]byte) ([]byte, bool){d.Decode, d.DecodeOtherwise} {
			decoded, _ := decode(text)
			for _, token := range Tokens(decoded) {
				if from, to := d.Source(token.Start, token.End); from < 0 || from > to || to > len(text) {
					t.Errorf("%q comes from %d to %d of %d bytes", token.Term, from, to, len(text))
				}
			}
		}
	})
}

func TestASharedStartCountsAsIfItWereAddedAgain(t *testing.T) {
	a := NewAnalyzer()
	a.FilterBigrams()
	a.Add(Path, []byte("notes/of_the/tax-returns.md"))
	a.Add(Title, []byte("The returns of 2,025"))
	names := a.Share()
	a.Add(Body, []byte("tax is_due"))
	a.EndPassage()
	a.StartWith(names)
	a.Add(Body, []byte("tax is_due"))
	passages := a.Finish().Passages
	for _, p := range passages {
		slices.SortFunc(p.Postings, func(a, b Posting) int { return int(a.Term) - int(b.Term) })
	}
	first, second := passages[0], passages[1]
	if !slices.Equal(first.Postings, second.Postings) || first.Lengths != second.Lengths || !bytes.Equal(first.Bigrams, second.Bigrams) {
		t.Errorf("the first passage is %v, and the second %v", first, second)
	}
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
