package pdf

import (
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
)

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

// nameGlyphs deals with the glyphs that PDFium has no character for, and gives as it
// does a hyphen that ends a line. Within a word, a wide one is the ligature ffi, whose
// entry in the PDFs of macOS it cannot read.
func (p *textPage) nameGlyphs(chars []char) {
	const wide, texFFI = 0.7, 0x0e
	for i, c := range chars {
		if c.r != brokenWord || ask(p, p.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: p.handle, Index: c.index}).Unicode != 0 {
			continue
		}
		chars[i].r = unicode.ReplacementChar
		if b := p.box(c); i > 0 && chars[i-1].r < unicode.MaxASCII && unicode.IsLetter(chars[i-1].r) && b.right-b.left > wide*p.size(c) {
			chars[i].r = texFFI
		}
	}
}
