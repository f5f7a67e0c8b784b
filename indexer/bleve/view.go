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
	sum     totals

	dictionaries []segment.TermDictionary // by part, opened as needed
	list         segment.PostingsList
	iterator     segment.PostingsIterator
	term         []byte
	passing      []hit
	board        *board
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
		visible: make([]bool, len(s.spaces)), dictionaries: make([]segment.TermDictionary, len(s.parts)),
	}
	for _, space := range spaces {
		if n, ok := s.spaces[space]; ok && !v.visible[n] {
			v.visible[n] = true
			v.sum.add(s.totals[n])
		}
	}
	return v, nil
}

func (v *view) Close() {
	if v.board != nil {
		boards.Put(v.board)
	}
	_ = v.reader.Close() // It only unmaps segments that were merged away.
}

func (v *view) Languages(context.Context) (analysis.Languages, error) { return v.sum.languages, nil }

func (v *view) sees(p *part, doc uint32) bool {
	return v.visible[p.rows[doc].space] && !p.dead.has(doc)
}
