package bleve

import (
	"context"
	"runtime/debug"

	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// view is a snapshot as seen from some spaces.
type view struct {
	snapshot
	index   *Index
	reader  index.IndexReader
	visible []bool // by space
	sum     indexer.Totals

	postings postingsReader
	scorer   *scorer
}

// View implements indexer.Index.
func (x *Index) View(_ context.Context, spaces []model.Space) (_ indexer.View, err error) {
	defer x.guard(&err, debug.SetPanicOnFault(true))
	x.touch()
	reader, s, err := x.snapshot()
	if err != nil {
		return nil, err
	}
	v := &view{
		snapshot: s, index: x, reader: reader,
		visible:  make([]bool, len(s.spaces)),
		postings: postingsReader{index: x, parts: s.parts, dictionaries: make([]segment.TermDictionary, len(s.parts))},
	}
	for _, space := range spaces {
		if n, ok := s.spaces[space]; ok && !v.visible[n] {
			v.visible[n] = true
			addTotals(&v.sum, s.totals[n])
		}
	}
	return v, nil
}

func (v *view) Close() {
	if v.scorer != nil {
		scorers.Put(v.scorer)
	}
	_ = v.reader.Close() // It only unmaps segments that were merged away.
}

func (v *view) Languages(context.Context) (analysis.Languages, error) { return v.sum.Languages, nil }

func (v *view) sees(p *part, doc uint32) bool {
	return v.visible[p.documents[doc].space] && !p.dead.has(doc)
}
