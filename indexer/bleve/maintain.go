package bleve

import (
	"cmp"
	"context"
	"runtime/debug"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/passage"
	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	// idleAfter is how long an unused index keeps its cache.
	idleAfter = 5 * time.Second
	// purgeAfter bounds how long a deleted document's words stay on the disk.
	purgeAfter = 12 * time.Hour
	// An index is merged after a sync if it has between so many passages. A smaller one
	// gains little, and a larger one would take too much memory.
	leastMerged, mostMerged = 20_000, 150_000
	// During a sync, up to mostWaiting segments wait for a merge, which looks every mergePause.
	mostWaiting, mergePause = 40, 100 * time.Millisecond
	// bulkOver ends a sync that small changes follow without a rest.
	bulkOver = 10 * time.Second
	// placeholder is the id of an empty document in a space that nobody has.
	placeholder model.RecordID = 0
)

var deletedSinceKey = []byte("deleted-since")

// mergeOptions budget segments by their size on disk, and loosely enough that a
// first sync of moderate size waits for no merge. The first tier is small, since an index
// gets one segment for each such size, and without a spare one each write rewrites another.
var mergeOptions = map[string]any{"FloorSegmentFileSize": 128 << 10, "FloorSegmentSize": 10, "MaxSegmentsPerTier": 8, "TierGrowth": 9.0}

func (x *Index) touch() { signal(x.used) }

// Rest implements indexer.Index.
func (x *Index) Rest() {
	x.lastBulk.Store(nil)
	signal(x.resting)
}

// mayMerge puts scorch's merges off until a sync is over, or has made many segments. They would
// take a core and memory from it, and merge again what it then adds. After a no, scorch asks again.
func (x *Index) mayMerge() bool {
	if at := x.lastBulk.Load(); at == nil || time.Since(*at) > bulkOver {
		return true
	}
	if segments, _, _, err := x.purgeState(); err != nil || segments >= mostWaiting {
		return true
	}
	return wait.For(x.closing, mergePause) != nil
}

// maintain merges after a large sync, frees memory when the index falls idle, and purges deleted documents.
func (x *Index) maintain() {
	purge := time.NewTimer(time.Minute)
	defer purge.Stop()
	for busy := false; ; {
		used, idle := x.used, (<-chan time.Time)(nil)
		if busy {
			used, idle = nil, time.After(idleAfter/2)
		}
		select {
		case <-used:
			busy = true
		case <-idle:
			select {
			case <-x.used:
			default:
				busy = false
				x.forget()
			}
		case <-x.resting:
			x.warnOfMerge(x.mergeIfGrown(x.closing))
		case <-purge.C:
			x.warnOfMerge(x.purgeIfDue(x.closing, time.Now()))
			purge.Reset(time.Hour)
		case <-x.closing.Done():
			return
		}
	}
}

func (x *Index) warnOfMerge(err error) {
	if err != nil && x.closing.Err() == nil {
		x.log.Warn("could not compact the index", "error", err)
	}
}

// mergeIfGrown merges the segments once the largest has under half of the passages, so all
// such merges together cost about twice the last. A search looks up each of its terms in
// each segment: after a first sync, this saves an eighth of its CPU and a tenth of the index.
func (x *Index) mergeIfGrown(ctx context.Context) error {
	reader, err := x.scorch.Reader()
	if err != nil {
		return err
	}
	var all, largest uint64
	for _, s := range reader.(*scorch.IndexSnapshot).Segments() {
		all, largest = all+s.Count(), max(largest, s.Count())
	}
	if err := reader.Close(); err != nil || all < leastMerged || all > mostMerged || 2*largest > all {
		return err
	}
	defer x.forget()
	return x.merge(ctx)
}

// merge merges up to ten segments into one, once all are on disk.
func (x *Index) merge(ctx context.Context) error {
	x.lastBulk.Store(nil)
	x.introducing.Lock()
	onDisk := x.lastBatch
	x.introducing.Unlock()
	select {
	case <-onDisk:
		return cmp.Or(x.scorch.ForceMerge(ctx, nil), ctx.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
}

// forget lets go of the caches, and of segments that only the last snapshot holds.
func (x *Index) forget() {
	var err error
	defer x.guard(&err, debug.SetPanicOnFault(true))
	if reader, s, err := x.snapshot(); err == nil {
		x.cache.shrink(s.parts)
		_ = reader.Close()
	}
}

// purgeIfDue merges the index's segments once it has held deleted documents for
// purgeAfter. Since when is kept in the index, so restarts do not delay it.
func (x *Index) purgeIfDue(ctx context.Context, now time.Time) error {
	segments, deleted, since, err := x.purgeState()
	switch {
	case err != nil || !deleted:
		return err
	case since.IsZero():
		return x.scorch.SetInternal(deletedSinceKey, []byte(now.Format(time.RFC3339)))
	case now.Sub(since).Abs() < purgeAfter:
		return nil
	}
	if segments == 1 {
		// Scorch plans no merge for a single segment.
		empty := indexer.Document{ID: placeholder, Analyze: func(context.Context, *analysis.Analyzer) (passage.Layout, error) { return nil, nil }}
		if err := x.Apply(ctx, indexer.Batch{Put: []indexer.Document{empty}}); err != nil {
			return err
		}
	}
	for round := 0; deleted && round < 4 && err == nil; round++ {
		if err = x.merge(ctx); err == nil {
			_, deleted, _, err = x.purgeState()
		}
	}
	if err != nil {
		return err
	}
	return x.scorch.DeleteInternal(deletedSinceKey)
}

func (x *Index) purgeState() (segments int, deleted bool, since time.Time, err error) {
	reader, err := x.scorch.Reader()
	if err != nil {
		return 0, false, since, err
	}
	defer reader.Close()
	for _, s := range reader.(*scorch.IndexSnapshot).Segments() {
		segments, deleted = segments+1, deleted || s.Deleted() != nil && !s.Deleted().IsEmpty()
	}
	stored, err := reader.GetInternal(deletedSinceKey)
	since, _ = time.Parse(time.RFC3339, string(stored)) // None is the zero time.
	return segments, deleted, since, err
}
