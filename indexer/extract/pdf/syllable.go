package pdf

import (
	"slices"
	"unicode"
)

// isSyllabic reports whether c is of the scripts of South and South-East Asia,
// which are drawn syllable by syllable.
func isSyllabic(c char) bool {
	return c.r >= 0x0900 && (c.r <= 0x109f || c.r >= 0x1780 && c.r <= 0x17ff)
}

// respace gives a line of such a script the spaces that its gaps show.
func (p *textPage) respace(line []char) (spaced []char) {
	size := p.size(line[slices.IndexFunc(line, isSyllabic)])
	if size == 0 {
		return line
	}
	var last cluster // with a width of its own
	space, parted := false, false
	for _, c := range p.clusters(line) {
		switch {
		case c.isSpace():
			space = space || last.chars != nil && c.centre() > last.centre() // a line's spaces may be drawn apart from it
			parted = true
			continue
		case last.chars == nil:
		case c.isMark():
			last.right, parted = max(last.right, c.pen), parted || c.parted
		case space, c.right < last.left-size, (parted || c.parted) && !unicode.IsMark(c.chars[0].r) && p.gap(last, c, size) > wordGap*size:
			spaced = append(spaced, char{' ', c.chars[0].index})
		}
		if spaced = append(spaced, c.chars...); !c.isMark() {
			last, space, parted = c, false, false
		}
	}
	return spaced
}
