package pdf

import (
	"cmp"
	"slices"
	"sort"
	"unicode"
)

func isRightToLeft(c char) bool {
	return c.r >= 0x0590 && (c.r <= 0x08ff || c.r >= 0xfb1d && c.r <= 0xfdff || c.r >= 0xfe70 && c.r <= 0xfefc)
}

func isMostlyRightToLeft(chars []char) bool {
	if !slices.ContainsFunc(chars, isRightToLeft) {
		return false
	}
	lead := 0
	for _, c := range chars {
		if isRightToLeft(c) {
			lead++
		} else if unicode.IsLetter(c.r) {
			lead--
		}
	}
	return lead > 0
}

// bidiPieces rebuilds a line with Arabic or Hebrew from where its glyphs stand.
// PDFium reverses such text by rules that depend on how it was drawn.
func (p *textPage) bidiPieces(line []char, pageRightToLeft bool) (pieces []piece) {
	size := p.size(line[slices.IndexFunc(line, isRightToLeft)])
	if size == 0 {
		return []piece{{text: spell(line)}}
	}
	rightToLeft := pageRightToLeft || isMostlyRightToLeft(line)
	for _, row := range rows(p.clusters(line), size) {
		pieces = append(pieces, p.rowPieces(p.fromLeft(row), size, rightToLeft)...)
	}
	return pieces
}

func (p *textPage) rowPieces(row []cluster, size float32, rightToLeft bool) (pieces []piece) {
	var run []cluster
	end := func() {
		if len(run) > 0 {
			bounds := run[0].union(run[len(run)-1].box)
			pieces = append(pieces, piece{box: bounds, text: readingOrder(run, rightToLeft)})
		}
		run = nil
	}
	space := false
	for _, c := range row {
		switch {
		case c.isSpace():
			space = true
			continue
		case len(run) == 0:
		case c.left-run[len(run)-1].right > gutter*size:
			end()
		case space, p.gap(run[len(run)-1], c, size) > leastGap(run[len(run)-1], c)*size:
			run = append(run, cluster{chars: []char{{r: ' '}}})
		}
		run, space = append(run, c), false
	}
	end()
	if rightToLeft {
		slices.Reverse(pieces)
	}
	for i := 1; i < len(pieces); i++ {
		pieces[i].inLine = true
	}
	return pieces
}

// leastGap is wordGap, but wider where a narrow shape has room of its own.
func leastGap(a, b cluster) float32 {
	if unicode.IsDigit(a.chars[0].r) && unicode.IsDigit(b.chars[0].r) {
		return 1.5 * wordGap
	}
	return wordGap
}

// fromLeft returns a line's clusters as they stand, each with the marks drawn on it.
func (p *textPage) fromLeft(clusters []cluster) (bases []cluster) {
	var marks []cluster
	for i, c := range clusters {
		if len(c.chars) > 1 && isRightToLeft(c.chars[0]) {
			c.chars = p.orderLigature(c.chars, runsLeftwards(clusters, i))
		}
		if c.isMark() {
			marks = append(marks, c)
		} else {
			bases = append(bases, c)
		}
	}
	slices.SortStableFunc(bases, func(a, b cluster) int { return cmp.Compare(a.centre(), b.centre()) })
	for _, mark := range marks {
		nearest, least := -1, float32(0)
		at := sort.Search(len(bases), func(i int) bool { return bases[i].centre() >= mark.centre() })
		for i := max(at-2, 0); i < min(at+2, len(bases)); i++ {
			distance := max(bases[i].left-mark.centre(), mark.centre()-bases[i].right)
			if !bases[i].isSpace() && (nearest < 0 || distance < least) {
				nearest, least = i, distance
			}
		}
		if nearest >= 0 {
			bases[nearest].chars = append(bases[nearest].chars, mark.chars...)
		}
	}
	return bases
}

// runsLeftwards reports whether PDFium reversed the word around a cluster.
func runsLeftwards(clusters []cluster, i int) bool {
	switch {
	case i+1 < len(clusters) && isRightToLeft(clusters[i+1].chars[0]):
		return clusters[i+1].centre() < clusters[i].centre()
	case i > 0 && isRightToLeft(clusters[i-1].chars[0]):
		return clusters[i].centre() < clusters[i-1].centre()
	}
	return true
}

// orderLigature puts a cluster's letters in order. Where they have boxes of their
// own, those tell it; otherwise PDFium reversed them along with their word.
func (p *textPage) orderLigature(chars []char, reversed bool) []char {
	first, last := p.box(chars[0]), p.box(chars[len(chars)-1])
	backwards := slices.Clone(chars)
	slices.Reverse(backwards)
	if isCommonLigature(backwards) || !isCommonLigature(chars) && (first == last && reversed || first.centre() < last.centre()) {
		chars = backwards
	}
	if letter := slices.IndexFunc(chars, func(c char) bool { return !unicode.IsMark(c.r) }); letter > 0 {
		return slices.Concat(chars[letter:], chars[:letter])
	}
	return chars
}

// isCommonLigature settles the order of those that nearly every font has. PDFium
// leaves them unreversed where a font names them as one character.
func isCommonLigature(chars []char) bool {
	return slices.Contains([]string{"لا", "لأ", "لإ", "لآ", "لله", "الله"}, spell(chars))
}
