package bleve

import (
	"bytes"
	"encoding/binary"
	"errors"

	segment "github.com/blevesearch/scorch_segment_api/v2"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/passage"
	"inseam/storage/model"
)

// entry is what a segment stores about a document, with its first passage. The
// other passages follow that, and store nothing. It replaces the stored id, the one
// value that zap hands out without decoding or copying, so its slices point into
// the segment.
//
// It is the first passage's bigram filter, ten numbers, the folder and the path.
// Unless the document was indexed whole, before Version 4, a zero, the layout, the
// microseconds of its time, the pair filter and each further passage's length and filter follow.
type entry struct {
	bigrams        analysis.BigramFilter
	id             model.RecordID
	host           model.HostID
	folder, path   []byte
	modified       int64 // in microseconds
	content, stamp uint64
	language       analysis.Language
	lengths        analysis.Lengths
	layout         passage.Layout
	pairs          analysis.PairFilter
	further        decoder
}

func appendSized(dst, value []byte) []byte {
	return append(appendNumbers(dst, uint64(len(value))), value...)
}

func appendEntry(dst []byte, d *indexer.Document, a *analysed) []byte {
	lengths := a.Lengths()
	dst = appendNumbers(appendSized(dst, a.Passages[0].Bigrams),
		uint64(d.ID), uint64(d.Space.Host), uint64(d.Modified.Unix()), d.Content, d.Stamp, uint64(a.Language),
		uint64(lengths[0]), uint64(lengths[1]), uint64(lengths[2]), uint64(len(d.Space.Folder)))
	dst = appendSized(append(append(append(dst, d.Space.Folder...), d.Path...), 0), a.layout)
	dst = appendSized(appendNumbers(dst, uint64(d.Modified.Nanosecond()/1e3)), a.Pairs)
	for _, p := range a.Passages[1:] {
		dst = appendSized(appendNumbers(dst, uint64(p.Lengths[analysis.Body])), p.Bigrams)
	}
	return dst
}

// decoder reads values from the front. After a read past the end it is short, and gives zeros.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) number() uint64 {
	value, size := binary.Uvarint(d.rest)
	d.rest, d.short = d.rest[max(size, 0):], d.short || size <= 0
	return value
}

func (d *decoder) sized() (value []byte) {
	size := d.number()
	if d.short = d.short || size > uint64(len(d.rest)); !d.short {
		value, d.rest = d.rest[:size], d.rest[size:]
	}
	return value
}

var errEntry = errors.New("a document's entry cannot be read")

// readEntry reads the entry of the document that starts with a passage.
func readEntry(s segment.Segment, first uint32) (entry, error) {
	value, err := s.DocID(uint64(first))
	in := decoder{rest: value}
	e := entry{
		bigrams: in.sized(), id: model.RecordID(in.number()), host: model.HostID(in.number()), modified: int64(in.number()) * 1e6,
		content: in.number(), stamp: in.number(), language: analysis.Language(in.number()),
		lengths: analysis.Lengths{uint32(in.number()), uint32(in.number()), uint32(in.number())}, folder: in.sized(),
	}
	e.path, in.rest, _ = bytes.Cut(in.rest, []byte{0})
	if len(in.rest) > 0 {
		e.layout = in.sized()
		e.modified += int64(in.number())
		e.pairs = in.sized()
	}
	if len(e.layout) == 0 {
		e.layout = nil
	}
	if err != nil || in.short {
		return entry{}, errors.Join(errEntry, err)
	}
	e.further = in
	return e, nil
}

func (p *part) entry(doc uint32) (entry, error) { return readEntry(p.segment, p.documents[doc].first) }

// passes applies a filter's globs and times.
func (p *part) passes(filter *indexer.Filter, doc uint32) (bool, error) {
	if inTime := p.inTime(filter, doc); !inTime || filter.Glob == "" && filter.NotGlob == "" {
		return inTime, nil
	}
	e, err := p.entry(doc)
	return filter.PassesPath(string(e.path)), err
}
