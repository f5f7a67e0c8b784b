package tokenizer

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// unigram takes the pieces whose log probabilities have the greatest sum.
type unigram struct {
	pieces
	scores       []float64
	longest      int
	unknown      int32
	unknownScore float64
}

func newUnigram(m modelSpec) (*unigram, error) {
	var entries [][2]any
	if err := json.Unmarshal(m.Vocab, &entries); err != nil {
		return nil, fmt.Errorf("its vocabulary is damaged: %w", err)
	}
	if m.UnkID < 0 || int(m.UnkID) >= len(entries) {
		return nil, errors.New("its vocabulary has no token for unknown characters")
	}
	u := &unigram{pieces: make(pieces, len(entries)), scores: make([]float64, len(entries)), unknown: m.UnkID}
	// The pieces share one string, or each would hold on to memory that parsing has left.
	var all strings.Builder
	for _, entry := range entries {
		piece, _ := entry[0].(string)
		all.WriteString(piece)
	}
	rest := all.String()
	for id, entry := range entries {
		piece, _ := entry[0].(string)
		u.pieces[rest[:len(piece)]], rest = int32(id), rest[len(piece):]
		u.scores[id], _ = entry[1].(float64)
		u.longest = max(u.longest, len(piece))
	}
	u.unknownScore = slices.Min(u.scores) - 10
	return u, nil
}

func (u *unigram) size() int { return len(u.scores) }

func (u *unigram) appendWord(ids []int32, word string) []int32 {
	// best[i] is the last piece of the best way to cut word[:i].
	type path struct {
		score  float64
		length int
		id     int32
	}
	best := append(make([]path, 0, 32), make([]path, len(word)+1)...)
	offer := func(start, end int, id int32, score float64) {
		if score += best[start].score; best[end].length == 0 || score > best[end].score {
			best[end] = path{score, end - start, id}
		}
	}
	for start, r := range word {
		for end := start + utf8.RuneLen(r); end <= min(len(word), start+max(u.longest, utf8.UTFMax)); end++ {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			if id, ok := u.pieces[word[start:end]]; ok {
				offer(start, end, id, u.scores[id])
			} else if end == start+utf8.RuneLen(r) {
				offer(start, end, u.unknown, u.unknownScore)
			}
		}
	}
	first := len(ids)
	for end := len(word); end > 0; end -= best[end].length {
		if id := best[end].id; id != u.unknown || len(ids) == first || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}

// metaspace stands for the space that begins a word.
const metaspace = "▁"

func splitMetaspace(text string) iter.Seq[string] {
	text = metaspace + strings.TrimPrefix(strings.ReplaceAll(text, " ", metaspace), metaspace)
	return splitBy(text, func(rest string) int {
		word, _, _ := strings.Cut(rest[len(metaspace):], metaspace)
		return len(metaspace) + len(word)
	})
}

// characterMap is SentencePiece's normalization: a double-array trie, whose values
// are offsets of replacements that end in a zero byte.
type characterMap struct{ trie, replacements []byte }

func newCharacterMap(data []byte) (characterMap, error) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return characterMap{}, errors.New("its character map is damaged")
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return characterMap{data[4:end], data[end:]}, nil
}

func (c characterMap) unit(n uint32) uint32 {
	if n >= uint32(len(c.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(c.trie[4*n:])
}

// replacement returns that of the shortest prefix of key that has one.
func (c characterMap) replacement(key string) ([]byte, bool) {
	const hasLeaf, isValue = 1 << 8, 1 << 31
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := offset(c.unit(0))
	for _, b := range []byte(key) {
		at ^= uint32(b)
		unit := c.unit(at)
		if b == 0 || unit&(isValue|0xff) != uint32(b) {
			break
		}
		if at ^= offset(unit); unit&hasLeaf != 0 {
			text, _, _ := bytes.Cut(c.replacements[min(int(c.unit(at)&^isValue), len(c.replacements)):], []byte{0})
			return text, true
		}
	}
	return nil, false
}

// normalize replaces short graphemes whole and others by the character, as the
// reference tokenizer does.
func (c characterMap) normalize(text string) string {
	out := make([]byte, 0, len(text))
	for text != "" {
		grapheme := text[:1]
		if text[0] >= utf8.RuneSelf || text[0] == '\r' || len(text) > 1 && text[1] >= utf8.RuneSelf {
			grapheme, _, _, _ = uniseg.FirstGraphemeClusterInString(text, -1)
		}
		text = text[len(grapheme):]
		if whole, ok := c.replacement(grapheme); ok && len(grapheme) < 6 {
			out = append(out, whole...)
			continue
		}
		for i, r := range grapheme {
			if one, ok := c.replacement(grapheme[i:min(len(grapheme), i+utf8.RuneLen(r))]); ok {
				out = append(out, one...)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	return strings.ToValidUTF8(string(out), "\uFFFD")
}
