package ops

import (
	"encoding/json"
	"unicode/utf8"
)

const (
	// resultBytes is the most that a result takes as JSON, unless the call asks for
	// more. Clients cut or set aside results from about 40,000 bytes on.
	resultBytes = 32 << 10
	// largestPage is the most that a page of entries takes, whatever its limit.
	largestPage = 1 << 20
)

// pageBytes is the room for the entries of a page, given the call's limit or 0.
func pageBytes(limit int) int {
	if limit == 0 {
		return resultBytes
	}
	return largestPage
}

// jsonLen is an upper bound on the size of a result, or of a part of one.
func jsonLen(value any) int {
	encoded, _ := json.Marshal(value) // Results are plain data.
	return len(encoded)
}

// encodedLen is the size of text within a JSON string.
func encodedLen(text string) (size int) {
	for _, r := range text {
		size += encodedRuneLen(r)
	}
	return size
}

// encodedPrefix returns the length of the longest start of text whose encodedLen is at most room.
func encodedPrefix(text string, room int) int {
	for i, r := range text {
		room -= encodedRuneLen(r)
		if room < 0 {
			return i
		}
	}
	return len(text)
}

func encodedRuneLen(r rune) int {
	switch {
	case r == '"', r == '\\', r == '\n', r == '\r', r == '\t':
		return len(`\n`)
	case r < ' ', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}
