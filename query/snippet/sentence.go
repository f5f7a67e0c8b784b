// Package snippet cuts what a search shows out of a passage: whole sentences of
// prose, and whole lines of anything else, where they fit.
package snippet

import (
	"bytes"
	"unicode/utf8"

	"inseam/indexer/outline"
	"inseam/query/match"
)

// reach is how far, in bytes, the start and the end of a sentence are looked for.
const reach = 450

// Text is a passage to cut from. All offsets count from its start.
type Text struct {
	Bytes []byte
	// Marks are the query's words, in order.
	Marks   []match.Mark
	Syntax  outline.Syntax
	LineEnd byte
}

// Sentence returns the sentence or line at an offset, with the white space after it.
// One that is too long is cut at a line or else a word. It starts no earlier than floor.
func (t *Text) Sentence(offset, floor int) outline.Span {
	return outline.Span{Start: t.startBefore(offset, floor), End: t.endAfter(offset)}
}

func (t *Text) startBefore(offset, floor int) int {
	from := max(floor, offset-reach)
	if t.Syntax.Prose() {
		for i := offset; i > from; i-- {
			if mayStart(t.Bytes, i) && t.startsSentence(i) {
				return i
			}
		}
		if from == floor {
			return floor
		}
	}
	if i := bytes.LastIndexByte(t.Bytes[from:offset], t.LineEnd); i >= 0 || from == floor {
		return from + i + 1
	}
	return wordStart(t.Bytes, max(from, offset-reach/4), offset)
}

func (t *Text) endAfter(offset int) int {
	to := min(len(t.Bytes), offset+reach)
	if t.Syntax.Prose() {
		for i := offset + 1; i < to; i++ {
			if mayStart(t.Bytes, i) && t.startsSentence(i) {
				return i
			}
		}
		if to == len(t.Bytes) {
			return to
		}
	}
	if i := bytes.IndexByte(t.Bytes[offset:to], t.LineEnd); i >= 0 {
		return offset + i + 1
	}
	if to == len(t.Bytes) {
		return to
	}
	return wordEnd(t.Bytes, offset+1, offset+reach/2)
}

// mayStart is a quick test of whether a sentence may start at offset i.
func mayStart(text []byte, i int) bool {
	return lastBytes[text[i-1]]&(closes[text[max(i-2, 0)]]|afterAny) != 0
}

const afterStop, afterAny = 1, 2

// lastBytes has the bytes that a sentence can follow, and after what they must come: white
// space, and the last of 。！？.
var lastBytes = [256]byte{' ': afterStop, '\n': afterAny, '\r': afterAny, 0x82: afterAny, 0x81: afterAny, 0x9F: afterAny}

// startsSentence reports whether a sentence, a list item or a row starts at offset i.
func (t *Text) startsSentence(i int) bool {
	text := t.Bytes
	switch last := text[i-1]; {
	case last >= utf8.RuneSelf:
		r, _ := utf8.DecodeLastRune(text[:i])
		return r == '。' || r == '！' || r == '？'
	case last == ' ':
		if i < 3 || closes[text[i-2]] == 0 || i == len(text) || text[i]-'a' < 26 || text[i] == ' ' {
			return false
		}
		return endsSentence(text[:i-1]) && !t.inRow(i)
	case last != t.LineEnd:
		return false
	}
	// A line of prose that was wrapped is long, and the next goes on with a word.
	before, after := bytes.TrimRight(text[:i-1], " \r"), bytes.TrimLeft(text[i:], " \t")
	if len(before) == 0 || len(after) == 0 || endsSentence(before) || bytes.IndexByte([]byte("\r\n|#-*>"), after[0]) >= 0 {
		return true
	}
	const shortest, longest = 40, 130
	window := before[max(0, len(before)-longest):]
	line := window[bytes.LastIndexByte(window, t.LineEnd)+1:]
	return len(line) == 0 || line[0] == '#' || len(line) == longest || len(line) < shortest && after[0]-'a' >= 26 || after[0]-'0' < 10 && line[0]-'0' < 10
}

var closes = [256]byte{'.': afterStop, '!': afterStop, '?': afterStop, '"': afterStop, ')': afterStop}

// endsSentence reports whether text ends with a stop that is not an initial's.
func endsSentence(text []byte) bool {
	text = bytes.TrimRight(text, `")`)
	n := len(text)
	if n == 0 || text[n-1] != '.' {
		return n > 0 && (text[n-1] == '!' || text[n-1] == '?')
	}
	return n > 2 && (text[n-2]|0x20-'a' >= 26 || text[n-3] != ' ' && text[n-3] != '.') && !bytes.HasSuffix(text, []byte("et al."))
}

// inRow reports whether offset i is in a row of a Markdown table.
func (t *Text) inRow(i int) bool {
	from := max(0, i-reach)
	return t.Syntax == outline.Markdown && t.Bytes[from+bytes.LastIndexByte(t.Bytes[from:i], t.LineEnd)+1] == '|'
}

// wordReach is the most bytes that are given up to cut between words.
const wordReach = 24

// wordStart returns the first good place to start from from up to limit.
func wordStart(text []byte, from, limit int) int {
	if from > 0 {
		if space := bytes.IndexAny(text[from-1:min(limit, from+wordReach)], " \t\r\n"); space >= 0 {
			return from + space
		}
	}
	for from < limit && !utf8.RuneStart(text[from]) {
		from++
	}
	return from
}

// wordEnd returns the last good place to end from limit up to to.
func wordEnd(text []byte, limit, to int) int {
	if to >= len(text) {
		return len(text)
	}
	from := min(max(limit, to-wordReach), to)
	if space := bytes.LastIndexAny(text[from:to+1], " \t\r\n"); space >= 0 {
		return from + space
	}
	for to > limit && !utf8.RuneStart(text[to]) {
		to--
	}
	return to
}
