package hostsync

import (
	"errors"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// maxFailures in a row, each of which may pass, mean that the host is gone.
const maxFailures = 16

// A job is a file to fetch. It may commit only while it is its path's job, so
// abandoning one cancels it. The worker's mu guards its fields.
type job struct {
	entry *source.Entry
	lane  extract.Lane
	// format, if set, is a costlier way to read the file than the first.
	format *extract.Format
	// known says that the path has a record; urgent, that an event named it.
	known, urgent, started bool
	// again says that it failed last time too. That tells nothing new of the host,
	// and must not take it off before the same other files each time.
	again bool
	// open, if set, has the file on its way already.
	open source.Opener
	// next is the job to run after this one, for a file that changed meanwhile.
	next *job
}

// runJob fetches a file and submits its record. Unless it fails, the job ends
// with that commit.
func (w *worker) runJob(j *job) (err error) {
	if j.lane == extract.OCR {
		w.shares.awaitCalm(w.ctx)
	}
	var prior *model.Record
	if j.known {
		if prior, err = w.recordAt(j.entry.Path); err != nil {
			return err
		}
	}
	doc, err := w.fetch(w.ctx, *j.entry, fetching{lane: j.lane, format: j.format, prior: prior, brief: true, open: j.open})
	if err != nil {
		return err
	}
	doc.ocr = j.lane == extract.OCR
	d, err := w.prepare(w.ctx, doc, prior, storage.Bulk)
	if doc.release(); err != nil {
		return err
	}
	if d.same(prior) {
		d.release()
		w.endJob(j, d, nil)
		return nil
	}
	_ = w.submit(d, func(tx *storage.Tx) error { // The job is told.
		if !w.stillQueued(j) {
			return nil
		}
		d.putBlobs(tx)
		return tx.PutRecord(&d.record)
	}, func(err error) {
		if w.endJob(j, d, err); j.urgent && d.record.ID != 0 {
			w.expedite(d.record.ID)
		}
	})
	return nil
}

// expedite has a file that a person just saved indexed ahead of any backlog. In a
// burst, those that find no place wait their turn.
func (w *worker) expedite(record model.RecordID) {
	if !w.shares.expediting.TryAcquire(1) {
		return
	}
	w.users.Go(func() {
		defer w.shares.expediting.Release(1)
		seq, _ := w.store.Head(w.host.Network)
		_ = w.index.WaitRecord(w.ctx, w.host.Network, seq, record) // Failing that, the index gets to it later.
	})
}

func (w *worker) stillQueued(j *job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.jobs[j.entry.Path] == j
}

// endJob records a job's outcome, and queues what follows from it.
func (w *worker) endJob(j *job, d *draft, err error) {
	path := j.entry.Path
	if errors.Is(err, exclude.ErrPrivateKey) && j.known {
		err = errors.Join(err, w.forget(w.ctx, []string{path}))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs[path] != j || w.stopping {
		return
	}
	next := j.next
	switch {
	case err == nil:
		w.failures = 0
		// The job before this one may have failed since the last look.
		if _, had := w.troubles[path]; had {
			delete(w.troubles, path)
			w.summary = nil
		}
		delete(w.skipped, path)
		if next != nil {
			next.known = true
		} else if d.later != nil {
			next = &job{entry: j.entry, known: true, lane: d.later.Lane, format: d.later}
		}
		if j.urgent {
			w.cool(path, d.record.Size)
		}
	case errors.Is(err, errSlow):
		if next == nil {
			next = &job{entry: j.entry, known: j.known, urgent: j.urgent}
		}
		next.lane = extract.Slow
	case errors.Is(err, exclude.ErrPrivateKey):
		w.skipped[path], w.keys[path] = err.Error(), j.entry.Version
	case errors.Is(err, model.NotFound):
		w.cursor = ""
	case errors.Is(err, storage.ErrDiskFull) || passing(err) && w.failures >= maxFailures:
		w.failures = 0
		w.fail(err)
		return
	default:
		if passing(err) && !j.again {
			w.failures++
		}
		w.noteTrouble(path, trouble{err: err, file: true, known: j.known})
	}
	// The next job is queued first, so that the queue does not seem to drain.
	if next != nil {
		j.started, next.urgent = false, true
		w.enqueue(next)
	}
	w.dequeue(j)
}
