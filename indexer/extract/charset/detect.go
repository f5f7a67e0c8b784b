package charset

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding/unicode"
)

const (
	sampleSize    = 16 << 10
	sampleContext = 200
	// minConfidence is where the detector's guesses, from 0 to 100, start to
	// be better than assuming the commonest legacy encoding.
	minConfidence = 15
	// mostlyValid is its score for UTF-8 with a few broken bytes.
	mostlyValid = 25
	// sure is the score from which fewer than one guess in a hundred is wrong.
	sure = 60
)

// detect names the encoding of text that is not valid UTF-8. Windows-1252 is
// so much the commonest that another guess has to be clearly better.
func detect(data []byte) Encoding {
	western := named("windows-1252")
	guesses, _ := chardet.NewTextDetector().DetectAll(sample(data)) // It fails only with no guess.
	best, top, confidence := western, minConfidence-1, 0
	// Guesses of one score come in any order, and the same bytes must give the same text.
	slices.SortFunc(guesses, func(a, b chardet.Result) int { return strings.Compare(b.Charset, a.Charset) })
	for _, guess := range guesses {
		// Windows' Hebrew has all of ISO's letters, and punctuation besides.
		enc, weight := named(strings.Replace(guess.Charset, "ISO-8859-8-I", "windows-1255", 1)), guess.Confidence
		switch {
		case guess.Charset == "UTF-8" && guess.Confidence >= mostlyValid:
			return Encoding{name: "UTF-8", codec: unicode.UTF8}
		case enc.name == western.name:
			weight += weight / 2
		}
		if enc.codec != nil && weight > top {
			best, top, confidence = enc, weight, guess.Confidence
		}
	}
	best.unsure = confidence < sure
	return best
}

// sample starts just before the first byte that is not ASCII, which may lie far
// into the file.
func sample(data []byte) []byte {
	first := slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf })
	data = data[max(first-sampleContext, 0):]
	return data[:min(len(data), sampleSize)]
}
