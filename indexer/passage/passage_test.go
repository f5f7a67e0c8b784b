package passage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"inseam/indexer/outline"
	"inseam/storage/blob"
)

func FuzzPassagesCoverTheTextAndKeepItsOutline(f *testing.F) {
	for _, seed := range []string{"", "x", "天気", "# A\n\nOne. Two.\n\n## B\n\n| a | b |\n|---|---|\n| 1 | 2 |\n", "Title\r=====\r\r> said\r", "a . . 1\n"} {
		f.Add(seed, uint16(900))
	}
	f.Fuzz(func(t *testing.T, piece string, times uint16) {
		text := []byte(strings.Repeat(strings.ToValidUTF8(piece, ""), min(int(times), 1<<16/(len(piece)+1))))
		for _, mime := range []string{"text/markdown", "text/x-rst", "message/rfc822", "text/csv", "application/json"} {
			o := outline.Of(mime, text, blob.Label{})
			passages := Cut(text, o)
			layout, end := NewLayout(passages, o), 0
			for n, p := range passages {
				if p.Start != end || p.End == p.Start && len(text) > 0 || p.End-p.Start > codeSize.Max+utf8.UTFMax || !utf8.Valid(text[p.Start:p.End]) {
					t.Fatalf("%s: passage %v follows %d", mime, p, end)
				}
				if layout.Passage(n) != p || layout.At(p.Start) != n {
					t.Fatalf("%s: the layout has %v for %v", mime, layout.Passage(n), p)
				}
				if got := strings.Join(layout.Headings(p.Start, mime, text[p.Start:p.End], p.Start), outline.Separator); got != o.Path(o.At(p.Start)) {
					t.Fatalf("%s: %v is in %q, want %q", mime, p, got, o.Path(o.At(p.Start)))
				}
				end = p.End
			}
			if end != len(text) || layout.Count() != len(passages) {
				t.Fatalf("%s: %d passages end at %d of %d", mime, layout.Count(), end, len(text))
			}
		}
	})
}

func cutTexts(text string) (texts []string) {
	for _, p := range Cut([]byte(text), outline.Of("text/markdown", []byte(text), blob.Label{})) {
		texts = append(texts, text[p.Start:p.End])
	}
	return texts
}

func TestSectionsStartPassagesUnlessTheyAreShort(t *testing.T) {
	long := strings.Repeat("Some words. ", 60) + "\n"
	want := []string{"# A\n## B\n" + long, "## C\n" + long, "## D\nshort\n## E\n" + long}
	if got := cutTexts(strings.Join(want, "")); !slices.Equal(got, want) {
		t.Errorf("got %.20q", got)
	}
}

func TestAnEditChangesFewPassages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for range 1000 {
		fmt.Fprintf(&text, "%d %s\n\n", random.Int(), strings.Repeat("word ", random.IntN(80)))
	}
	before, after := cutTexts(text.String()), cutTexts(strings.Repeat("A new start. ", 50)+text.String())
	if changed := slices.DeleteFunc(after, func(p string) bool { return slices.Contains(before, p) }); len(changed) > len(before)/10 {
		t.Errorf("%d of %d passages changed", len(changed), len(before))
	}
}
