package bleve

import (
	"context"
	"encoding/binary"
	"runtime/debug"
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
	// A segment of this size is worth keeping out of scorch's in-memory merge.
	largeSegment = 512 << 10
)

// documentKey is a record's id as scorch knows it.
func documentKey(id model.RecordID) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(id)))
}

// Apply implements indexer.Index.
func (x *Index) Apply(ctx context.Context, batch indexer.Batch) error {
	defer x.touch()
	if cuts := share(batch.Put); len(cuts) > 2 {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(cores.Count)
		for i, to := range cuts[1:] {
			group.Go(func() error { return x.add(ctx, indexer.Batch{Put: batch.Put[cuts[i]:to]}) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		batch.Put = nil
	}
	return x.add(ctx, batch)
}

// share divides documents into runs of about equal work, and
// returns their bounds.
func share(documents []indexer.Document) (cuts []int) {
	cost := func(i int) int { return documents[i].Size + documentCost }
	total := 0
	for i := range documents {
		total += cost(i)
	}
	each := total / max(1, min(total/minShare, cores.Count))
	cuts, work := []int{0}, 0
	for i := range documents {
		if work += cost(i); work >= each || i+1 == len(documents) {
			cuts, work = append(cuts, i+1), 0
		}
	}
	return cuts
}

// add makes segments of a batch's documents, and hands the last to scorch together
// with the rest of the batch.
func (x *Index) add(ctx context.Context, batch indexer.Batch) error {
	if len(batch.Put) == 0 {
		return x.addSegment(ctx, batch, nil)
	}
	for {
		segment, count, err := build(ctx, batch.Put, x.priority)
		if err != nil {
			return err
		}
		if count == len(batch.Put) {
			return x.addSegment(ctx, batch, segment)
		}
		if err := x.addSegment(ctx, indexer.Batch{Put: batch.Put[:count]}, segment); err != nil {
			return err
		}
		batch.Put = batch.Put[count:]
	}
}

// addSegment hands scorch a batch, whose documents, if it has any, are in built.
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
		for i := range batch.Put {
			ops.Delete(documentKey(batch.Put[i].ID))
		}
		ops.Update(&carrier{id: documentKey(batch.Put[0].ID), built: built})
		if len(built.data) >= largeSegment {
			// Scorch merges whatever it finds unpersisted together. Letting the
			// last large segment land first spares that, and bounds memory.
			x.introducingLarge.Lock()
			defer x.introducingLarge.Unlock()
			select {
			case <-x.lastLarge:
			case <-time.After(closeWait):
			case <-ctx.Done():
			}
			x.lastLarge = onDisk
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
