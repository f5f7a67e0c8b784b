package vectors

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"inseam/indexer/meaning/kernel"
	"inseam/storage/model"
)

// Query asks for the passages nearest to a vector.
type Query struct {
	Model  Model
	Vector []float32
	// Pass chooses the documents to search.
	Pass func(Document) bool
	// Documents is how many are wanted at least, if that many pass.
	Documents int
	// Also has documents whose nearest passages are wanted however far they are.
	Also []model.RecordID
}

// Match is a passage with its cosine.
type Match struct {
	Document
	Start, End int
	Cosine     float32
	Vector     Vector
}

const (
	// The rows that are read from the file: this many, and one in rescoredShare of all.
	leastRescored, rescoredShare = 320, 256
	// alsoRescored is how many are read of each document in Also.
	alsoRescored = 3
)

// signsOf returns a bit for each value, which is set where that is negative.
func signsOf(values []float32) (signs []uint64) {
	for part := range slices.Chunk(values, 64) {
		var word uint64
		for i, v := range part {
			var bit uint64
			if v < 0 {
				bit = 1
			}
			word |= bit << i
		}
		signs = append(signs, word)
	}
	return signs
}

// across returns a vector without its part along the centre, in which stored vectors hardly differ.
func (m Model) across(vector []float32) []float32 {
	along, rest := kernel.Dot(vector, m.Centre)/max(kernel.Dot(m.Centre, m.Centre), 1e-9), make([]float32, len(vector))
	for i, v := range vector {
		rest[i] = v - along*m.Centre[i]
	}
	return rest
}

// sketch is a query in two bits for each dimension: its sign, and whether it is among
// the larger third. There a sign that differs counts three times.
type sketch struct{ signs, large []uint64 }

func newSketch(centred []float32) sketch {
	shortfall := make([]float32, len(centred))
	typical := float32(math.Sqrt(float64(kernel.Dot(centred, centred)) / float64(len(centred))))
	for i, v := range centred {
		shortfall[i] = typical - max(v, -v)
	}
	return sketch{signsOf(centred), signsOf(shortfall)}
}

// measure sets the distance of each row of signs, and returns the least.
func (q *sketch) measure(distances []uint16, signs []uint64) uint16 {
	least, own, large := uint16(math.MaxUint16), q.signs, q.large[:len(q.signs)]
	for row := range distances {
		all, heavy := 0, 0
		for i, word := range signs[row*len(own):][:len(own)] {
			differing := word ^ own[i]
			all += bits.OnesCount64(differing)
			heavy += bits.OnesCount64(differing & large[i])
		}
		distances[row] = uint16(all + 2*heavy)
		least = min(least, distances[row])
	}
	return least
}

// scan is the distances of one search, by row.
type scan struct {
	distances []uint16
	passed    []scanned
}

// scanned is a document that passed, with its least distance.
type scanned struct {
	first, rows int32
	least       uint16
}

var scans = sync.Pool{New: func() any { return new(scan) }}

// histogram counts distances.
type histogram []int32

// within returns the least distance within which n lie.
func (h histogram) within(n int) uint16 {
	for distance, count := range h {
		if n -= int(count); n <= 0 {
			return uint16(distance)
		}
	}
	return uint16(len(h))
}

// Search returns the nearest passages, the nearest first, or none if the store is of another model.
func (s *Store) Search(q Query) ([]Match, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.model.Is(q.Model) {
		return nil, nil
	}
	rows := s.candidates(q)
	matches, base := make([]Match, 0, len(rows)), kernel.Dot(q.Vector, s.model.Centre)
	err := s.readRows(rows, func(e *entry, p Passage) {
		matches = append(matches, Match{e.Document, p.Start, p.End, base + p.Vector.Dot(q.Vector), p.Vector})
	})
	if err != nil {
		s.markDamaged()
		return nil, err
	}
	slices.SortFunc(matches, func(a, b Match) int {
		if a.Cosine != b.Cosine {
			return cmp.Compare(b.Cosine, a.Cosine)
		}
		return cmp.Or(cmp.Compare(a.ID, b.ID), a.Start-b.Start)
	})
	return matches, nil
}

// candidates returns the rows whose signs are nearest: of all rows, of the nearest
// documents, lest a long one crowd out the rest, and of each document in Also.
func (c *contents) candidates(q Query) (rows []int32) {
	sc := scans.Get().(*scan)
	defer scans.Put(sc)
	words, query := c.words(), newSketch(c.model.across(q.Vector))
	sc.distances, sc.passed = slices.Grow(sc.distances[:0], len(c.signs)/words)[:len(c.signs)/words], sc.passed[:0]
	ofRows, ofDocuments, total := make(histogram, 3*64*words+1), make(histogram, 3*64*words+1), 0
	for i := range c.entries {
		if e := &c.entries[i]; !e.dead && e.Passages > 0 && q.Pass(e.Document) {
			distances := sc.distances[e.first:][:e.Passages]
			least := query.measure(distances, c.signs[int(e.first)*words:])
			for _, distance := range distances {
				ofRows[distance]++
			}
			ofDocuments[least]++
			sc.passed, total = append(sc.passed, scanned{e.first, e.Passages, least}), total+len(distances)
		}
	}
	wanted := leastRescored + total/rescoredShare + q.Documents
	rowLimit, documentLimit := ofRows.within(wanted), ofDocuments.within(q.Documents)
	for _, d := range sc.passed {
		if d.least > max(rowLimit, documentLimit) {
			continue
		}
		for row := d.first; row < d.first+d.rows; row++ {
			// Ties are bounded, as any number of passages may be the same.
			if distance := sc.distances[row]; distance < rowLimit || distance <= max(rowLimit, d.least) && len(rows) < 4*wanted {
				rows = append(rows, row)
			}
		}
	}
	for _, id := range q.Also {
		if n, ok := c.byID[id]; ok && q.Pass(c.entries[n].Document) {
			rows = sc.appendNearest(rows, &c.entries[n])
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func (sc *scan) appendNearest(rows []int32, e *entry) []int32 {
	distances := sc.distances[e.first:][:e.Passages]
	for range min(alsoRescored, len(distances)) {
		i := slices.Index(distances, slices.Min(distances))
		rows, distances[i] = append(rows, e.first+int32(i)), math.MaxUint16
	}
	return rows
}
