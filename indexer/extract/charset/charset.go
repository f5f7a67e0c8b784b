// Package charset turns text in any common encoding into UTF-8, and back.
package charset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Encoding is how one file's text was saved. The zero value is UTF-8 without
// a byte-order mark.
type Encoding struct {
	name   string
	mark   string
	codec  encoding.Encoding // nil for valid UTF-8
	saved  []byte            // the bytes after the mark, to prove that codec keeps them
	unsure bool
}

// marked lists the encodings with a byte-order mark, longest mark first.
var marked = []Encoding{
	{name: "UTF-32LE", mark: "\xff\xfe\x00\x00", codec: utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{name: "UTF-32BE", mark: "\x00\x00\xfe\xff", codec: utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{name: "UTF-8", mark: "\xef\xbb\xbf", codec: unicode.UTF8},
	{name: "UTF-16LE", mark: "\xff\xfe", codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{name: "UTF-16BE", mark: "\xfe\xff", codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// Decode returns data as UTF-8 without a byte-order mark; valid UTF-8 is not
// copied. declared is the encoding that the file's envelope names, if any.
// Like a declaration in HTML or XML, it counts only if data has no mark and is
// not UTF-8 already, since declarations outlive conversions.
func Decode(data []byte, declared string) ([]byte, Encoding) {
	enc, wide := unicodeForm(data)
	data = data[len(enc.mark):]
	if !wide && utf8.Valid(data) && !escaped(data, declared) {
		return data, Encoding{mark: enc.mark}
	}
	if enc.codec == nil {
		enc = named(declared)
	}
	if enc.codec == nil {
		enc = named(declaredInMarkup(data))
	}
	if enc.codec == nil {
		enc = detect(data)
	}
	enc.saved = data
	// These decoders replace what they cannot read, and so do not fail.
	text, _ := enc.codec.NewDecoder().Bytes(data)
	return text, enc
}

// Wide reports whether data is UTF-16 or UTF-32, and so full of zero bytes.
func Wide(data []byte) bool {
	_, wide := unicodeForm(data)
	return wide
}

// Narrow reads UTF-16 and UTF-32 as UTF-8, and any other text as it is.
func Narrow(r io.Reader) io.Reader {
	text := bufio.NewReader(r)
	head, _ := text.Peek(wideHead) // The next read reports any error.
	enc, wide := unicodeForm(head)
	if !wide {
		return text
	}
	_, _ = text.Discard(len(enc.mark)) // It was peeked at.
	return enc.codec.NewDecoder().Reader(text)
}

// wideHead is how many bytes tell whether a text is Wide.
const wideHead = 1024

func unicodeForm(data []byte) (enc Encoding, wide bool) {
	for _, enc := range marked {
		if bytes.HasPrefix(data, []byte(enc.mark)) {
			return enc, enc.codec != unicode.UTF8
		}
	}
	// Without a mark, UTF-16 shows in the zero halves of its ASCII characters.
	head := data[:min(len(data), wideHead)]
	if bytes.IndexByte(head, 0) < 0 {
		return Encoding{}, false
	}
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	for side, name := range []string{"UTF-16BE", "UTF-16LE"} {
		if zeros[side] > max(1, len(head)/16) && zeros[side] > 16*zeros[1-side] {
			codec, _ := htmlindex.Get(name)
			return Encoding{name: name, codec: codec}, true
		}
	}
	return Encoding{}, false
}

// escaped reports whether data is declared as ISO-2022-JP, which is ASCII to
// look at.
func escaped(data []byte, declared string) bool {
	return strings.EqualFold(declared, "iso-2022-jp") && bytes.IndexByte(data, 0x1b) >= 0
}

var declaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)`)
})

func declaredInMarkup(data []byte) string {
	head := bytes.TrimSpace(data[:min(len(data), 8<<10)])
	if !bytes.HasPrefix(head, []byte("<")) {
		return ""
	}
	if match := declaration().FindSubmatch(head); match != nil {
		return string(match[1])
	}
	return ""
}

// named returns the legacy encoding with this label, or the zero value. Labels
// that the bytes have already proved wrong are unknown.
func named(label string) Encoding {
	codec, err := htmlindex.Get(label)
	if err != nil || strings.Contains(strings.ToLower(label), "ascii") {
		return Encoding{}
	}
	name, _ := htmlindex.Name(codec)
	if strings.HasPrefix(name, "utf-") || name == "replacement" {
		return Encoding{}
	}
	return Encoding{name: name, codec: codec}
}

// String returns the encoding's name.
func (e Encoding) String() string {
	if e.codec == nil {
		return "UTF-8"
	}
	return e.name
}

// Unsure reports whether the encoding is a guess that may well be wrong.
func (e Encoding) Unsure() bool { return e.unsure }

// Encode returns UTF-8 text as the decoded file would hold it, mark included.
// It fails, naming the cause, if the encoding lacks one of the characters, or
// if saving would change bytes of the file that Decode could not read.
func (e Encoding) Encode(text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the text is not valid UTF-8")
	}
	if e.codec == nil {
		return append([]byte(e.mark), text...), nil
	}
	before, _ := e.codec.NewDecoder().Bytes(e.saved)
	if again, err := e.codec.NewEncoder().Bytes(before); err != nil || !bytes.Equal(again, e.saved) {
		return nil, fmt.Errorf("the file has bytes that would not survive being saved as %s", e)
	}
	data, err := e.codec.NewEncoder().Bytes(text)
	if err == nil {
		return append([]byte(e.mark), data...), nil
	}
	encoder := e.codec.NewEncoder()
	for _, r := range string(text) {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, fmt.Errorf("the file is saved as %s, which has no %q (%U)", e, r, r)
		}
	}
	return nil, fmt.Errorf("encode as %s: %w", e, err)
}
