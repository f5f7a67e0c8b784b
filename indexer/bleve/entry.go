package bleve

import (
	"encoding/binary"
	"errors"
	"time"

	segment "github.com/blevesearch/scorch_segment_api/v2"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// entry is what a segment stores about each document. It replaces the
// stored id, the one value that zap hands out without decoding or copying, so
// its slices point into the segment.
type entry struct {
	bigrams        analysis.BigramFilter
	id             model.RecordID
	host           model.HostID
	folder, path   []byte
	modified       int64 // in seconds
	content, stamp uint64
	analysis.Summary
}

func appendEntry(dst []byte, d *indexer.Document, summary analysis.Summary, bigrams []byte) []byte {
	dst = append(appendNumbers(dst, uint64(len(bigrams))), bigrams...)
	dst = appendNumbers(dst,
		uint64(d.ID), uint64(d.Space.Host), uint64(d.Modified.Unix()), d.Content, d.Stamp, uint64(summary.Language),
		uint64(summary.Lengths[0]), uint64(summary.Lengths[1]), uint64(summary.Lengths[2]), uint64(len(d.Space.Folder)))
	return append(append(dst, d.Space.Folder...), d.Path...)
}

var errEntry = errors.New("a document's entry cannot be read")

func readEntry(s segment.Segment, doc uint32) (entry, error) {
	value, err := s.DocID(uint64(doc))
	length, size := binary.Uvarint(value)
	if err != nil || size <= 0 || length > uint64(len(value)-size) {
		return entry{}, errors.Join(errEntry, err)
	}
	bigrams, value := value[size:][:length], value[size:][length:]
	var n [10]uint64
	for i := range n {
		if n[i], size = binary.Uvarint(value); size <= 0 {
			return entry{}, errEntry
		}
		value = value[size:]
	}
	if n[9] > uint64(len(value)) {
		return entry{}, errEntry
	}
	return entry{
		bigrams: bigrams, id: model.RecordID(n[0]), host: model.HostID(n[1]), folder: value[:n[9]], path: value[n[9]:],
		modified: int64(n[2]), content: n[3], stamp: n[4],
		Summary: analysis.Summary{
			Language: analysis.Language(n[5]), Lengths: [analysis.Fields]uint32{uint32(n[6]), uint32(n[7]), uint32(n[8])},
		},
	}, nil
}

// passes applies a filter's path and times, the latter to the second.
func (p *part) passes(filter *indexer.Filter, doc uint32) (bool, error) {
	if filter.Glob == "" && filter.After.IsZero() && filter.Before.IsZero() {
		return true, nil
	}
	e, err := readEntry(p.segment, doc)
	return (filter.After.IsZero() || e.modified >= filter.After.Unix()) &&
		(filter.Before.IsZero() || time.Unix(e.modified, 0).Before(filter.Before)) && filter.PassesPath(string(e.path)), err
}
