package model

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// slugLength leaves room in a name for a suffix that settles a clash.
const slugLength = MaxName - 15

// Slug makes a valid name from a title: "My Notes" becomes "my-notes". Where
// nothing of the title is left, it returns fallback.
func Slug(title, fallback string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(title))
	slug := strings.Join(strings.FieldsFunc(plain, func(r rune) bool { return r == '-' || !nameRune(r) }), "-")
	if slug == "" {
		return fallback
	}
	return strings.TrimRight(slug[:min(len(slug), slugLength)], "-")
}
