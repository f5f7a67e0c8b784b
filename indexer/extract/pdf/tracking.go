package pdf

import (
	"slices"
	"unicode"
)

// closeUp drops the spaces that PDFium guesses between letters which are merely set
// wide, as in a heading or in a listing of LaTeX. Such a line has a gap between most
// letters, and far wider ones between its words.
func (p *textPage) closeUp(line []char) []char {
	// As shares of the font's size.
	const leastTracking, mostTracking, leastWordGap = 0.03, 0.34, 0.45
	if loneLetters(line) < 2 || slices.ContainsFunc(line, isShaped) {
		return line
	}
	size := p.size(line[0])
	if size == 0 {
		return line
	}
	var gaps []float32
	var narrow []int // the guessed spaces that may be tracking
	widest, last, lastBox := float32(0), 0, p.box(line[0])
	for i := 1; i < len(line); i++ {
		if line[i].r == ' ' {
			continue
		}
		b := p.box(line[i])
		gap := (b.left - lastBox.right) / size
		if isWordPart(line[last].r) && isWordPart(line[i].r) {
			gaps = append(gaps, gap)
			if i == last+2 && gap < mostTracking && p.guessed(line[i-1]) {
				narrow = append(narrow, i-1)
			}
		}
		widest, last, lastBox = max(widest, gap), i, b
	}
	slices.Sort(gaps)
	if len(gaps) < 3 || gaps[len(gaps)/4] < leastTracking || widest < leastWordGap {
		return line
	}
	for _, i := range slices.Backward(narrow) {
		line = slices.Delete(line, i, i+1)
	}
	return line
}

// loneLetters counts the letters that stand alone, before a space and another letter.
func loneLetters(line []char) (count int) {
	for i := 0; i+2 < len(line); i++ {
		if line[i+1].r == ' ' && (i == 0 || line[i-1].r == ' ') && unicode.IsLetter(line[i].r) && unicode.IsLetter(line[i+2].r) {
			count++
		}
	}
	return count
}
