package pdf

import "strings"

// texLigatures gives the places of the ligatures in TeX's two font layouts.
// Fonts that do not name their characters yield those places as control codes.
var texLigatures = [32]string{
	0x0b: "ff", 0x0c: "fi", 0x0d: "fl", 0x0e: "ffi", 0x0f: "ffl",
	0x1b: "ff", 0x1c: "fi", 0x1d: "fl", 0x1e: "ffi", 0x1f: "ffl",
}

// spellLigatures restores them where they stand in a word.
func spellLigatures(page string) string {
	page = strings.ReplaceAll(page, "\rc ", "© ") // a circle from the symbol font, and its letter
	isLower := func(i int) bool { return i >= 0 && i < len(page) && page[i] >= 'a' && page[i] <= 'z' }
	var text strings.Builder
	text.Grow(len(page))
	for i, c := range []byte(page) {
		if c < ' ' && texLigatures[c] != "" && !strings.HasPrefix(page[i:], "\r\n") && (isLower(i-1) || isLower(i+1)) {
			text.WriteString(texLigatures[c])
		} else {
			text.WriteByte(c)
		}
	}
	return text.String()
}
