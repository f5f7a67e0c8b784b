package bleve

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
	zap "github.com/blevesearch/zapx/v17"
)

// This file writes version 17 of the zap format, which zapx then reads, merges
// and persists. Zapx's own builder wants a map of terms for each document and
// inverts it through more maps. On source code that takes 25 times the CPU, about as
// much as a whole sync does, and its segments are a third larger.
//
// A segment has two fields: the id, and one for every term. A posting carries
// its analysis.Counts where zap keeps a norm, under a frequency of 1, because
// zap stores a lone posting of that kind inside the dictionary. The commonest
// posting, one use in the body, is a frequency of 0, which has no norm at all.

const (
	idField    = "_id"
	termsField = "terms"

	// chunkMode is zap's rule that gives a term one more chunk for each
	// chunkPostings postings.
	chunkMode, chunkPostings = 1026, 1024

	roaringCookie, roaringMaxArray = 12347, 4096
)

// built is a segment in memory.
type built struct {
	data                     []byte
	keys                     []string // of its documents
	documents                int
	storedIndex, fieldsIndex uint64
}

func (b *built) open(config map[string]any, stats *segment.Stats) (segment.Segment, error) {
	return zap.InitSegmentBase(b.data, crc32.ChecksumIEEE(b.data), chunkMode, uint64(b.documents),
		b.storedIndex, b.fieldsIndex, config, stats)
}

// writer takes each document's stored entry, and then all postings.
type writer struct {
	out     []byte
	stored  []uint64
	ids     []idPostings
	scratch []byte
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

func (w *writer) offset() uint64 { return uint64(len(w.out)) }

// idPostings is the passages of a document, which all have its id.
type idPostings struct {
	id       string
	postings []newPosting
}

func (w *writer) document(id string, entry []byte, passages int) {
	postings := make([]newPosting, passages)
	for i := range postings {
		postings[i], w.stored = newPosting{uint16(len(w.stored)), 1}, append(w.stored, w.offset())
		// The entry is the stored id. The other stored fields are none, which snappy writes as a zero.
		meta := appendNumbers(w.scratch[:0], uint64(len(entry)))
		w.out = append(appendNumbers(w.out, uint64(len(meta)), uint64(len(entry)+1)), meta...)
		w.out, w.scratch, entry = append(append(w.out, entry...), 0), meta, nil
	}
	w.ids = append(w.ids, idPostings{id, postings})
}

func (w *writer) finish(in *inverted) (*built, error) {
	b := &built{documents: len(w.stored), storedIndex: w.offset()}
	for _, offset := range w.stored {
		w.out = binary.BigEndian.AppendUint64(w.out, offset)
	}
	w.out = append(w.out, 0) // no nested documents

	slices.SortFunc(w.ids, func(a, b idPostings) int { return strings.Compare(a.id, b.id) })
	for _, document := range w.ids {
		b.keys = append(b.keys, document.id)
	}
	ids, err := w.field(len(w.ids), func(i int) ([]byte, []newPosting) { return []byte(w.ids[i].id), w.ids[i].postings })
	if err != nil {
		return nil, err
	}
	terms, err := w.field(len(in.terms), func(n int) ([]byte, []newPosting) {
		return in.spelling(in.terms[n]), in.postings[in.ends[n]:in.ends[n+1]]
	})
	if err != nil {
		return nil, err
	}
	ids, terms = w.fieldHeader(idField, ids), w.fieldHeader(termsField, terms)
	b.fieldsIndex = w.offset()
	b.data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(w.out, 2), ids), terms)
	return b, nil
}

// field writes the postings and the dictionary of count terms, which come in
// order, and returns the offset of the section that describes them.
func (w *writer) field(count int, term func(i int) ([]byte, []newPosting)) (uint64, error) {
	const usualEntry = 16
	var dictionary bytes.Buffer
	dictionary.Grow(count * usualEntry)
	builder, err := vellum.New(&dictionary, &vellum.BuilderOpts{Encoder: 1, RegistryMRUSize: 1})
	for i := 0; i < count && err == nil; i++ {
		spelling, postings := term(i)
		err = builder.Insert(spelling, w.postings(postings))
	}
	if err == nil {
		err = builder.Close()
	}
	start := w.offset()
	w.out = append(appendNumbers(w.out, uint64(dictionary.Len())), dictionary.Bytes()...)
	section := w.offset()
	w.out = appendNumbers(w.out, math.MaxUint64, math.MaxUint64, start) // no doc values
	return section, err
}

func (w *writer) fieldHeader(name string, section uint64) uint64 {
	start := w.offset()
	w.out = append(appendNumbers(w.out, uint64(len(name))), name...)
	w.out = appendNumbers(w.out, uint64(index.IndexField|index.StoreField), 1)
	w.out = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint16(w.out, zap.SectionInvertedTextIndex), section)
	return start
}

// postings writes a term's postings and returns its value in the dictionary.
func (w *writer) postings(postings []newPosting) uint64 {
	if len(postings) == 1 {
		return zap.FSTValEncode1Hit(uint64(postings[0].passage), uint64(postings[0].counts))
	}
	chunkSize := len(w.stored) / (len(postings)/chunkPostings + 1)
	chunks := (len(w.stored)-1)/chunkSize + 1
	frequencies := w.offset()
	w.out = appendNumbers(w.out, uint64(chunks))
	data, rest := w.scratch[:0], postings
	for chunk := 1; chunk <= chunks; chunk++ {
		for ; len(rest) > 0 && int(rest[0].passage) < chunk*chunkSize; rest = rest[1:] {
			if counts := rest[0].counts; counts == 1 {
				data = append(data, 0)
			} else {
				data = binary.AppendUvarint(append(data, 1<<1), uint64(counts))
			}
		}
		w.out = appendNumbers(w.out, uint64(len(data)))
	}
	w.out = append(w.out, data...)
	start := w.offset()
	w.scratch = appendRoaring(data[:0], postings)
	w.out = append(appendNumbers(w.out, frequencies, 0, uint64(len(w.scratch))), w.scratch...) // no locations
	return start
}

// appendRoaring appends the passages as a portable Roaring bitmap of one container,
// of the kind that is smallest.
func appendRoaring(dst []byte, postings []newPosting) []byte {
	runs := 1
	for i := 1; i < len(postings); i++ {
		runs += int(min(postings[i].passage-postings[i-1].passage-1, 1))
	}
	asRuns := 1+2*runs < min(len(postings), roaringMaxArray)
	dst = append(binary.LittleEndian.AppendUint32(dst, roaringCookie), 0, 0, 0) // whether it has runs, and the key 0
	dst = binary.LittleEndian.AppendUint16(dst, uint16(len(postings)-1))
	if asRuns {
		dst[len(dst)-5] = 1
		return appendRuns(binary.LittleEndian.AppendUint16(dst, uint16(runs)), postings)
	}
	if len(postings) <= roaringMaxArray {
		for _, p := range postings {
			dst = binary.LittleEndian.AppendUint16(dst, p.passage)
		}
		return dst
	}
	var bits [maxPassages / 8]byte
	for _, p := range postings {
		bits[p.passage/8] |= 1 << (p.passage % 8)
	}
	return append(dst, bits[:]...)
}

// appendRuns appends the start of each run of passages, and how many follow that.
func appendRuns(dst []byte, postings []newPosting) []byte {
	start := postings[0].passage
	for i, p := range postings {
		if last := i+1 == len(postings); last || postings[i+1].passage != p.passage+1 {
			dst = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(dst, start), p.passage-start)
			if !last {
				start = postings[i+1].passage
			}
		}
	}
	return dst
}
