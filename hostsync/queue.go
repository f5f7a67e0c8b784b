package hostsync

import (
	"context"
	"time"

	"inseam/indexer/cores"
	"inseam/indexer/extract"
)

// A large file that keeps changing, such as a log, is read at this average rate
// in bytes a second, so that it cannot take a whole core.
const coolRate = 2 << 20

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

// abandon cancels a job. If its commit is under way already, landed tells when it ends.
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
