// Package analysis turns text into index terms, the same way for documents and
// queries and for every index engine.
//
// A run is a stretch of letters and digits. It gives these terms:
//
//   - itself, without case or accents, and its parts where it changes case or
//     ends in a number; in a script without spaces, its characters and their pairs
//   - a stem, marked with StemMark, unless the word itself serves
//   - a bigram, where one character such as '_', '-' or '.' ties it to the next
//     run. Bigrams make identifiers, paths and addresses match as wholes without
//     putting each whole into the dictionary.
//   - its Variants, and in some languages the CompoundParts of a long word
//
// Runs that are the pieces of one number or word also give that (see Fuse), and
// stop words in a row give Shingles. A document's text passes through a Decoder first.
//
// Tokens is the plain definition; Analyzer counts the same terms quickly.
package analysis

import (
	"encoding/binary"
	"iter"
	"unicode"
	"unicode/utf8"
)

// Class says what kind of run a character belongs to.
type Class uint8

// The classes of character.
const (
	Gap      Class = iota // no part of any run
	Spaced                // of a script that puts spaces between words
	Unspaced              // Chinese, Japanese, Korean, Thai and their like
)

const softHyphen = '\u00ad'

// ClassOf returns the class of r.
func ClassOf(r rune) Class {
	switch {
	case r < utf8.RuneSelf:
		if uint32(r|0x20)-'a' < 26 || uint32(r)-'0' < 10 {
			return Spaced
		}
		return Gap
	case r >= 0x4E00 && r <= 0x9FFF:
		return Unspaced
	case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != softHyphen:
		return Gap
	case r < 0x0E00:
		return Spaced
	case r <= 0x0EFF, r >= 0x1000 && r <= 0x109F, r >= 0x1100 && r <= 0x11FF, r >= 0x1780 && r <= 0x17FF,
		r >= 0x2E80 && r <= 0x9FFF, r >= 0xAC00 && r <= 0xD7FF, r >= 0xF900 && r <= 0xFAFF,
		r >= 0xFF66 && r <= 0xFFDC, r >= 0x20000 && r <= 0x3FFFF:
		return Unspaced
	}
	return Spaced
}

// Run is a longest stretch of characters of one class other than Gap.
type Run struct {
	Start, End int
	Class      Class
}

// Runs returns the runs of text in order.
func Runs(text []byte) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		var run Run
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRune(text[i:])
			if class := ClassOf(r); class != run.Class {
				if run.End = i; run.Class != Gap && !yield(run) {
					return
				}
				run = Run{Start: i, Class: class}
			}
			i += size
		}
		if run.End = len(text); run.Class != Gap {
			yield(run)
		}
	}
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func isASCII(text []byte) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64(text)
	}
	for _, c := range text {
		all |= uint64(c)
	}
	return all&highBits == 0
}
