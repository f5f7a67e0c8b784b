package blob

import (
	"testing"

	"inseam/storage/chunk"
)

func FuzzTheQuickFilterEqualsThePlainOne(f *testing.F) {
	f.Add([]byte("plain words, MACRO_NAMES, camelCase parseHTTPHeader abcdefghIjkl x86Y sixteen_abcdefghijklmnop seventeenabcdefgh Z\u00fcrich 東京都 end"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var quick, plain [mostRows]uint32
		quickASCII := fillColumn(&quick, mostRows, text, chunk.AppendEdges(nil, text))
		plainASCII := hashWords(text, true, func(hash uint64) {
			row, bits := place(hash, mostRows)
			plain[row] |= bits
		})
		if quick != plain || quickASCII != plainASCII {
			t.Errorf("the filters of %q differ", text)
		}
	})
}
