package bleve

import (
	"maps"
	"math"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// bitset is a set of small numbers. Those past its end are not in it.
type bitset []uint64

func newBitset(size int) bitset    { return make(bitset, (size+63)/64) }
func (b bitset) add(n uint32)      { b[n/64] |= 1 << (n % 64) }
func (b bitset) has(n uint32) bool { return int(n/64) < len(b) && b[n/64]&(1<<(n%64)) != 0 }

func (b bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// row is what scoring needs of a document.
type row struct {
	space       uint32
	body        uint32
	title, path uint16
	language    analysis.Language
}

// table is a segment's entries, by document number.
type table struct {
	rows     []row
	ids      []model.RecordID
	bigrams  []analysis.BigramFilter // which point into the segment
	contents []uint64
	ordered  []uint64 // contents, sorted
}

// totals sums up the live documents of one space.
type totals struct {
	space     uint32
	documents int
	lengths   [analysis.Fields]int
	languages analysis.Languages
}

func (t *totals) add(other totals) {
	t.documents += other.documents
	t.languages |= other.languages
	for f := range t.lengths {
		t.lengths[f] += other.lengths[f]
	}
}

// part is a segment within a snapshot.
type part struct {
	*table
	id      uint64
	segment segment.Segment
	base    uint32 // the snapshot's number for its first document
	dead    bitset
	live    uint64
	totals  []totals
}

// snapshot is one state of the index, ready for scoring. It does not change. Its
// segments may be read only while a reader of the same state is open.
type snapshot struct {
	of     *scorch.IndexSnapshot
	parts  []*part
	size   int
	spaces map[model.Space]uint32
	totals []totals // by space
}

func (s *snapshot) part(doc uint32) (*part, uint32) {
	p := s.parts[sort.Search(len(s.parts), func(i int) bool { return s.parts[i].base > doc })-1]
	return p, doc - p.base
}

// alone reports whether just one document, live or not, has this content.
func (s *snapshot) alone(content uint64) bool {
	seen := 0
	for _, p := range s.parts {
		for i, _ := slices.BinarySearch(p.ordered, content); i < len(p.ordered) && p.ordered[i] == content; i++ {
			if seen++; seen > 1 {
				return false
			}
		}
	}
	return true
}

// snapshots makes each snapshot from the last, reading only the new segments.
type snapshots struct {
	mu   sync.Mutex
	last snapshot
}

// snapshot returns the present state, and the reader that keeps it open.
func (x *Index) snapshot() (index.IndexReader, snapshot, error) {
	c := &x.snapshots
	c.mu.Lock()
	defer c.mu.Unlock()
	reader, err := x.scorch.Reader()
	if err != nil {
		return nil, snapshot{}, err
	}
	if current := reader.(*scorch.IndexSnapshot); current != c.last.of {
		next, err := c.last.successor(current)
		if err != nil {
			_ = reader.Close()
			return nil, snapshot{}, x.fail(err)
		}
		c.last = next
	}
	return reader, c.last, nil
}

func (s *snapshot) successor(of *scorch.IndexSnapshot) (snapshot, error) {
	next := snapshot{of: of, spaces: s.spaces}
	for _, source := range of.Segments() {
		p := &part{id: source.Id()}
		// A segment keeps its id when it moves from memory to a file, but must be read again.
		if i := slices.IndexFunc(s.parts, func(old *part) bool { return old.segment == source.Segment() }); i >= 0 {
			*p = *s.parts[i]
		}
		p.segment, p.base = source.Segment(), uint32(next.size)
		if p.table == nil {
			if err := next.load(p); err != nil {
				return next, err
			}
		}
		if live := source.Count(); live != p.live {
			p.live = live
			p.tally(source, len(next.spaces))
		}
		next.parts, next.size = append(next.parts, p), next.size+len(p.rows)
	}
	next.totals = make([]totals, len(next.spaces))
	for _, p := range next.parts {
		for _, t := range p.totals {
			next.totals[t.space].add(t)
		}
	}
	return next, nil
}

// load reads a segment's table, and numbers the spaces that are new.
func (s *snapshot) load(p *part) error {
	n := int(p.segment.Count())
	p.table = &table{
		rows: make([]row, n), ids: make([]model.RecordID, n), contents: make([]uint64, n),
		bigrams: make([]analysis.BigramFilter, n),
	}
	shared := true
	for doc := range n {
		e, err := readEntry(p.segment, uint32(doc))
		if err != nil {
			return err
		}
		in := model.Space{Host: e.host, Folder: string(e.folder)}
		space, known := s.spaces[in]
		if !known {
			if shared {
				own := make(map[model.Space]uint32, len(s.spaces)+1)
				maps.Copy(own, s.spaces)
				s.spaces, shared = own, false
			}
			space = uint32(len(s.spaces))
			s.spaces[in] = space
		}
		p.rows[doc] = row{
			space: space, language: e.Language, body: e.Lengths[analysis.Body],
			title: uint16(min(e.Lengths[analysis.Title], math.MaxUint16)), path: uint16(e.Lengths[analysis.Path]),
		}
		p.ids[doc], p.contents[doc], p.bigrams[doc] = e.id, e.content, e.bigrams
	}
	p.ordered = slices.Clone(p.contents)
	slices.Sort(p.ordered)
	return nil
}

// tally works out which documents are deleted, and sums up the others.
func (p *part) tally(source *scorch.SegmentSnapshot, spaces int) {
	if deleted := source.Deleted(); deleted != nil {
		p.dead = newBitset(len(p.rows))
		deleted.Iterate(func(doc uint32) bool { p.dead.add(doc); return true })
	}
	sums := make([]totals, spaces)
	for doc, r := range p.rows {
		if !p.dead.has(uint32(doc)) {
			t := &sums[r.space]
			t.space, t.documents, t.languages = r.space, t.documents+1, t.languages.With(r.language)
			t.lengths[analysis.Body] += int(r.body)
			t.lengths[analysis.Title] += int(r.title)
			t.lengths[analysis.Path] += int(r.path)
		}
	}
	p.totals = slices.Clone(slices.DeleteFunc(sums, func(t totals) bool { return t.documents == 0 }))
}
