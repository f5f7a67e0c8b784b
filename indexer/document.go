package indexer

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"path"
	"strings"
	"sync"

	"inseam/indexer/analysis"
	"inseam/indexer/extract"
	"inseam/storage/blob"
	"inseam/storage/model"
)

var blockBuffers = sync.Pool{New: func() any { return new([]byte) }}

// pieces is a text in parts of a size that a processor's cache holds.
type pieces interface {
	Blocks() int
	AppendBlock(dst []byte, n int) ([]byte, error)
}

// Prepare lets the index analyse a record that is about to be committed, while the
// caller has its text in memory. It changes no result, only saves time.
func (x *Indexer) Prepare(ctx context.Context, network model.NetworkID, r *model.Record, text []byte) {
	f := x.follower(network)
	index, release, err := f.acquire()
	if err != nil {
		return
	}
	defer release()
	if preparer, ok := index.(Preparer); ok {
		preparer.Prepare(ctx, f.document(r, func() (pieces, error) { return blob.CutText(text), nil }))
	}
}

// document describes a record, whose text is opened when it is needed.
func (f *follower) document(r *model.Record, open func() (pieces, error)) Document {
	d := Document{
		ID: r.ID, Space: r.Space(), Path: r.Path, Modified: r.Modified,
		Content: binary.LittleEndian.Uint64(r.Digest[:]), Stamp: stamp(r), Size: len(r.Path),
	}
	if r.HasText() {
		d.Size += int(r.Size)
	}
	d.Analyze = func(ctx context.Context, a *analysis.Analyzer) error {
		a.Add(analysis.Path, []byte(r.Path))
		title := r.Title
		if title == "" {
			title = strings.TrimSuffix(r.Name(), path.Ext(r.Path))
		}
		a.Add(analysis.Title, []byte(title))
		if !r.HasText() {
			return nil
		}
		if GrepKey(r) != r.Text {
			a.AddOpaque()
		}
		text, err := open()
		if err == nil {
			err = addText(ctx, a, text)
		}
		if errors.Is(err, blob.ErrDamaged) {
			// One bad blob must not stop the index. As a candidate for every grep,
			// the document shows its damage instead of passing for a miss.
			f.log.Warn("stored text is damaged, so it is not searchable", "path", r.Path, "error", err)
			a.AddOpaque()
			return nil
		}
		return err
	}
	return d
}

// GrepKey names the blob that grep searches: a document's source where that is
// text of its own, as in HTML, and otherwise its text.
func GrepKey(r *model.Record) model.BlobKey {
	if !r.Source.IsZero() && r.Source != r.Text {
		if format, _ := extract.ForMime(r.Mime, extract.Options{}); format.Source {
			return r.Source
		}
	}
	return r.Text
}

func addText(ctx context.Context, a *analysis.Analyzer, text pieces) (err error) {
	buffer := blockBuffers.Get().(*[]byte)
	defer blockBuffers.Put(buffer)
	piece := (*buffer)[:0]
	defer func() { *buffer = piece }()
	for n := range text.Blocks() {
		if piece, err = text.AppendBlock(piece, n); err != nil {
			return err
		}
		// A block may end inside a long line, and so inside an identifier.
		end := len(piece)
		if n+1 < text.Blocks() {
			if end = analysis.LastBreak(piece); end == 0 {
				end = len(piece)
				a.AddOpaque()
			}
		}
		a.Add(analysis.Body, piece[:end])
		if piece = append(piece[:0], piece[end:]...); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func stamp(r *model.Record) uint64 {
	h := fnv.New64a()
	fixed := binary.AppendVarint(binary.AppendUvarint(nil, uint64(r.Host)), r.Modified.UnixNano())
	for _, part := range [][]byte{fixed, r.Digest[:], r.Text[:], r.Source[:], []byte(r.Path), {0}, []byte(r.Title)} {
		_, _ = h.Write(part) // It never fails.
	}
	return h.Sum64()
}
