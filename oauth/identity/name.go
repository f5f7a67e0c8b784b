package identity

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"inseam/storage/model"
)

// CleanName checks what a person, a token or a passkey is to be called.
func CleanName(what, name string) (string, error) {
	name = norm.NFC.String(strings.TrimSpace(name))
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }
	if name == "" || len([]rune(name)) > maxNameLength || strings.ContainsFunc(name, hidden) {
		return "", model.Invalid.Errorf("a %s's name needs 1 to %d visible characters", what, maxNameLength)
	}
	return name, nil
}

// DisplayName makes a stranger's text short, and free of characters that hide
// or reorder what is shown beside it.
func DisplayName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) })
	runes := []rune(strings.Join(words, " "))
	return string(runes[:min(len(runes), maxNameLength)])
}

func fold(name string) string { return cases.Fold().String(norm.NFKC.String(strings.TrimSpace(name))) }
