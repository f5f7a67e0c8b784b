package pdf

import (
	"math"
	"unicode"
)

// wordGap is the least blank width between two words, in font sizes.
const wordGap = 0.17

// cluster is the characters that are drawn as one: a letter, a ligature or a
// syllable.
type cluster struct {
	chars []char
	box
	pen, baseline float32 // where it was started
	parted        bool    // PDFium guessed a space before it
}

func (c cluster) isSpace() bool { return c.chars[0].r == ' ' }

// isMark reports whether c is drawn above or below another.
func (c cluster) isMark() bool { return unicode.Is(unicode.Mn, c.chars[0].r) }

// clusters groups a line, without the spaces that PDFium guessed: in the scripts
// that need this, it guesses many inside words.
func (p *textPage) clusters(line []char) (clusters []cluster) {
	for start, end, parted := 0, 0, false; start < len(line); start = end {
		if p.guessed(line[start]) {
			end, parted = start+1, true
			continue
		}
		origin := p.origin(line[start])
		c := cluster{box: p.box(line[start]), pen: float32(origin[0]), baseline: float32(origin[1]), parted: parted}
		for end++; end < len(line) && p.origin(line[end]) == origin && line[end].r != ' ' && line[start].r != ' '; end++ {
			next := p.box(line[end])
			if unicode.Is(unicode.Mn, line[start].r) && !unicode.IsMark(line[end].r) && (next.top != c.top || next.bottom != c.bottom) {
				break // a mark has no width, so the next letter starts where it does
			}
			c.box = c.union(next)
		}
		c.chars = line[start:end:end]
		if repeats(c, clusters[max(len(clusters)-3, 0):]) {
			continue
		}
		if !c.isMark() {
			c.left = min(c.left, c.pen)
		}
		clusters, parted = append(clusters, c), false
	}
	return clusters
}

// rows divides clusters where their baseline changes, since PDFium misses some
// line ends in text that runs leftwards.
func rows(clusters []cluster, size float32) (rows [][]cluster) {
	start, last := 0, -1
	for i, c := range clusters {
		if c.isMark() {
			continue
		}
		if last >= 0 && math.Abs(float64(c.baseline-clusters[last].baseline)) > 0.8*float64(size) {
			rows, start = append(rows, clusters[start:i]), i
		}
		last = i
	}
	return append(rows, clusters[start:])
}

// repeats reports whether c is the rest of an earlier cluster, whose characters
// PDFium gives again for a mark that is drawn apart.
func repeats(c cluster, earlier []cluster) bool {
	for i, e := range earlier {
		if len(c.chars) == 1 || spell(e.chars) != spell(c.chars) || c.centre() < e.left {
			continue
		}
		if c.centre() < e.right || c.bottom > e.baseline+e.height()/2 || i+1 < len(earlier) && c.left < earlier[i+1].left {
			return true
		}
	}
	return false
}
