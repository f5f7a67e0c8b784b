package pdf

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// gutter is the least gap between two columns, in font sizes.
	gutter = 1.0
	// A column has at least minRows lines of about minWidth bytes or more.
	minRows  = 3
	minWidth = 18
)

// piece is a stretch of a line that has no gap as wide as a gutter.
type piece struct {
	box
	text   string
	inLine bool // it goes on with the line of the piece before
}

// pieces divides a line that reads from the left.
func (p *textPage) pieces(line []char) (pieces []piece) {
	for len(line) > 0 && line[0].r == ' ' {
		line = line[1:]
	}
	for len(line) > 0 && line[len(line)-1].r == ' ' {
		line = line[:len(line)-1]
	}
	if len(line) == 0 {
		return []piece{{}}
	}
	start, first := 0, p.box(line[0])
	for i := minWidth / 2; i < len(line)-minWidth/2; i++ {
		if line[i].r != ' ' || line[i-1].r == ' ' {
			continue
		}
		next := i + 1
		for line[next].r == ' ' {
			next++
		}
		if a, b := p.box(line[i-1]), p.box(line[next]); max(b.left-a.right, a.left-b.right) > gutter*0.85*max(a.height(), b.height()) {
			pieces = append(pieces, piece{first.union(a), spell(line[start:i]), start > 0})
			start, first = next, b
		}
	}
	return append(pieces, piece{first.union(p.box(line[len(line)-1])), spell(line[start:]), start > 0})
}

// mayHaveColumns measures only as many lines as any columns must have one of.
func (p *textPage) mayHaveColumns(lines [][]char) bool {
	for i := 1; i+1 < len(lines); i += minRows {
		if len(lines[i]) < minWidth/2 || len(lines[i+1]) == 0 {
			continue
		}
		pieces, next := p.pieces(lines[i]), p.box(lines[i+1][0])
		if len(pieces) > 1 && isWords(pieces[0].text) || next.left > pieces[0].right || next.left < pieces[0].left-5*next.height() {
			return true
		}
	}
	return false
}

// orderColumns puts columns of prose that were drawn row by row one after the
// other. The rows of a table stay whole.
func orderColumns(pieces []piece, rightToLeft bool) []piece {
	for start := 0; start+1 < len(pieces); start++ {
		a, b := pieces[start].facing(rightToLeft), pieces[start+1].facing(rightToLeft)
		if a.right >= b.left || max(a.bottom-b.top, b.bottom-a.top) > a.height() || len(a.text) < minWidth/2 {
			continue
		}
		first, rest := divide(pieces[start:], b.left, rightToLeft)
		if !isProse(first) || !isProse(firstColumn(rest, rightToLeft)) {
			continue
		}
		ordered := slices.Concat(first, rest)
		for i := range ordered {
			ordered[i].inLine = ordered[i].inLine && i > 0 && i != len(first) && ordered[i].level(ordered[i-1].box) &&
				ordered[i].facing(rightToLeft).left > ordered[i-1].facing(rightToLeft).right
		}
		copy(pieces[start:], ordered)
		start += len(first) - 1
	}
	return pieces
}

// facing returns a piece as if its page read from the left.
func (p piece) facing(rightToLeft bool) piece {
	if rightToLeft {
		p.left, p.right = -p.right, -p.left
	}
	return p
}

// divide sorts pieces to the two sides of a gutter that ends at about edge, for
// as long as they leave it clear and go down the page.
func divide(pieces []piece, edge float32, rightToLeft bool) (first, rest []piece) {
	end := pieces[0].facing(rightToLeft).right
	for i, original := range pieces {
		p := original.facing(rightToLeft)
		if i > 0 && (p.bottom > pieces[i-1].top+p.height() || pieces[i-1].bottom-p.top > 3*p.height()) {
			break
		}
		switch margin := p.height() / 2; {
		case p.right+margin < edge:
			first, end = append(first, original), max(end, p.right)
		case p.left-margin > end:
			rest, edge = append(rest, original), min(edge, p.left)
		default:
			return first, rest
		}
	}
	return first, rest
}

// firstColumn returns the pieces that start before any of them has ended.
func firstColumn(pieces []piece, rightToLeft bool) []piece {
	if len(pieces) == 0 {
		return nil
	}
	end := pieces[0].facing(rightToLeft).right
	return slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool { return p.facing(rightToLeft).left >= end })
}

// isProse reports whether lines read as running text, not as the cells of a
// table: most fill their column, and go on from the line before.
func isProse(lines []piece) bool {
	if len(lines) < minRows {
		return false
	}
	bounds := lines[0].box
	for _, line := range lines {
		bounds = bounds.union(line.box)
	}
	full, flowing := 0, 0
	for i, line := range lines {
		if line.right-line.left > 0.7*(bounds.right-bounds.left) && isWords(line.text) {
			full++
		}
		if r, _ := utf8.DecodeRuneInString(line.text); i > 0 && unicode.IsLetter(r) && !unicode.IsUpper(r) {
			flowing++
		}
	}
	return 3*full >= 2*len(lines) && 5*flowing >= 2*(len(lines)-1)
}

// isWords reports whether text is several words, with few digits and signs.
func isWords(text string) bool {
	letters, all, unspaced := 0, 0, false
	for _, r := range text {
		if all++; unicode.IsLetter(r) || unicode.IsMark(r) || r == ' ' {
			letters++
		}
		unspaced = unspaced || r >= 0x0e00
	}
	return len(text) >= minWidth && 10*letters >= 8*all && (unspaced || strings.Count(text, " ") >= 2)
}
