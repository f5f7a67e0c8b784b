package ops

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzEncodedLenIsAnUpperBound(f *testing.F) {
	f.Add("a\"\\\n\x00\b\x7f<\u2028池🦊\xff\ufffd")
	f.Fuzz(func(t *testing.T, text string) {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(text); err != nil || encoded.Len()-len("\"\"\n") > encodedLen(text) {
			t.Errorf("%q is counted as %d, and encodes as %s", text, encodedLen(text), &encoded)
		}
	})
}
