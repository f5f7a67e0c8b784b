package opensearch

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// A term's frequency in the cluster packs its counts in the three fields, with
// room to add up the terms of a clause. counts.painless unpacks them.
const titleShift, pathShift = 13, 18

// maxTerms, in bytes, keeps a document under the cluster's limits on a request
// and on a string. That is about three million different words.
const maxTerms = 40 << 20

// entry is a document as the cluster gets it.
type entry struct {
	ID          model.RecordID    `json:"id"`
	Space       string            `json:"space"`
	Path        string            `json:"path"`
	Modified    int64             `json:"modified"`
	Stamp       int64             `json:"stamp"`
	Language    analysis.Language `json:"language"`
	BodyLength  uint32            `json:"bodyLength"`
	TitleLength uint32            `json:"titleLength"`
	PathLength  uint32            `json:"pathLength"`
	// Terms has a line for each, with a tab before a frequency that is not 1.
	Terms string `json:"terms"`
}

func spaceKey(space model.Space) string {
	return strconv.FormatUint(uint64(space.Host), 10) + "/" + space.Folder
}

// newEntry finishes the document that a has analysed. One with too many terms is
// not whole: it keeps the most frequent, and is a candidate for every grep.
func newEntry(d *indexer.Document, a *analysis.Analyzer) (e entry, whole bool) {
	postings, summary := a.Finish()
	terms, whole := spell(a, postings)
	if !whole {
		slices.SortStableFunc(postings, func(p, q analysis.Posting) int { return cmp.Compare(q.Counts, p.Counts) })
		terms, _ = spell(a, postings)
		terms = append(terms, analysis.Opaque...)
	}
	return entry{
		ID: d.ID, Space: spaceKey(d.Space), Path: norm.NFC.String(d.Path), Modified: d.Modified.Unix(), Stamp: int64(d.Stamp),
		Language: summary.Language, Terms: string(terms),
		BodyLength: summary.Lengths[analysis.Body], TitleLength: summary.Lengths[analysis.Title], PathLength: summary.Lengths[analysis.Path],
	}, whole
}

func spell(a *analysis.Analyzer, postings []analysis.Posting) (terms []byte, whole bool) {
	terms = make([]byte, 0, min(12*len(postings), maxTerms))
	// The cluster refuses a document whose frequencies add up to over 31 bits.
	room := math.MaxInt32 - len(postings) - 1
	for _, p := range postings {
		if len(terms) > maxTerms {
			return terms, false
		}
		terms = append(terms, a.Term(p.Term)...)
		frequency := p.Counts.In(analysis.Body) | p.Counts.In(analysis.Title)<<titleShift | p.Counts.In(analysis.Path)<<pathShift
		if frequency > 1 && frequency <= room {
			terms, room = strconv.AppendInt(append(terms, '\t'), int64(frequency), 10), room-frequency
		}
		terms = append(terms, '\n')
	}
	return terms, true
}
