package pdf

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

// readingOrder undoes the Unicode bidirectional algorithm for clusters that are
// given from the left.
func readingOrder(clusters []cluster, rightToLeft bool) string {
	levels := levelsOf(clusters, rightToLeft)
	for level := 2; level > 0; level-- {
		for start := 0; start < len(clusters); start++ {
			end := start
			for end < len(clusters) && levels[end] >= level {
				end++
			}
			slices.Reverse(clusters[start:end])
			start = end
		}
	}
	var text []rune
	for _, c := range clusters {
		text = append(text, []rune(spell(c.chars))...)
	}
	return string(faceBrackets(text))
}

// levelsOf gives 1 to the clusters that read from the right, 2 to those that read
// from the left among them, and 0 to the rest.
func levelsOf(clusters []cluster, rightToLeft bool) []int {
	classes := make([]bidi.Class, len(clusters)+2) // with the line's own direction at both ends
	for i, c := range clusters {
		properties, _ := bidi.LookupRune(c.chars[0].r)
		switch classes[i+1] = properties.Class(); classes[i+1] {
		case bidi.AL:
			classes[i+1] = bidi.R
		case bidi.AN:
			classes[i+1] = bidi.EN
		}
	}
	base, latin := 0, 0
	if rightToLeft {
		base, latin, classes[0], classes[len(classes)-1] = 1, 2, bidi.R, bidi.R
	}
	levels := make([]int, len(clusters))
	var end int
	for start := 1; start <= len(clusters); start = end + 1 {
		for end = start; classes[end] != bidi.L && classes[end] != bidi.R; {
			end++
		}
		// Numbers and neutrals lie between two letters, here at start-1 and end.
		afterLatin := classes[start-1] == bidi.L && (rightToLeft || classes[end] == bidi.L)
		lastDigit := start - 1
		for i := start; i < end; i++ {
			if classes[i] == bidi.EN {
				lastDigit = i
			}
		}
		for i := start; i < end; i++ {
			switch between := classes[start-1] == classes[end]; {
			case afterLatin && (between || i <= lastDigit):
				levels[i-1] = latin
			case inNumber(classes, i):
				levels[i-1] = 2
			case between:
				levels[i-1] = 1
			default:
				levels[i-1] = base
			}
		}
		if end <= len(clusters) {
			if levels[end-1] = 1; classes[end] == bidi.L {
				levels[end-1] = latin
			}
		}
	}
	return levels
}

func inNumber(classes []bidi.Class, i int) bool {
	before, after := classes[i-1] == bidi.EN, classes[i+1] == bidi.EN
	switch classes[i] {
	case bidi.CS, bidi.ES:
		return before && after
	case bidi.ET:
		return before || after
	}
	return classes[i] == bidi.EN
}

// faceBrackets turns each bracket towards the word that it touches. Whether it
// has been mirrored already depends on the program that made the file.
func faceBrackets(text []rune) []rune {
	const opening, closing = "([{", ")]}"
	isWord := func(i int) bool {
		return i >= 0 && i < len(text) && unicode.In(text[i], unicode.Letter, unicode.Digit, unicode.Mark)
	}
	for i, r := range text {
		switch kind := max(strings.IndexRune(opening, r), strings.IndexRune(closing, r)); {
		case kind < 0:
		case isWord(i+1) && (i == 0 || text[i-1] == ' '):
			text[i] = rune(opening[kind])
		case isWord(i-1) && !isWord(i+1) && (i+1 == len(text) || !strings.ContainsRune(closing, text[i+1])):
			text[i] = rune(closing[kind])
		}
	}
	return text
}
