package pdf

import "testing"

func TestTheDocumentTellsWhoseAHyphenIs(t *testing.T) {
	const hyphenated = " A deci-\nsion is a decision."
	for _, c := range []struct{ page, elsewhere, want string }{
		{"deci-\nsion", "one Decision", "decision"},
		{"DECI-\nSION", hyphenated, "DECISION"},
		{"exam-\nple", hyphenated, "example"},
		{"Stra\u00ad\nße", "", "Straße"},
		{"well‐\nknown", "a well-known" + hyphenated, "well-known"},
		{"anti-\nSemitic, 1990-\n1995", hyphenated, "anti-Semitic, 1990-1995"},
		{"wood-\nburning", "", "wood-\nburning"},
		{"wood-\nburning", "dry wood" + hyphenated, "wood-\nburning"},
		{"a dash -\nstays", hyphenated, "a dash -\nstays"},
		{"a-\nb-\nc", "", "a-\nb-\nc"},
	} {
		if got := learnSpellings([]string{c.page, c.elsewhere}, false).mend(c.page); got != c.want {
			t.Errorf("%q beside %q gives %q", c.page, c.elsewhere, got)
		}
	}
}
