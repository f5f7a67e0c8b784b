package analysis

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
)

func TestAPhraseAsksForItsLongestShingles(t *testing.T) {
	for phrase, want := range map[string][]string{
		"blue whale": nil, "the whale": nil, "one of the whales": {"%of%the"},
		"if it is not blue and the": {"%if%it%is", "%it%is%not", "%and%the"},
	} {
		if got := Shingles([]byte(phrase)); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", phrase, got, want)
		}
	}
}

func FuzzATextHasTheShinglesAndPairsOfEachOfItsPhrases(f *testing.F) {
	f.Add([]byte("If THIS is—not “thé” one of\n\nthe 東京 of the ｏｆ it, between themselves or\u00ad a"), 31)
	f.Add([]byte(`it is\nnot of th\u0065 one that`+"\x1b[1m is be-\nfore it or \n a"), 52)
	f.Add([]byte("STATIC int Structures_of Überlängen 12 x1 größer; Straße ÉCOLE école книга Книги abcdefgh abcdefghi end"), 20)
	f.Fuzz(func(t *testing.T, text []byte, cut int) {
		cut = bytes.LastIndexByte(text[:min(max(cut, 0), len(text))], ' ') + 1
		a, filtering, has := NewAnalyzer(), NewAnalyzer(), map[string]bool{}
		filtering.FilterBigrams()
		var readings [3][]byte
		for _, piece := range [][]byte{text[:cut], text[cut:]} {
			a.Add(Title, []byte("whale"))
			a.Add(Body, piece)
			a.EndPassage()
			filtering.Add(Body, piece)
			decoded, _ := new(Decoder).Decode(piece)
			otherwise := decoded
			if hasSecondReading(decoded) {
				otherwise, _ = new(Decoder).DecodeOtherwise(piece)
			}
			for i, reading := range [][]byte{piece, decoded, otherwise} {
				readings[i] = new(Canon).Append(readings[i], reading)
			}
		}
		document, filter := a.Finish(), filtering.Finish().Pairs
		for _, passage := range document.Passages {
			for _, p := range passage.Postings {
				has[string(a.Term(p.Term))] = true
			}
		}
		for _, reading := range readings {
			for _, pair := range Pairs(reading) {
				if !document.Pairs.MayHave(HashPair(pair)) {
					t.Errorf("%q lacks the pair %q", text, pair)
				}
			}
			words := bytes.Fields(reading)
			for i := range words {
				for end := i; end <= min(i+4, len(words)); end++ {
					for _, term := range Shingles(bytes.Join(words[i:end], []byte{' '})) {
						if !has[term] || !filter.MayHave(HashShingle(term)...) {
							t.Errorf("%q lacks %s", text, term)
						}
					}
				}
			}
		}
	})
}

func TestAPairFilterRefusesMostOtherPairs(t *testing.T) {
	a, passed := NewAnalyzer(), 0
	for i := range 1000 {
		a.Add(Body, fmt.Appendf(nil, "w%d x%d ", i%500, i%500))
	}
	filter := a.Finish().Pairs
	for i := range 1000 {
		passed += one(filter.MayHave(HashPair(fmt.Sprintf("w%d x%d", i, i+1))))
	}
	if passed > 200 || len(filter) > 1000*bitsPerPair/8+1 {
		t.Errorf("%d of 1000 passed a filter of %d bytes", passed, len(filter))
	}
}
