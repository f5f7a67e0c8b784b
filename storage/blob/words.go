package blob

import (
	"encoding/binary"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// wordBytes is how many letters of a word count towards its hash.
const wordBytes = 16

// word is the first letters of a word, a byte for each.
type word struct {
	low, high uint64
	size      int
}

func (w word) plus(letter uint64) word {
	b := uint64(byte(letter ^ letter>>8))
	if w.size < 8 {
		w.low |= b << (8 * w.size)
	} else if w.size < wordBytes {
		w.high |= b << (8 * (w.size - 8))
	}
	w.size++
	return w
}

func (w word) hash() uint64 { return (w.low ^ w.high*hashPrime) * hashPrime }

// wordMasks[n] keeps the first n letters.
var wordMasks = func() (masks [wordBytes + 1]word) {
	var ones [wordBytes + 1]byte
	for n := range masks {
		masks[n] = word{low: binary.LittleEndian.Uint64(ones[:]), high: binary.LittleEndian.Uint64(ones[8:])}
		ones[n] = 0xFF
	}
	return masks
}()

// folded maps ASCII letters and digits to lower case, and all else to 0.
var folded = func() (table [256]byte) {
	for c := range byte(utf8.RuneSelf) {
		if unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) {
			table[c] = byte(unicode.ToLower(rune(c)))
		}
	}
	return table
}()

// bare maps the letters of spaced scripts to lower case without accents, and
// all else to 0.
var bare = sync.OnceValue(func() *[firstUnspaced]uint16 {
	var table [firstUnspaced]uint16
	for r := range rune(firstUnspaced) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			base, _ := utf8.DecodeRuneInString(norm.NFD.String(string(r)))
			table[r] = uint16(unicode.ToLower(base))
		}
	}
	return &table
})

// hashWords gives add the hash of each run of letters and digits, whatever its
// case and accents, and of each pair of characters in an unspaced script. With
// humps it also gives the parts of a run in camel case. It reports whether text
// was all ASCII.
func hashWords(text []byte, humps bool, add func(hash uint64)) (ascii bool) {
	ascii = true
	var whole, hump word
	var last byte
	var unspaced rune
	for i := 0; i <= len(text); i++ {
		var c byte
		if i < len(text) {
			c = text[i]
		}
		letter := uint64(folded[c])
		if c >= utf8.RuneSelf {
			ascii = false
			r, size := utf8.DecodeRune(text[i:])
			i += size - 1
			if r < firstUnspaced {
				if letter = uint64(bare()[r]); letter == 0 && unicode.IsMark(r) {
					continue
				}
			} else if unicode.IsLetter(r) {
				if last >= utf8.RuneSelf && unspaced != 0 {
					add(uint64(unspaced)<<32 | uint64(r))
				}
			} else {
				r = 0
			}
			unspaced = r * min(1, r/firstUnspaced)
		}
		if letter != 0 {
			if humps && c-'A' < 26 && last-'a' < 26 {
				add(hump.hash())
				hump = word{}
			}
			whole, hump = whole.plus(letter), hump.plus(letter)
		} else if whole.size > 0 {
			add(whole.hash())
			if hump != whole {
				add(hump.hash())
			}
			whole, hump = word{}, word{}
		}
		last = c
	}
	return ascii
}
