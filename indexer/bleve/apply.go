package bleve

import (
	"context"
	"encoding/binary"
	"iter"
	"runtime/debug"
	"sync/atomic"
	"time"

	index "github.com/blevesearch/bleve_index_api"
	"golang.org/x/sync/errgroup"

	"inseam/indexer"
	"inseam/indexer/cores"
	"inseam/storage/model"
)

const (
	// A batch is shared among cores only in parts of at least this much text:
	// each part becomes a segment, and pays for its own dictionary.
	minShare = 2 << 20
	// documentCost weighs a document against bytes of text.
	documentCost = 2 << 10
	// Fewer documents than this are changes that someone waits for, and give way to no search.
	bulkDocuments = 64
	// A segment of this size is worth keeping out of scorch's in-memory merge.
	largeSegment = 512 << 10
	// maxUnmerged lets two cores hand their segments over without waiting for the disk.
	maxUnmerged = 2
)

// documentKey is a record's id as scorch knows it.
func documentKey(id model.RecordID) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(id)))
}

// Apply implements indexer.Index.
func (x *Index) Apply(ctx context.Context, batch indexer.Batch) error {
	defer x.touch()
	documents := batch.Put
	priority := x.priority
	if len(documents) < bulkDocuments {
		priority = nil
	}
	shares := divide(documents)
	if shares[0].bytes >= minShare {
		x.lastBulk.Store(new(time.Now()))
	}
	if len(shares) == 1 {
		return x.add(ctx, shares[0], priority, batch)
	}
	group, running := errgroup.WithContext(ctx)
	for _, s := range shares {
		group.Go(func() error { return x.add(running, s, priority, indexer.Batch{}) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return x.addSegment(ctx, batch, nil)
}

// share is one core's part of a batch.
type share struct {
	documents iter.Seq[*indexer.Document]
	bytes     int // about
}

// divide shares documents among the cores that they are enough for. Each share starts
// at a place of its own, since neighbours have many terms in common, and goes on until
// no document is left, so that all end together.
func divide(documents []indexer.Document) (shares []share) {
	bytes := 0
	for i := range documents {
		bytes += documents[i].Size
	}
	work := bytes + len(documents)*documentCost
	count := max(1, min(work/minShare, cores.Count, len(documents)))
	taken := make([]atomic.Bool, len(documents))
	for n := range count {
		shares = append(shares, share{bytes: bytes / count, documents: func(yield func(*indexer.Document) bool) {
			for step := range documents {
				i := (n*len(documents)/count + step) % len(documents)
				if !taken[i].Swap(true) && !yield(&documents[i]) {
					return
				}
			}
		}})
	}
	return shares
}

// add makes segments of a share, and hands the last to scorch together with
// the deletions and the checkpoint of rest.
func (x *Index) add(ctx context.Context, s share, priority *cores.Priority, rest indexer.Batch) error {
	b := newBuilder(s.bytes, priority)
	for d := range s.documents {
		next, err := b.analyze(ctx, d)
		if err == nil && !b.fits(next) {
			err = x.flush(ctx, b.take(), priority, indexer.Batch{})
		}
		if err != nil {
			return err
		}
		b.add(next)
	}
	return x.flush(ctx, b.take(), priority, rest)
}

// flush does without the builder, so that its tables are free while the last segment is written.
func (x *Index) flush(ctx context.Context, c contents, priority *cores.Priority, rest indexer.Batch) (err error) {
	var segment *built
	if len(c.documents) > 0 {
		priority.Share(func() { segment, err = write(c.documents, c.spellings) })
	}
	if err != nil {
		return err
	}
	return x.addSegment(ctx, rest, segment)
}

// addSegment hands scorch a batch's deletions and checkpoint, and a segment unless that is nil.
func (x *Index) addSegment(ctx context.Context, batch indexer.Batch, built *built) error {
	ops := index.NewBatch()
	for _, id := range batch.Delete {
		ops.Delete(documentKey(id))
	}
	if batch.Checkpoint != nil {
		ops.SetInternal(checkpointKey, batch.Checkpoint)
	}
	onDisk := make(chan struct{})
	ops.SetPersistedCallback(func(error) {
		if batch.Persisted != nil {
			batch.Persisted()
		}
		x.persister.noteUnusedFiles()
		close(onDisk)
	})
	if built != nil {
		for _, key := range built.keys {
			ops.Delete(key)
		}
		ops.Update(&carrier{id: built.keys[0], built: built})
		if len(built.data) >= largeSegment {
			// Scorch merges what it finds unpersisted, once that is more than maxUnmerged
			// segments. Letting an earlier large one land first spares that, and bounds memory.
			x.introducingLarge.Lock()
			defer x.introducingLarge.Unlock()
			select {
			case <-x.lastLarge[0]:
			case <-time.After(closeWait):
			case <-ctx.Done():
			}
			x.lastLarge = append(x.lastLarge[1:], onDisk)
			defer x.persister.hurry()
		}
	}
	return x.introduce(ops, onDisk)
}

func (x *Index) introduce(ops *index.Batch, onDisk chan struct{}) (err error) {
	defer x.guard(&err, debug.SetPanicOnFault(true))
	x.introducing.Lock()
	defer x.introducing.Unlock()
	if err := x.failure(); err != nil {
		return err
	}
	if err := x.scorch.Batch(ops); err != nil {
		return x.fail(err)
	}
	x.lastBatch = onDisk
	return nil
}
