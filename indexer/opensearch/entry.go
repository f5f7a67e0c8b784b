package opensearch

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// A term's frequency in the cluster packs its counts in the fields, with room to add
// up two terms of a clause. Their 24 bits fit a score. counts.painless unpacks them.
var frequencyShifts = [analysis.Fields]int{analysis.Boilerplate: 12, analysis.Heading: 14, analysis.Title: 17, analysis.Path: 21}

// maxTerms, in bytes, bounds the terms of a document, and also those of all its
// passages. That keeps it under the cluster's limits on a request and on a string,
// and is about three million different words.
const maxTerms = 40 << 20

// entry is a document as the cluster gets it. Its passages are nested in it, so they
// are replaced together.
type entry struct {
	ID           model.RecordID    `json:"id"`
	Space        string            `json:"space"`
	Path         string            `json:"path"`
	Modified     int64             `json:"modified"`
	Time         int64             `json:"time"` // in microseconds, to sort by
	Stamp        int64             `json:"stamp"`
	Language     analysis.Language `json:"language"`
	Layout       []byte            `json:"layout,omitempty"`
	PassageCount int               `json:"passageCount"`
	scored
	Passages []passageEntry `json:"passages"`
}

type passageEntry struct {
	Number int `json:"number"`
	scored
}

// scored is what a document and a passage are scored by.
type scored struct {
	BodyLength  uint32 `json:"bodyLength"`
	TitleLength uint32 `json:"titleLength"`
	PathLength  uint32 `json:"pathLength"`
	// Terms has a line for each, with a tab before a frequency that is not 1.
	Terms string `json:"terms"`
}

// termFrequency is a term, by its analyzer's number.
type termFrequency struct {
	term      uint32
	frequency int
}

func frequency(body int, rest analysis.Counts) int {
	for f := analysis.Title; f < analysis.Fields; f++ {
		body |= rest.In(f) << frequencyShifts[f]
	}
	return body
}

func spaceKey(space model.Space) string {
	return strconv.FormatUint(uint64(space.Host), 10) + "/" + space.Folder
}

// newEntry finishes the document that a has analysed. One with too many terms is not
// whole: it keeps the most frequent and is a candidate for every grep, or its last
// passages are left out.
func newEntry(d *indexer.Document, a *analysis.Analyzer, layout []byte) (e entry, whole bool) {
	document := a.Finish()
	e = entry{
		ID: d.ID, Space: spaceKey(d.Space), Path: indexer.FoldPath(d.Path), Modified: d.Modified.Unix(), Stamp: int64(d.Stamp),
		Time: d.Modified.UnixMicro(), Language: document.Language, Layout: layout, PassageCount: len(document.Passages),
	}
	sums, room := map[uint32]analysis.DocumentCounts{}, maxTerms
	var terms []termFrequency
	for n, p := range document.Passages {
		terms = terms[:0]
		for _, in := range p.Postings {
			sums[in.Term] = sums[in.Term].With(in.Counts)
			terms = append(terms, termFrequency{in.Term, frequency(in.Counts.In(analysis.Body), in.Counts)})
		}
		if room > 0 {
			part, _ := newScored(a, terms, p.Lengths)
			e.Passages, room = append(e.Passages, passageEntry{n, part}), room-len(part.Terms)
		}
	}
	terms = terms[:0]
	for term, sum := range sums {
		terms = append(terms, termFrequency{term, frequency(int(sum.Body), sum.Rest)})
	}
	if e.scored, whole = newScored(a, terms, document.Lengths()); !whole {
		slices.SortFunc(terms, func(p, q termFrequency) int { return cmp.Or(q.frequency-p.frequency, cmp.Compare(p.term, q.term)) })
		e.scored, _ = newScored(a, terms, document.Lengths())
		e.Terms += analysis.Opaque
	}
	return e, whole && len(e.Passages) == e.PassageCount
}

func newScored(a *analysis.Analyzer, terms []termFrequency, lengths analysis.Lengths) (s scored, whole bool) {
	text := make([]byte, 0, min(12*len(terms), maxTerms))
	// The cluster refuses a field whose frequencies add up to over 31 bits.
	room := math.MaxInt32 - len(terms) - 1
	for ; len(terms) > 0 && len(text) <= maxTerms; terms = terms[1:] {
		text = append(text, a.Term(terms[0].term)...)
		if frequency := terms[0].frequency; frequency > 1 && frequency <= room {
			text, room = strconv.AppendInt(append(text, '\t'), int64(frequency), 10), room-frequency
		}
		text = append(text, '\n')
	}
	return scored{lengths[analysis.Body], lengths[analysis.Title], lengths[analysis.Path], string(text)}, len(terms) == 0
}
