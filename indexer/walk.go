package indexer

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"inseam/indexer/cores"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// A batch is bounded by its text and its records, for each core that may
	// work on it. Large batches make few segments, and so little merging.
	coreBytes, coreRecords = 32 << 20, 6 << 10
	maxCores               = 4

	// Unless someone waits, a batch grows until the log has been quiet for a moment, or
	// for its whole time. Both grow with how long changes have kept coming: a slow host
	// would otherwise give many small segments, whose merging costs more than indexing.
	minQuiet, maxQuiet   = 25 * time.Millisecond, 750 * time.Millisecond
	minLinger, maxLinger = time.Second, 8 * time.Second
	// A write waits behind a batch only if that is no larger than this.
	smallBytes, smallRecords = 256 << 10, 64
)

// walk is a follower's way through the log and, when it builds or reindexes,
// through the catalog.
type walk struct {
	*follower
	index    Index
	at       checkpoint
	scanning bool
	serves   uint64 // the Reindex calls that this scan answers
	// Changes have kept coming since activeSince, and the last batch ended at rested.
	activeSince, rested time.Time
}

// load is the records of a batch that is being put together.
type load struct {
	ids   map[model.RecordID]bool
	bytes int
}

func (l *load) add(id model.RecordID, textSize int64) {
	if !l.ids[id] {
		l.ids[id], l.bytes = true, l.bytes+int(textSize)
	}
}

func (l *load) small() bool { return l.bytes <= smallBytes && len(l.ids) <= smallRecords }

func (l *load) full() bool {
	n := min(cores.Count, maxCores)
	return l.bytes >= n*coreBytes || len(l.ids) >= n*coreRecords
}

// step applies one batch: what is new in the log, and then more of a scan.
func (w *walk) step(ctx context.Context) error {
	l := &load{ids: map[model.RecordID]bool{}}
	defer func() { w.rested = time.Now() }()
	if err := w.gather(ctx, l); err != nil {
		return err
	}
	if err := w.readLog(l); err != nil {
		return err
	}
	scanned, err := w.readCatalog(ctx, l)
	if err != nil {
		return err
	}
	if !l.small() {
		w.update(func(s *status) { s.busy = true })
	}
	stored, err := json.Marshal(w.at)
	if err != nil {
		return err
	}
	seq := w.at.Seq
	if err := w.apply(ctx, w.index, l.ids, Batch{Checkpoint: stored, Persisted: func() { w.persisted(seq) }}); err != nil {
		return err
	}
	w.backlog.advance(seq, scanned, w.at.Building)
	select {
	case <-w.flushNow: // Whoever still waits after the update asks again.
	default:
	}
	w.update(func(s *status) {
		if s.at, s.busy = w.at, false; !w.scanning {
			s.scansDone = max(s.scansDone, w.serves)
		}
	})
	return nil
}

// gather reads the log for as long as a batch should grow.
func (w *walk) gather(ctx context.Context, l *load) error {
	began := time.Now()
	if began.Sub(w.rested) > maxQuiet {
		w.activeSince = began
	}
	linger := min(max(began.Sub(w.activeSince), minLinger), maxLinger)
	for changed := began; ; {
		before := w.at.Seq
		if err := w.readLog(l); err != nil {
			return err
		}
		if w.at.Seq > before {
			changed = time.Now()
		}
		quiet := min(max(changed.Sub(w.activeSince), minQuiet), maxQuiet)
		if w.scanning || l.full() || time.Since(began) > linger || time.Since(changed) >= quiet {
			return nil
		}
		select {
		case <-time.After(minQuiet):
		case <-w.flushNow:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *walk) readLog(l *load) error {
	if head, _ := w.store.Head(w.network); head == w.at.Seq || l.full() {
		return nil
	}
	view := w.store.View()
	defer view.Close()
	return view.Changes(w.network, w.at.Seq, func(change storage.Change) bool {
		l.add(change.Record, change.TextSize)
		w.at.Seq = change.Seq
		return !l.full()
	})
}

// readCatalog takes the scan further, and returns how many records of each
// space it passed. At its end it adds whatever else the index has, to be deleted.
func (w *walk) readCatalog(ctx context.Context, l *load) (map[model.Space]int, error) {
	if !w.scanning {
		return nil, nil
	}
	view := w.store.View()
	defer view.Close()
	passed, more := map[model.Space]int{}, false
	err := view.Records(w.network, w.at.Scanned, func(r *model.Record) bool {
		l.add(r.ID, r.TextSize())
		passed[r.Space()]++
		w.at.Scanned, more = r.ID, l.full()
		return !more
	})
	if err != nil || more {
		return passed, err
	}
	w.scanning, w.at.Building, w.at.Scanned = false, false, 0
	differences, err := w.compare(ctx, w.index, view)
	for id := range differences {
		l.ids[id] = true
	}
	return passed, err
}

// apply indexes the present state of some records.
func (f *follower) apply(ctx context.Context, index Index, records map[model.RecordID]bool, batch Batch) error {
	release, err := f.claims.take(ctx, records)
	defer release()
	if err != nil {
		return err
	}
	view := f.store.View()
	defer view.Close()
	if batch.Seq, err = view.Head(f.network); err != nil {
		return err
	}
	ids := make([]model.RecordID, 0, len(records))
	for id := range records {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	directory := f.store.Directory()
	for _, id := range ids {
		r, err := view.Record(id)
		if err != nil {
			return err
		}
		if r == nil || directory.Host(r.Host) == nil {
			batch.Delete = append(batch.Delete, id)
		} else {
			batch.Put = append(batch.Put, f.document(view, r))
		}
	}
	return index.Apply(ctx, batch)
}
