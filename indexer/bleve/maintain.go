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
)

const (
	// idleAfter is how long an unused index keeps its cache.
	idleAfter = 5 * time.Second
	// purgeAfter bounds how long a deleted document's words stay on the disk.
	purgeAfter = 12 * time.Hour
	// placeholder is the id of an empty document in a space that nobody has.
	placeholder model.RecordID = 0
)

var deletedSinceKey = []byte("deleted-since")

// mergeOptions budget segments by their size on disk, and loosely enough that a
// first sync of moderate size needs no merge. The first tier is small, since an index
// gets one segment for each such size, and without a spare one each write rewrites another.
var mergeOptions = map[string]any{"FloorSegmentFileSize": 128 << 10, "FloorSegmentSize": 10, "MaxSegmentsPerTier": 8, "TierGrowth": 9.0}

func (x *Index) touch() { signal(x.used) }

// maintain frees memory when the index falls idle, and purges deleted documents.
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
		case <-purge.C:
			if err := x.purgeIfDue(x.closing, time.Now()); err != nil && x.closing.Err() == nil {
				x.log.Warn("could not compact the index", "error", err)
			}
			purge.Reset(time.Hour)
		case <-x.closing.Done():
			return
		}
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
	// Each round merges up to ten segments into one, of those that are on disk.
	for round := 0; deleted && round < 4 && err == nil; round++ {
		x.introducing.Lock()
		onDisk := x.lastBatch
		x.introducing.Unlock()
		select {
		case <-onDisk:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err = cmp.Or(x.scorch.ForceMerge(ctx, nil), ctx.Err()); err == nil {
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
