package pdf

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A hyphen at the end of a line is either the word's own (wood-burning) or the
// typesetter's (hyphen-ation), and only the rest of the document can tell which.

// lineBreak is a word that a hyphen divides between two lines.
type lineBreak struct {
	start, end  int // of the hyphen and the line end
	left, right string
	soft        bool // the hyphen says that it is the typesetter's
}

func lineBreaks(page string) iter.Seq[lineBreak] {
	return func(yield func(lineBreak) bool) {
		end := 0
		for line := range strings.Lines(page) {
			end += len(line)
			line = strings.TrimRight(line, " \r\n")
			hyphen, size := utf8.DecodeLastRuneInString(line)
			if hyphen != '-' && hyphen != '‐' && hyphen != '\u00ad' {
				continue
			}
			line = line[:len(line)-size]
			b := lineBreak{start: strings.LastIndex(page[:end], string(hyphen)), end: end, soft: hyphen == '\u00ad'}
			b.left = line[len(strings.TrimRightFunc(line, isWordPart)):]
			b.right = page[end : len(page)-len(strings.TrimLeftFunc(page[end:], isWordPart))]
			if b.left != "" && b.right != "" && !yield(b) {
				return
			}
		}
	}
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// spellings knows how a document spells its divided words where they are whole.
type spellings struct {
	uses       map[string]int // of their halves, and of both with and without a hyphen, in lower case
	hyphenates bool           // the typesetter divides words
}

func learnSpellings(pages []string, hyphenates bool) spellings {
	s := spellings{map[string]int{}, hyphenates}
	var whole []string
	for _, page := range pages {
		for b := range lineBreaks(page) {
			left, right := strings.ToLower(b.left), strings.ToLower(b.right)
			s.uses[left]-- // the halves here are no words
			s.uses[right]--
			s.uses[left+"-"+right] += 0
			s.uses[left+right] += 0
			whole = append(whole, left+right)
		}
	}
	if len(whole) == 0 {
		return s
	}
	for _, page := range pages {
		s.count(strings.ToLower(page))
	}
	for _, word := range whole {
		s.hyphenates = s.hyphenates || s.uses[word] > 0
	}
	return s
}

func (s spellings) count(page string) {
	note := func(word string) {
		if n, ok := s.uses[word]; ok {
			s.uses[word] = n + 1
		}
	}
	start, previous := 0, -1 // previous is the start of a word that a hyphen ties to this one
	for i, r := range page + " " {
		if r >= 'a' && r <= 'z' || r != ' ' && isWordPart(r) {
			continue
		}
		if i > start {
			note(page[start:i])
			if previous >= 0 {
				note(page[previous:i])
			}
		}
		if previous = -1; r == '-' && i > start {
			previous = start
		}
		start = i + utf8.RuneLen(r)
	}
}

// mend puts a page's divided words together. One that may be two words keeps its
// hyphen and line end, so that a search finds it as either.
func (s spellings) mend(page string) string {
	var text strings.Builder
	copied := 0
	for b := range lineBreaks(page) {
		text.WriteString(page[copied:b.start])
		text.WriteString(s.between(b))
		copied = b.end
	}
	return text.String() + page[copied:]
}

// between returns what belongs between the halves of a divided word.
func (s spellings) between(b lineBreak) string {
	left, right := strings.ToLower(b.left), strings.ToLower(b.right)
	next, _ := utf8.DecodeRuneInString(b.right)
	known := min(s.uses[left], 1) + min(s.uses[right], 1)
	shorter := min(utf8.RuneCountInString(left), utf8.RuneCountInString(right))
	switch {
	case b.soft, s.uses[left+right] > s.uses[left+"-"+right]:
		return ""
	case s.uses[left+"-"+right] > 0, unicode.IsDigit(next), strings.TrimRight(left, "0123456789") != left,
		unicode.IsUpper(next) && b.left != strings.ToUpper(b.left):
		return "-"
	case isSuffix(right), s.hyphenates && (shorter < 3 || known == 0 || known == 1 && shorter < 4):
		return ""
	}
	return "-\n"
}

// isSuffix reports whether a half starts as no English word does, but many end.
func isSuffix(half string) bool {
	return slices.ContainsFunc([]string{"ing", "tion", "sion", "ation", "ment", "ness", "ible", "ally"}, func(suffix string) bool {
		return strings.HasPrefix(half, suffix) && len(half) <= len(suffix)+1
	})
}
