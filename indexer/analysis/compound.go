package analysis

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// German and its neighbours join their nouns, and only a dictionary could tell where.
// So a long word gives a term for each place at which another could start, and a
// query asks for the terms that start with its stem.
const (
	// CompoundMark starts such a term.
	CompoundMark = "&"

	minCompound = 8
	minHead     = 3
	// A term keeps between minPart and maxPart letters.
	minPart, maxPart = 4, 12
)

// CompoundPrefix returns how the terms start that compounds with a stem give. It
// returns "" for a language without them, or a stem that is too short to tell them.
func CompoundPrefix(stem string, l Language) string {
	if !l.Compounds() || len(stem) < minPart || !isASCII([]byte(stem)) || !stemmable(stem) {
		return ""
	}
	return CompoundMark + stem[:min(len(stem), maxPart)]
}

// CompoundParts yields the terms of a folded word of a language that
// Compounds, without CompoundMark.
func CompoundParts(word string, l Language) iter.Seq[string] {
	return func(yield func(string) bool) {
		if len(word) < minCompound || word[0] < 'a' || word[0] > 'z' || strings.ContainsAny(word, "0123456789") {
			return
		}
		word := word
		if l == German {
			word = contractUmlauts(word)
		}
		for i := 0; i+minPart <= len(word); i++ {
			if (i == 0 || i >= minHead && mayStartWord(word, i)) && !yield(word[i:min(i+maxPart, len(word))]) {
				return
			}
		}
	}
}

// onsets has the pairs of consonants that words of these languages start with.
var onsets = strings.Fields("bj bl br ch cl cr dr dw fj fl fr gj gl gn gr hj hv kj kl kn kr kv kw pf ph pl pr ps rh sc sj sk sl sm sn sp st sv sz th tj tr tv tw vl vr wr zw")

func mayStartWord(word string, i int) bool {
	isVowel := func(c byte) bool { return strings.IndexByte("aeiouy", c) >= 0 }
	switch pair := word[i-1 : i+1]; {
	case pair == "ch", pair == "ck", pair == "qu", pair == "ei", pair == "ie", pair == "au", pair == "eu":
		// Each of these is one sound.
		return false
	case strings.HasPrefix(word[i:], "ung"):
		return false
	}
	return isVowel(word[i]) || isVowel(word[i+1]) || slices.Contains(onsets, word[i:i+2])
}

// contractUmlauts makes Faehre what folding makes of Fähre.
var contractUmlauts = strings.NewReplacer("aue", "aue", "eue", "eue", "que", "que", "aeu", "au", "ae", "a", "oe", "o", "ue", "u").Replace

var germanEndings = strings.Fields("ung ungen heit keit schaft vertrag antrag bescheid nachweis schein auszug steuer kosten")

// isGermanCompound reports whether a folded word is long, and ends as only German nouns do.
func isGermanCompound(word []byte) bool {
	const shortest = 11
	return len(word) >= shortest && slices.ContainsFunc(germanEndings, func(ending string) bool { return bytes.HasSuffix(word, []byte(ending)) })
}
