package pdf

import (
	"strings"
	"testing"
)

func TestWhatIsDrawnFromTheLeftIsReadInOrder(t *testing.T) {
	// Capitals stand for Hebrew letters, so that this file shows its bytes' order.
	hebrew := func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r - 'A' + 'א'
		}
		return r
	}
	for _, c := range []struct {
		drawn       string
		rightToLeft bool
		want        string
	}{
		{".FED CBA", true, "ABC DEF."},
		{"FED 1,250.50 CBA", true, "ABC 1,250.50 DEF"},
		{"FED 20 10 CBA", true, "ABC 10 20 DEF"},
		{".FED model 11 pro CBA", true, "ABC model 11 pro DEF."},
		{"(FED) CBA", true, "ABC (DEF)"},
		{"he said FED 5 CBA to me.", false, "he said ABC 5 DEF to me."},
	} {
		var clusters []cluster
		for _, r := range c.drawn {
			clusters = append(clusters, cluster{chars: []char{{r: hebrew(r)}}})
		}
		if got := readingOrder(clusters, c.rightToLeft); got != strings.Map(hebrew, c.want) {
			t.Errorf("%q reads as %+q", c.drawn, got)
		}
	}
}
