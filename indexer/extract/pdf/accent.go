package pdf

import (
	"slices"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// combining gives the mark for each accent that TeX draws as a character of its own.
var combining = map[rune]rune{
	'`': 0x300, '´': 0x301, 'ˆ': 0x302, '^': 0x302, '˜': 0x303, '~': 0x303, '¯': 0x304, 'ˉ': 0x304, '˘': 0x306,
	'˙': 0x307, '¨': 0x308, '˚': 0x30a, '˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327, '˛': 0x328,
}

// placeAccents joins each such accent with the letter that it is drawn on.
func (p *textPage) placeAccents(chars []char) []char {
	const dropped = -1
	for i, c := range chars {
		if c.r < '^' || c.r >= 'a' && c.r <= 'z' || combining[c.r] == 0 {
			continue
		}
		before, after := p.neighbour(chars, i, -1), p.neighbour(chars, i, +1)
		base := p.letterUnder(chars, i, before, after)
		if base < 0 {
			continue
		}
		letter := chars[base].r
		if letter == 'ı' { // it lost its dot to make room
			letter = 'i'
		}
		composed := []rune(norm.NFC.String(string([]rune{letter, combining[c.r]})))
		if len(composed) > 1 { // a symbol of mathematics
			continue
		}
		chars[base].r = composed[0]
		// A raised accent draws guessed spaces around it, which stay only at a true gap.
		from, to := before+1, i
		switch {
		case before >= 0 && after < len(chars) && p.touch(chars[before], chars[after]):
			to = after - 1
		case base == after:
			from, to = i, after-1
		}
		for j := from; j <= to; j++ {
			chars[j].r = dropped
		}
	}
	return slices.DeleteFunc(chars, func(c char) bool { return c.r == dropped })
}

// letterUnder returns the place of the letter that has the accent at i, or -1.
// One that is drawn higher, as a capital's is, PDFium gives after the rest of its line.
func (p *textPage) letterUnder(chars []char, i, before, after int) int {
	const longestLine = 150
	switch {
	case p.isUnder(chars, after, chars[i]):
		return after
	case p.isUnder(chars, before, chars[i]):
		return before
	case before >= 0 && before < i-1 && p.box(chars[i]).right < p.box(chars[before]).left:
		for j := before - 1; j >= max(before-longestLine, 0); j-- {
			if p.isUnder(chars, j, chars[i]) {
				return j
			}
		}
	}
	return -1
}

// neighbour returns the place of the next drawn character in a direction, which
// may be outside chars.
func (p *textPage) neighbour(chars []char, i, step int) int {
	for i += step; i >= 0 && i < len(chars) && (chars[i].r < 0 || p.guessed(chars[i])); {
		i += step
	}
	return i
}

func (p *textPage) isUnder(chars []char, i int, accent char) bool {
	if i < 0 || i >= len(chars) || !unicode.IsLetter(chars[i].r) || combining[chars[i].r] != 0 {
		return false
	}
	a, letter := p.box(accent), p.box(chars[i])
	return a.level(letter) && a.bottom > letter.bottom-letter.height()/2 && a.bottom < letter.top-letter.height()/3 &&
		a.centre() > letter.left && a.centre() < letter.right && p.size(accent) > 0
}

func (p *textPage) touch(first, second char) bool {
	a, b := p.box(first), p.box(second)
	return a.level(b) && b.centre() > a.centre() && b.left-a.right < 0.15*p.size(first)
}
