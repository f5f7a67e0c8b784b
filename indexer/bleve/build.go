package bleve

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/cores"
)

// maxDocuments keeps a new segment's document numbers within 16 bits.
const maxDocuments = 1 << 16

// Fewer documents than bulkDocuments are changes that someone waits for.
const bulkDocuments = 64

// posting is one document of a term in a new segment.
type posting struct {
	doc    uint16
	counts analysis.Counts
}

// inverted is analysed documents, arranged by term.
type inverted struct {
	terms    analysis.Table
	postings []posting
	ends     []uint32 // term n has postings[ends[n]:ends[n+1]]
}

// build makes a segment of documents. It analyses those that are not ready.
func build(ctx context.Context, documents []indexer.Document, ready []*analysed) (*built, error) {
	run := cores.Share
	if len(documents) < bulkDocuments {
		run = func(work func()) { work() }
	}
	own := sync.OnceValue(newAnalyst)
	w := new(writer)
	var entry []byte
	for i := range documents {
		d := &documents[i]
		if ready[i] == nil {
			var err error
			if run(func() { ready[i], err = own().analyse(ctx, d) }); err != nil {
				return nil, err
			}
		}
		entry = appendEntry(entry[:0], d, ready[i].summary, ready[i].joints)
		w.document(documentKey(d.ID), entry)
	}
	return w.finish(invert(ready))
}

// invert is a counting sort by term, which keeps documents in order. It uses them up.
func invert(documents []*analysed) *inverted {
	in := &inverted{terms: analysis.NewTable()}
	next := in.renumber(documents)
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	in.postings, in.ends = make([]posting, next[len(next)-1]), next[:len(next)-1]
	for doc, d := range documents {
		for _, p := range d.postings {
			in.postings[next[p.Term+1]] = posting{uint16(doc), p.Counts}
			next[p.Term+1]++
		}
	}
	clear(documents)
	return in
}

// renumber gives the documents' terms the segment's own numbers. It returns how
// many documents have each term, two places after its number.
func (in *inverted) renumber(documents []*analysed) (counts []uint32) {
	counts = make([]uint32, 2)
	byAnalyst := map[uint64][]uint32{} // the place in counts of each of its terms, once known
	for _, d := range documents {
		places := byAnalyst[d.analyst]
		if lacking := d.spellings.Terms() - len(places); lacking > 0 {
			places = append(places, make([]uint32, lacking)...)
			byAnalyst[d.analyst] = places
		}
		for i, p := range d.postings {
			place := places[p.Term]
			if place == 0 {
				n, added := in.terms.Number(d.spellings.Term(p.Term))
				if place, places[p.Term] = n+2, n+2; added {
					counts = append(counts, 0)
				}
			}
			counts[place]++
			d.postings[i].Term = place - 2
		}
	}
	return counts
}

// sortKey holds a term's first bytes, which settle nearly every comparison.
type sortKey struct {
	first uint64
	term  uint32
}

// sorted returns the terms in byte order: by a radix sort on their first bytes, and
// then by comparing those that agree in them.
func (in *inverted) sorted() []sortKey {
	keys, other := make([]sortKey, in.terms.Terms()), make([]sortKey, in.terms.Terms())
	for n := range keys {
		var first [8]byte
		copy(first[:], in.terms.Term(uint32(n)))
		keys[n] = sortKey{binary.BigEndian.Uint64(first[:]), uint32(n)}
	}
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
	for start, end := 0, 1; start < len(keys); start, end = end, end+1 {
		for end < len(keys) && keys[end].first == keys[start].first {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(keys[start:end], func(a, b sortKey) int { return bytes.Compare(in.terms.Term(a.term), in.terms.Term(b.term)) })
		}
	}
	return keys
}
