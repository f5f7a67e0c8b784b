package bleve

import (
	"context"
	"math/bits"
	"runtime/debug"
	"slices"
	"strings"
	"unicode/utf8"

	"inseam/indexer/analysis"
)

// A dictionary is slow to walk, so the two searches that must look at many words
// work on flat copies of it, which are cached.

// A piece that is in more words than this narrows too little for its cost.
const maxInfixWords = 4000

// withInfix visits the postings of each word of part n that has piece,
// which may end in a line feed to mean the word's end. It gives up, and reports
// that, if there are too many.
func (v *view) withInfix(ctx context.Context, n int, piece string, visit func([]posting)) (tooMany bool, err error) {
	key := cacheKey{segment: v.parts[n].id, kind: cachedWords}
	words, cached := v.index.cache.get(key).(string)
	if !cached {
		var all strings.Builder
		err := v.postings.terms(ctx, n, analysis.FirstWord, "", nil, func(word string) error {
			all.WriteString(word)
			return all.WriteByte('\n')
		})
		if err != nil {
			return false, err
		}
		words = strings.Clone(all.String())
		v.index.cache.put(key, words, len(words))
	}
	for range maxInfixWords {
		at := strings.Index(words, piece)
		if at < 0 {
			return false, nil
		}
		end := at + strings.IndexByte(words[at:], '\n')
		postings, err := v.postings.uncached(n, words[strings.LastIndexByte(words[:at], '\n')+1:end])
		if err != nil {
			return false, err
		}
		visit(postings)
		words = words[end+1:]
	}
	return true, nil
}

// lexicon is a segment's words without digits that start with one character.
type lexicon struct {
	text  string
	words []spelling
}

type spelling struct {
	letters       uint32 // a bit for each character that is in the word
	start         uint32
	bytes, length uint8
}

func spell(word string) (s spelling) {
	for _, r := range word {
		s.letters |= 1 << (r % 32)
		s.length++
	}
	s.bytes = uint8(len(word))
	return s
}

// withoutDigits is an automaton that turns a walk through a dictionary back at each digit.
// Its state is the number of digits so far.
type withoutDigits struct{}

func (withoutDigits) Start() int               { return 0 }
func (withoutDigits) IsMatch(digits int) bool  { return digits == 0 }
func (withoutDigits) CanMatch(digits int) bool { return digits == 0 }
func (withoutDigits) WillAlwaysMatch(int) bool { return false }

func (withoutDigits) Accept(digits int, c byte) int {
	if c >= '0' && c <= '9' {
		digits++
	}
	return digits
}

func (v *view) lexicon(ctx context.Context, n int, initial string) (*lexicon, error) {
	key := cacheKey{v.parts[n].id, cachedInitial, initial}
	if l, cached := v.index.cache.get(key).(*lexicon); cached {
		return l, nil
	}
	l := new(lexicon)
	var text strings.Builder
	err := v.postings.terms(ctx, n, initial, initial+"\xff", withoutDigits{}, func(word string) error {
		s := spell(word)
		s.start = uint32(text.Len())
		l.words = append(l.words, s)
		text.WriteString(word)
		return nil
	})
	if l.text, l.words = strings.Clone(text.String()), slices.Clone(l.words); err == nil {
		v.index.cache.put(key, l, len(l.text)+12*len(l.words))
	}
	return l, err
}

func (v *view) Near(ctx context.Context, word string, distance int) (near map[string]int, err error) {
	defer v.index.guard(&err, debug.SetPanicOnFault(true))
	_, size := utf8.DecodeRuneInString(word)
	want, runes, edits := spell(word), []rune(word), analysis.InitialEdits(word)
	near = map[string]int{}
	for n, p := range v.parts {
		l, err := v.lexicon(ctx, n, word[:size])
		if err != nil {
			return nil, err
		}
		others := slices.Clone(edits)
		for _, s := range l.words {
			// An edit changes the length by one, and adds one character and removes one, at most.
			if bits.OnesCount32(s.letters&^want.letters) > distance || bits.OnesCount32(want.letters&^s.letters) > distance ||
				uint(int(s.length)-int(want.length)+distance) > uint(2*distance) {
				continue
			}
			other := l.text[s.start : s.start+uint32(s.bytes)]
			if analysis.Distance(runes, []rune(other), distance) <= distance {
				others = append(others, other)
			}
		}
		for _, other := range slices.Compact(slices.Sorted(slices.Values(others))) {
			postings, err := v.postings.uncached(n, other)
			if err != nil {
				return nil, err
			}
			for i, in := range postings {
				if doc := p.passages[in.passage].document; v.sees(p, doc) && (i == 0 || postings[i-1].passage < p.documents[doc].first) {
					near[other]++
				}
			}
		}
	}
	return near, ctx.Err()
}
