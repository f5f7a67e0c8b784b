package analysis

import (
	"bytes"
	"regexp"
	"sync"
)

// In a cue of SubRip or WebVTT: its number or id, its times, and the tags in its text.
var (
	cueName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\da-f]+[-/])*[a-f]*\d[\da-f]*\s*$`) })
	timing  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+:)?\d+:\d+[.,]\d+ -->`) })
	cueTag  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`<[\d:.]+>|</?(?:[biuv]|c(?:\.[\w.]+)?|font[^<>\n]*)>|<v |\{\\an\d\}|&(?:nbsp|amp|lt|gt|lrm|rlm);`)
	})
)

// findTimings removes what stands between the words of subtitles.
func (d *Decoder) findTimings(text []byte) {
	const longestTime, longestName = 16, 64
	before := len(d.edits)
	for from := 0; ; {
		arrow := bytes.Index(text[from:], []byte("--> "))
		if arrow < 0 {
			break
		}
		arrow += from
		if from = arrow + 1; arrow < 2 || !isDigit(text[arrow-2]) {
			continue
		}
		start := lineStart(text, arrow, longestTime)
		if !timing().Match(text[start : arrow+3]) {
			continue
		}
		above := lineStart(text, len(bytes.TrimSuffix(text[:max(start-1, 0)], []byte("\r"))), longestName)
		if cueName().Match(text[above:start]) {
			start = above
		}
		from = len(text)
		if length := bytes.IndexAny(text[arrow:], "\r\n"); length >= 0 {
			from = arrow + length
		}
		d.replace(start, from)
	}
	if len(d.edits) > before {
		for _, tag := range cueTag().FindAllIndex(text, -1) {
			if text[tag[0]] == '&' {
				d.replace(tag[0], tag[1], ' ')
			} else {
				d.replace(tag[0], tag[1])
			}
		}
	}
}

// findSubtitleNoise looks at the colons, which each kind of subtitles has. YouTube's lines, such as
// "0:01:01.000,0:01:03.000", are found by the one after the second time's hours.
func (d *Decoder) findSubtitleNoise(text []byte) {
	const before, after = len("0:01:01.000,0"), len(":01:03.000")
	hasTime, subStation := false, false
	for at := index(text, min(1, len(text)), ':'); at+1 < len(text); at = index(text, at+1, ':') {
		hasTime = hasTime || isDigit(text[at-1]) && isDigit(text[at+1])
		subStation = subStation || bytes.HasSuffix(text[:at+2], []byte("\nDialogue: "))
		if at >= before && at+after <= len(text) && text[at-2] == ',' && text[at-6] == '.' &&
			sbvTiming().Match(text[at-before:at+after]) && lineStart(text, at-before, 1) == at-before {
			d.replace(at-before, at+after)
		}
	}
	if hasTime {
		d.findTimings(text)
	}
	if subStation {
		d.findSubStationNoise(text)
	}
}

var sbvTiming = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d:\d\d:\d\d\.\d{3},\d:\d\d:\d\d\.\d{3}$`) })

// subStationNoise is what stands before a line of SubStation Alpha subtitles, and the
// styles, line breaks and hard spaces within it.
var subStationNoise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^Dialogue: (?:[^,\n]*,){9}|\{\\[^{}\n]*\}|\\[Nnh]`)
})

func (d *Decoder) findSubStationNoise(text []byte) {
	for _, noise := range subStationNoise().FindAllIndex(text, -1) {
		if text[noise[0]] == '\\' {
			d.replace(noise[0], noise[1], ' ')
		} else {
			d.replace(noise[0], noise[1])
		}
	}
}

// lineStart returns the start of the line that goes on to offset, or goes back only so far.
func lineStart(text []byte, offset, far int) int {
	from := max(offset-far, 0)
	return from + bytes.LastIndexAny(text[from:offset], "\r\n") + 1
}

const (
	// Base64 is wrapped at no fewer characters than minBase64. Within a line it
	// takes more to tell it from a path or an id that somebody may search for.
	minBase64, minInlineBase64 = 60, 120
	// So many of its characters stay as one word, by which a pasted key is found.
	keptOfBase64 = 24
)

// base64Classes has 1 for a capital, 2 for a small letter, 3 for a digit or one of the
// signs that base64 has in mail, in URLs or in JSON.
var base64Classes = func() (classes [256]uint8) {
	for c := range byte(128) {
		switch {
		case isUpper(c):
			classes[c] = 1
		case isLetter(c):
			classes[c] = 2
		case isDigit(c), c == '+', c == '/', c == '-', c == '_', c == '\\':
			classes[c] = 3
		}
	}
	return classes
}()

func base64End(text []byte, i int) int {
	for i < len(text) && base64Classes[text[i]] != 0 {
		if text[i] == '\\' && (i+1 == len(text) || text[i+1] != '/' && !isShortEscape(text[i+1])) {
			break
		}
		i++
	}
	return i
}

// findBase64 looks at the far end of each place where it could be, and so skips most of a text.
func (d *Decoder) findBase64(text []byte) {
	for start := 0; start+minBase64 <= len(text); {
		i := start + minBase64 - 1
		for i >= start && base64Classes[text[i]] != 0 {
			i--
		}
		if i >= start {
			start = i + 1
			continue
		}
		end := base64End(text, start)
		if end-start >= minBase64 && isBase64(text, start, end) {
			var word []byte
			for _, c := range text[start : start+keptOfBase64] {
				if inChunk(c) {
					word = append(word, c|0x20)
				}
			}
			end = wrappedEnd(text, end, end-start)
			d.replace(start, end, word...)
		}
		start = end + 1
	}
}

func isBase64(text []byte, start, end int) bool {
	const reach = 16
	wholeLine := (end == len(text) || text[end] == '\r' || text[end] == '\n' || text[end] == '=') &&
		len(bytes.TrimSpace(text[lineStart(text, start, reach):start])) == 0
	return bytes.HasSuffix(text[:start], []byte("base64,")) || (wholeLine || end-start >= minInlineBase64) && looksRandom(text[start:end])
}

// looksRandom reports whether text changes between capitals, small letters and
// digits more often than names do, and has fewer signs than a list of them.
// Zeros, which are runs of A, tell nothing.
func looksRandom(text []byte) bool {
	var uses [4]int
	changes, signs, all := 0, 0, 0
	for i := 1; i < len(text); i++ {
		if class := base64Classes[text[i]]; text[i] != text[i-1] {
			all++
			uses[class]++
			signs += one(!inChunk(text[i]))
			changes += one(class != base64Classes[text[i-1]])
		}
	}
	return 100*changes >= 45*all && 5*uses[1] > all && 6*uses[2] > all && 8*signs < all
}

// wrappedEnd returns the end of base64 whose first line, of some width, ends at end.
func wrappedEnd(text []byte, end, width int) int {
	for full := true; full; {
		rest := bytes.TrimLeft(text[end:], "\r\n \t")
		start := len(text) - len(rest)
		next := base64End(text, start)
		padded := next < len(text) && text[next] == '='
		endsLine := next == len(text) || text[next] == '\r' || text[next] == '\n'
		full = next-start >= min(width, minBase64)
		goesOn := full || padded && (next-start)%4 > 1 || endsLine && looksRandom(text[start:next])
		if !goesOn || bytes.Count(text[end:start], []byte("\n")) != 1 {
			break
		}
		end = next
	}
	return end
}
