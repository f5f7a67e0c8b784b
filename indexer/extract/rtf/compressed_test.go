package rtf

import "testing"

func FuzzDecompress(f *testing.F) {
	// The first example of [MS-OXRTFCP].
	const example = "\x2d\x00\x00\x00\x2b\x00\x00\x00LZFu\xf1\xc5\xc7\xa7\x03\x00\x0a\x00rcpg125\x42\x32\x0a\xf3 hel\x09\x00 bw\x05\xb0ld}\x0a\x80\x0f\xa0"
	if got := string(Decompress([]byte(example))); got != "{\\rtf1\\ansi\\ansicpg1252\\pard hello world}\r\n" {
		f.Errorf("got %q", got)
	}
	f.Add([]byte(example))
	f.Fuzz(func(t *testing.T, data []byte) {
		if out := Decompress(data); len(out) > 9*len(data) {
			t.Fatalf("%d bytes became %d", len(data), len(out))
		}
	})
}
