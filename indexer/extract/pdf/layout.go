package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// What PDFium puts for a hyphen and the line end after it.
const (
	brokenWord    = 0xfffe
	brokenWordOld = 2
)

// layout repairs what PDFium makes of a page: it gives characters in the order
// in which they are drawn, and guesses at the spaces and line ends between them.
func (p *textPage) layout(chars []char) string {
	p.nameGlyphs(chars)
	chars = p.placeAccents(chars)
	var pieces []piece
	rightToLeft := isMostlyRightToLeft(chars)
	lines := p.lines(chars)
	measure := slices.ContainsFunc(chars, isShaped) || p.mayHaveColumns(lines)
	for _, line := range lines {
		line = p.closeUp(line)
		switch {
		case !measure:
			pieces = append(pieces, piece{text: spell(line)})
		case slices.ContainsFunc(line, isRightToLeft):
			pieces = append(pieces, p.bidiPieces(line, rightToLeft)...)
		case slices.ContainsFunc(line, isSyllabic):
			pieces = append(pieces, p.pieces(p.respace(line))...)
		default:
			pieces = append(pieces, p.pieces(line)...)
		}
	}
	var text strings.Builder
	text.Grow(len(chars))
	pieces = orderColumns(pieces, rightToLeft)
	for i, piece := range pieces {
		if piece.inLine {
			text.WriteByte(' ')
		} else if i > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(piece.text)
	}
	return text.String()
}

// lines divides a page, in place.
func (p *textPage) lines(chars []char) (lines [][]char) {
	start, shaped := 0, false
	for i, c := range chars {
		shaped = shaped || isShaped(c)
		switch {
		case c.r == brokenWord, c.r == brokenWordOld:
			chars[i].r = '-'
			lines, start, shaped = append(lines, chars[start:i+1]), i+1, false
		case c.r != '\n' || i == start || chars[i-1].r != '\r':
		case i-1 > start && i+1 < len(chars) && (shaped || isShaped(chars[i+1])) && p.continues(chars[start:i-1], chars[i+1]):
			chars[i-1].r, chars[i].r = ' ', ' '
		default:
			lines, start, shaped = append(lines, chars[start:i-1]), i+1, false
		}
	}
	return append(lines, chars[start:])
}

func isShaped(c char) bool { return isRightToLeft(c) || isSyllabic(c) }

// continues reports whether next, after a line end, is still on the line. In
// shaped scripts PDFium takes a raised mark or a step back for a new line.
func (p *textPage) continues(line []char, next char) bool {
	last := line[len(line)-1]
	for i := len(line) - 1; i > 0 && (unicode.IsMark(last.r) || last.r == ' '); i-- {
		last = line[i-1]
	}
	return math.Abs(p.origin(last)[1]-p.origin(next)[1]) < 0.6*float64(p.size(last))
}

func spell(chars []char) string {
	var text strings.Builder
	text.Grow(len(chars))
	for _, c := range chars {
		text.WriteRune(c.r)
	}
	return text.String()
}
