package bleve

import (
	"bytes"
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
	vocabularies []vocabulary
	terms        []sortKey // in byte order
	postings     []newPosting
	ends         []uint32 // term n has postings[ends[n]:ends[n+1]]
}

// vocabulary is one analyzer's terms.
type vocabulary struct {
	analysis.Spellings
	// numbers has, for each, how many passages use it, and later its place in terms.
	numbers []uint32
}

// sortKey names a term, and holds its first bytes, which settle most comparisons.
type sortKey struct {
	first            uint64
	vocabulary, term uint32
}

func (in *inverted) spelling(k sortKey) []byte { return in.vocabularies[k.vocabulary].Term(k.term) }

// invert is a counting sort by term, which keeps passages in order.
func invert(documents []*analysed) *inverted {
	in := new(inverted)
	byAnalyzer := map[uint64]int{}
	for _, d := range documents {
		n, known := byAnalyzer[d.analyzer]
		if !known {
			n, byAnalyzer[d.analyzer] = len(byAnalyzer), len(byAnalyzer)
			in.vocabularies = append(in.vocabularies, vocabulary{})
		}
		v := &in.vocabularies[n]
		if lacking := d.spellings.Terms() - len(v.numbers); lacking > 0 {
			v.Spellings, v.numbers = d.spellings, append(v.numbers, make([]uint32, lacking)...)
		}
		for _, passage := range d.Passages {
			for _, p := range passage.Postings {
				v.numbers[p.Term]++
			}
		}
	}
	in.unite(in.sorted())
	next := in.ends[1:]
	var number uint16
	for _, d := range documents {
		numbers := in.vocabularies[byAnalyzer[d.analyzer]].numbers
		for _, passage := range d.Passages {
			for _, p := range passage.Postings {
				at := &next[numbers[p.Term]]
				in.postings[*at] = newPosting{number, p.Counts}
				*at++
			}
			number++
		}
	}
	return in
}

// unite makes one term of the keys that are spelled alike, and room for the postings.
// It leaves in ends[n+1] where those of term n start.
func (in *inverted) unite(keys []sortKey) {
	in.terms, in.ends = keys[:0], make([]uint32, 1, len(keys)+1)
	var total uint32
	for _, k := range keys {
		if last := len(in.terms) - 1; last < 0 || in.terms[last].first != k.first || in.compareRest(in.terms[last], k) != 0 {
			in.terms, in.ends = append(in.terms, k), append(in.ends, total)
		}
		number := &in.vocabularies[k.vocabulary].numbers[k.term]
		total, *number = total+*number, uint32(len(in.terms)-1)
	}
	in.postings = make([]newPosting, total)
}

// compareRest compares two terms whose first bytes agree. No term has a zero byte.
func (in *inverted) compareRest(a, b sortKey) int {
	if byte(a.first) == 0 {
		return 0
	}
	return bytes.Compare(in.spelling(a), in.spelling(b))
}

// sorted returns the terms that are in use, in byte order.
func (in *inverted) sorted() []sortKey {
	most := 0
	for _, v := range in.vocabularies {
		most += len(v.numbers)
	}
	keys := make([]sortKey, 0, most)
	for n, v := range in.vocabularies {
		for term, documents := range v.numbers {
			if documents > 0 {
				var first [8]byte
				copy(first[:], v.Term(uint32(term)))
				keys = append(keys, sortKey{binary.BigEndian.Uint64(first[:]), uint32(n), uint32(term)})
			}
		}
	}
	sortByFirst(keys)
	for start, end := 0, 1; start < len(keys); start, end = end, end+1 {
		for end < len(keys) && keys[end].first == keys[start].first {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(keys[start:end], in.compareRest)
		}
	}
	return keys
}

// sortByFirst is a radix sort, which takes a third of the time of one that compares.
// Its even number of rounds leaves the result in keys.
func sortByFirst(keys []sortKey) {
	other := make([]sortKey, len(keys))
	for shift := 0; shift < 64; shift += 8 {
		var next [257]int
		for _, k := range keys {
			next[k.first>>shift&0xFF+1]++
		}
		for i := range 256 {
			next[i+1] += next[i]
		}
		for _, k := range keys {
			digit := k.first >> shift & 0xFF
			other[next[digit]] = k
			next[digit]++
		}
		keys, other = other, keys
	}
}
