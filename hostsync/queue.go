package hostsync

import (
	"context"
	"errors"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/cores"
	"inseam/indexer/extract"
	"inseam/storage"
)

const (
	// maxFailures in a row, each of which may pass, mean that the host is gone.
	maxFailures = 16
	// A large file that keeps changing, such as a log, is read at this average rate
	// in bytes a second, so that it cannot take a whole core.
	coolRate = 2 << 20
)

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

// queue has a worker's jobs, in a lane for each cost of format, so that plain text
// never waits for a PDF. The worker's mu guards it.
type queue struct {
	jobs   map[string]*job
	queued backlog
	lanes  [extract.OCR + 1]lane
	// empty, if not nil, is closed when the last job ends.
	empty chan struct{}
	// landed, if not nil, is closed when no abandoned job can commit any more.
	landed   <-chan struct{}
	failures int
	// hot has the large files that were just read, and whether they changed since.
	hot map[string]bool
}

type lane struct {
	urgent, rest []*job
	runners      int
}

func (w *worker) enqueue(j *job) {
	path := j.entry.Path
	if old := w.jobs[path]; old != nil {
		switch {
		case !j.urgent && old.entry.Version == j.entry.Version:
			return
		case old.started:
			old.next = j
			return
		}
		w.queued.add(old.known, -1)
	} else if w.jobs == nil {
		w.jobs, w.empty = map[string]*job{}, make(chan struct{})
	}
	if j.lane == extract.Plain {
		j.lane = extract.LaneByName(path)
	}
	w.jobs[path] = j
	w.queued.add(j.known, 1)
	l := &w.lanes[j.lane]
	if j.urgent {
		l.urgent = append(l.urgent, j)
	} else {
		l.rest = append(l.rest, j)
	}
	if l.runners < w.laneWidth(j.lane) && !w.stopping {
		l.runners++
		w.users.Go(func() { w.runLane(j.lane) })
	}
}

func (w *worker) laneWidth(l extract.Lane) int {
	switch l {
	case extract.Slow:
		return min(w.traits.Parallel, 2*cores.Count)
	case extract.OCR:
		return max(cores.Count/2, 1)
	default:
		return w.traits.Parallel
	}
}

// abandon cancels a job, unless its commit is under way, which landed then tells of.
func (w *worker) abandon(j *job) {
	if w.dequeue(j); j.started {
		w.landed = w.batch.flushed()
	}
}

// dequeue takes a job out of the queue.
func (w *worker) dequeue(j *job) {
	if w.jobs[j.entry.Path] != j {
		return
	}
	delete(w.jobs, j.entry.Path)
	w.queued.add(j.known, -1)
	if len(w.jobs) == 0 {
		close(w.empty)
		w.jobs, w.empty = nil, nil
	}
}

// drained waits until the queue is empty.
func (w *worker) drained(ctx context.Context) error {
	w.mu.Lock()
	empty := w.empty
	w.mu.Unlock()
	if empty == nil {
		return nil
	}
	select {
	case <-empty:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// take returns a lane's next job. With none, the caller's run has ended.
func (w *worker) take(which extract.Lane) *job {
	w.mu.Lock()
	defer w.mu.Unlock()
	l := &w.lanes[which]
	for _, list := range []*[]*job{&l.urgent, &l.rest} {
		for len(*list) > 0 && !w.stopping {
			j := (*list)[0]
			(*list)[0], *list = nil, (*list)[1:]
			if w.jobs[j.entry.Path] == j {
				j.started = true
				w.prefetch(*list)
				return j
			}
		}
		*list = nil
	}
	l.runners--
	return nil
}

func (w *worker) runLane(which extract.Lane) {
	defer w.shares.working(which)()
	for j := w.take(which); j != nil; j = w.take(which) {
		if err := w.runJob(j); err != nil {
			w.endJob(j, nil, err)
		}
	}
	_ = w.flush() // Each job is told.
	w.mu.Lock()
	idle := len(w.jobs) == 0
	w.noteCalm()
	w.mu.Unlock()
	if idle {
		w.saveState(false)
	}
}

// runJob fetches a file and submits its record. Unless it fails, the job ends
// with that commit.
func (w *worker) runJob(j *job) (err error) {
	if j.lane == extract.OCR {
		w.shares.awaitCalm(w.ctx)
	}
	var prior *storage.Record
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
func (w *worker) expedite(record storage.RecordID) {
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
	case errors.Is(err, storage.NotFound):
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

// cool makes further events for a large file wait in proportion to its size.
func (w *worker) cool(path string, size int64) {
	if _, hot := w.hot[path]; hot || size < coolRate || size > extract.MaxBytes {
		return
	}
	if w.hot == nil {
		w.hot = map[string]bool{}
	}
	w.hot[path] = false
	time.AfterFunc(time.Duration(size)*time.Second/coolRate, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.hot[path] {
			w.markDirty(path)
		}
		delete(w.hot, path)
	})
}

// cooling reports whether an event for path has to wait, and if so notes it.
func (w *worker) cooling(path string) bool {
	_, hot := w.hot[path]
	if hot {
		w.hot[path] = true
	}
	return hot
}
