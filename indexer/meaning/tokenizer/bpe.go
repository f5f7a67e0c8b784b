package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// bpe starts from a word's bytes, and merges the pair of the lowest rank until none has one.
type bpe struct {
	bytes  [256]int32
	merges map[[2]int32]merge
	tokens int
}

type merge struct{ rank, id int32 }

func newBPE(m modelSpec) (*bpe, error) {
	p, err := parsePieces(m.Vocab)
	if err != nil {
		return nil, err
	}
	b := &bpe{merges: make(map[[2]int32]merge, len(m.Merges)), tokens: p.size()}
	// The vocabulary spells a byte that does not print as a character from U+0100 on.
	spare := rune(256)
	for i := range b.bytes {
		r := rune(i)
		if r == ' ' || !unicode.IsPrint(r) {
			r, spare = spare, spare+1
		}
		var ok bool
		if b.bytes[i], ok = p[string(r)]; !ok {
			return nil, errors.New("BPE that is not over bytes is not supported")
		}
	}
	for rank, raw := range m.Merges {
		var pair [2]string
		var joined string
		if json.Unmarshal(raw, &joined) == nil {
			pair[0], pair[1], _ = strings.Cut(joined, " ")
		} else if err := json.Unmarshal(raw, &pair); err != nil {
			return nil, fmt.Errorf("its merges are damaged: %w", err)
		}
		b.merges[[2]int32{p[pair[0]], p[pair[1]]}] = merge{int32(rank), p[pair[0]+pair[1]]}
	}
	return b, nil
}

func (b *bpe) size() int { return b.tokens }

func (b *bpe) appendWord(ids []int32, word string) []int32 {
	first := len(ids)
	for _, c := range []byte(word) {
		ids = append(ids, b.bytes[c])
	}
	parts := ids[first:]
	rank := func(i int) int32 {
		if i+1 < len(parts) {
			if m, ok := b.merges[[2]int32(parts[i:])]; ok {
				return m.rank
			}
		}
		return math.MaxInt32
	}
	ranks := make([]int32, 0, 32)
	for i := range parts {
		ranks = append(ranks, rank(i))
	}
	for lowest := slices.Min(ranks); lowest != math.MaxInt32; lowest = slices.Min(ranks) {
		i := slices.Index(ranks, lowest)
		parts[i] = b.merges[[2]int32(parts[i:])].id
		parts, ranks = slices.Delete(parts, i+1, i+2), slices.Delete(ranks, i+1, i+2)
		for j := max(i-1, 0); j <= i; j++ {
			ranks[j] = rank(j)
		}
	}
	return ids[:first+len(parts)]
}

// splitAsGPT2 cuts English contractions, and runs of letters, of digits, of spaces
// and of all else. A run takes one space that comes before it.
func splitAsGPT2(text string) iter.Seq[string] {
	return splitBy(text, func(rest string) int {
		for _, contraction := range [...]string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
			if strings.HasPrefix(rest, contraction) {
				return len(contraction)
			}
		}
		run := strings.TrimPrefix(rest, " ")
		if run == "" {
			return 1
		}
		r, _ := utf8.DecodeRuneInString(run)
		after := strings.TrimLeftFunc(run, func(next rune) bool { return classOf(next) == classOf(r) })
		end := len(rest) - len(after)
		if _, last := utf8.DecodeLastRuneInString(rest[:end]); unicode.IsSpace(r) && after != "" && last < end {
			return end - last
		}
		return end
	})
}

func classOf(r rune) *unicode.RangeTable {
	switch {
	case unicode.IsLetter(r):
		return unicode.Letter
	case unicode.IsNumber(r):
		return unicode.Number
	case unicode.IsSpace(r):
		return unicode.White_Space
	}
	return nil
}
