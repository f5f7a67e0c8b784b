package bleve

import (
	"math"
	"slices"
	"sync"

	segment "github.com/blevesearch/scorch_segment_api/v2"

	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// documentRow is what scoring needs of a document, whose passages are those from first up to end.
type documentRow struct {
	first, end  uint32
	space       uint32
	body        uint32
	title, path uint16
	language    analysis.Language
}

func (d *documentRow) lengths(body uint32) analysis.Lengths {
	return analysis.Lengths{body, uint32(d.title), uint32(d.path)}
}

// passageRow is what scoring needs of a passage.
type passageRow struct {
	document, body uint32
}

// table is a segment's entries, decoded. What zap calls a document is a passage here.
type table struct {
	passages []passageRow
	bigrams  []analysis.BigramFilter // by passage; they point into the segment

	documents []documentRow
	pairs     []analysis.PairFilter // they point into the segment
	ids       []model.RecordID
	times     []int64  // in microseconds
	contents  []uint64 // sorted
	// remainders has those of the contents. It spares most searches for one that is absent.
	remainders bitset

	sortOnce sync.Once
	byTime   []uint32
}

// readTable reads every entry of a segment. It asks for the number of each document's space.
func readTable(s segment.Segment, number func(model.Space) uint32) (*table, error) {
	count := int(s.Count())
	t := &table{passages: make([]passageRow, 0, count), bigrams: make([]analysis.BigramFilter, 0, count)}
	for len(t.passages) < count {
		doc, first := uint32(len(t.documents)), uint32(len(t.passages))
		e, err := readEntry(s, first)
		if err != nil {
			return nil, err
		}
		t.passages, t.bigrams = append(t.passages, passageRow{doc, e.lengths[analysis.Body]}), append(t.bigrams, e.bigrams)
		for len(e.further.rest) > 0 && !e.further.short {
			body := uint32(e.further.number())
			t.passages, t.bigrams = append(t.passages, passageRow{doc, body}), append(t.bigrams, e.further.sized())
			t.passages[first].body -= body
		}
		if e.further.short || len(t.passages) > count {
			return nil, errEntry
		}
		t.documents = append(t.documents, documentRow{
			first: first, end: uint32(len(t.passages)), space: number(model.Space{Host: e.host, Folder: string(e.folder)}), language: e.language,
			body: e.lengths[analysis.Body], title: uint16(min(e.lengths[analysis.Title], math.MaxUint16)), path: uint16(e.lengths[analysis.Path]),
		})
		t.pairs = append(t.pairs, e.pairs)
		t.ids, t.times, t.contents = append(t.ids, e.id), append(t.times, e.modified), append(t.contents, e.content)
	}
	slices.Sort(t.contents)
	t.remainders = newBitset(16*len(t.contents) + 1)
	for _, content := range t.contents {
		t.remainders.add(t.remainder(content))
	}
	return t, nil
}

func (t *table) remainder(content uint64) uint32 {
	return uint32(content % uint64(64*len(t.remainders)))
}
