package parse

import (
	"hash/maphash"
	"sync/atomic"

	"inseam/indexer/analysis"
)

// stemCache remembers recent stems: the same words keep turning up in queries
// and in their hits, and stemming them would be a fifth of a search.
type stemCache struct {
	seed  maphash.Seed
	slots [1 << 15]atomic.Pointer[stemmed]
}

type stemmed struct {
	word, stem string
	language   analysis.Language
}

var stems = stemCache{seed: maphash.MakeSeed()}

// StemOf is analysis.Stem behind a cache.
func StemOf(word []byte, l analysis.Language) string {
	slot := &stems.slots[(maphash.Bytes(stems.seed, word)+uint64(l))%uint64(len(stems.slots))]
	known := slot.Load()
	if known == nil || known.language != l || known.word != string(word) {
		known = &stemmed{word: string(word), language: l}
		known.stem = analysis.Stem(known.word, l)
		slot.Store(known)
	}
	return known.stem
}
