package bleve

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"inseam/indexer/analysis"
)

// newPosting is a posting in a new segment, at half the size.
type newPosting struct {
	passage uint16
	counts  analysis.Counts
}

// inverted is analysed documents, arranged by term.
type inverted struct {
	spellings analysis.Spellings
	terms     []sortKey // in byte order
	postings  []newPosting
	ends      []uint32 // term n has postings[ends[n]:ends[n+1]]
}

// sortKey names a term, and holds the eight bytes of it that are being compared.
type sortKey struct {
	bytes uint64
	term  uint32
}

func (in *inverted) spelling(k sortKey) []byte { return in.spellings.Term(k.term) }

// invert is a counting sort by term, which keeps passages in order.
func invert(documents []*analysed, spellings analysis.Spellings) *inverted {
	// next has each term's number of postings, and then the place of its next one.
	next := make([]uint32, spellings.Terms())
	for _, d := range documents {
		for _, passage := range d.Passages {
			for _, p := range passage.Postings {
				next[p.Term]++
			}
		}
	}
	in := &inverted{spellings: spellings}
	in.terms = in.sorted(next)
	in.ends = make([]uint32, len(in.terms)+1)
	for n, k := range in.terms {
		in.ends[n+1], next[k.term] = in.ends[n]+next[k.term], in.ends[n]
	}
	in.postings = make([]newPosting, in.ends[len(in.terms)])
	var number uint16
	for _, d := range documents {
		for _, passage := range d.Passages {
			for _, p := range passage.Postings {
				in.postings[next[p.Term]] = newPosting{number, p.Counts}
				next[p.Term]++
			}
			number++
		}
	}
	return in
}

// sorted returns the terms that have postings, in byte order.
func (in *inverted) sorted(postings []uint32) []sortKey {
	keys := make([]sortKey, 0, len(postings))
	for term, count := range postings {
		if count > 0 {
			keys = append(keys, sortKey{term: uint32(term)})
		}
	}
	in.sort(keys, make([]sortKey, len(keys)), 0)
	return keys
}

// sort orders terms that agree in their bytes up to an offset. It may overwrite spare.
func (in *inverted) sort(keys, spare []sortKey, offset int) {
	for i, k := range keys {
		var next [8]byte
		spelling := in.spelling(k)
		copy(next[:], spelling[min(offset, len(spelling)):])
		keys[i].bytes = binary.BigEndian.Uint64(next[:])
	}
	if len(keys) < minRadixSort {
		slices.SortFunc(keys, func(a, b sortKey) int { return cmp.Compare(a.bytes, b.bytes) })
	} else {
		radixSort(keys, spare[:len(keys)])
	}
	for start, end := 0, 1; start < len(keys); start, end = end, end+1 {
		for end < len(keys) && keys[end].bytes == keys[start].bytes {
			end++
		}
		switch tied := keys[start:end]; {
		case len(tied) == 1:
		case byte(tied[0].bytes) != 0:
			in.sort(tied, spare, offset+8)
		default: // Only a zero byte in a term ties it with a shorter one.
			slices.SortFunc(tied, func(a, b sortKey) int { return bytes.Compare(in.spelling(a), in.spelling(b)) })
		}
	}
}

// Fewer keys than minRadixSort are quicker to compare.
const minRadixSort = 256

// radixSort takes a third of the time of a sort that compares.
// Its even number of rounds leaves the result in keys.
func radixSort(keys, other []sortKey) {
	for shift := 0; shift < 64; shift += 8 {
		var next [257]int
		for _, k := range keys {
			next[k.bytes>>shift&0xFF+1]++
		}
		for i := range 256 {
			next[i+1] += next[i]
		}
		for _, k := range keys {
			digit := k.bytes >> shift & 0xFF
			other[next[digit]] = k
			next[digit]++
		}
		keys, other = other, keys
	}
}
