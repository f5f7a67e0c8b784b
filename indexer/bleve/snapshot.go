package bleve

import (
	"maps"
	"slices"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// spaceTotals sums up the live documents of one space.
type spaceTotals struct {
	space uint32
	indexer.Totals
}

func addTotals(sum *indexer.Totals, more indexer.Totals) {
	sum.Documents += more.Documents
	sum.Passages += more.Passages
	sum.Languages |= more.Languages
	for f := range sum.Lengths {
		sum.Lengths[f] += more.Lengths[f]
	}
}

// part is a segment within a snapshot.
type part struct {
	*table
	id      uint64
	segment segment.Segment
	// The snapshot numbers its documents and its passages from these on.
	firstDocument, firstPassage uint32

	dead   bitset // of documents
	live   uint64 // passages
	totals []spaceTotals
}

// snapshot is one state of the index, ready for scoring. It does not change. Its
// segments may be read only while a reader of the same state is open.
type snapshot struct {
	of                  *scorch.IndexSnapshot
	parts               []*part
	documents, passages int
	spaces              map[model.Space]uint32
	totals              []indexer.Totals // by space
}

// alone reports whether just one document, live or not, has this content.
func (s *snapshot) alone(content uint64) bool {
	seen := 0
	for _, p := range s.parts {
		if !p.remainders.has(p.remainder(content)) {
			continue
		}
		for i, _ := slices.BinarySearch(p.contents, content); i < len(p.contents) && p.contents[i] == content; i++ {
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
		p.segment, p.firstDocument, p.firstPassage = source.Segment(), uint32(next.documents), uint32(next.passages)
		if p.table == nil {
			if err := next.load(p); err != nil {
				return next, err
			}
		}
		if live := source.Count(); live != p.live {
			p.live = live
			p.sumUp(source, len(next.spaces))
		}
		next.parts, next.documents, next.passages = append(next.parts, p), next.documents+len(p.documents), next.passages+len(p.passages)
	}
	next.totals = make([]indexer.Totals, len(next.spaces))
	for _, p := range next.parts {
		for _, t := range p.totals {
			addTotals(&next.totals[t.space], t.Totals)
		}
	}
	return next, nil
}

// load reads a segment's table, and numbers the spaces that are new.
func (s *snapshot) load(p *part) (err error) {
	shared := true
	p.table, err = readTable(p.segment, func(space model.Space) uint32 {
		if _, known := s.spaces[space]; !known {
			if shared {
				own := make(map[model.Space]uint32, len(s.spaces)+1)
				maps.Copy(own, s.spaces)
				s.spaces, shared = own, false
			}
			s.spaces[space] = uint32(len(s.spaces))
		}
		return s.spaces[space]
	})
	return err
}

// sumUp works out which documents are deleted, and sums up the others.
func (p *part) sumUp(source *scorch.SegmentSnapshot, spaces int) {
	if deleted := source.Deleted(); deleted != nil {
		p.dead = newBitset(len(p.documents))
		deleted.Iterate(func(passage uint32) bool { p.dead.add(p.passages[passage].document); return true })
	}
	sums := make([]spaceTotals, spaces)
	for doc, d := range p.documents {
		if !p.dead.has(uint32(doc)) {
			sums[d.space].space = d.space
			addTotals(&sums[d.space].Totals, indexer.Totals{
				Documents: 1, Passages: int(d.end - d.first), Languages: analysis.Languages(0).With(d.language),
				Lengths: [...]int{int(d.body), int(d.title), int(d.path)},
			})
		}
	}
	p.totals = slices.Clone(slices.DeleteFunc(sums, func(t spaceTotals) bool { return t.Documents == 0 }))
}
