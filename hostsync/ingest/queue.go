package ingest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/live"
	"inseam/hostsync/schedule"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/indexer/cores"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// A large file that keeps changing, such as a log, is read at this average rate
// in bytes a second, so that it cannot take a whole core.
// Of one with members, most is only compared with what is stored.
const rereadRate, recompareRate = 2 << 20, 32 << 20

// Queue has a host's jobs, in a lane for each cost of format, so that plain text
// never waits for a PDF.
type Queue struct {
	Reader   *Reader
	Batch    Batch
	host     *live.Host
	status   *status.Tracker
	schedule *schedule.Schedule
	missed   atomic.Bool

	mu    sync.Mutex
	jobs  map[string]*job
	lanes [extract.Unpack + 1]lane
	// empty, if not nil, is closed when the last job ends.
	empty chan struct{}
	// cancelled, if not nil, is closed when no cancelled job can commit any more.
	cancelled <-chan struct{}
	failures  int
	// justRead has the large files that were just read, and whether they changed since.
	justRead map[string]bool
}

type lane struct {
	urgent, rest []*job
	runners      int
}

// NewQueue returns an empty queue, which runs goroutines only while it has jobs.
func NewQueue(reader *Reader, tracker *status.Tracker, due *schedule.Schedule) *Queue {
	return &Queue{Reader: reader, Batch: Batch{host: reader.host}, host: reader.host, status: tracker, schedule: due, justRead: map[string]bool{}}
}

// File is one that a scan found new or changed.
type File struct {
	*source.Entry
	// Known says that the path has a record; Urgent, that an event named it;
	// Awaited, that someone waits for it.
	Known, Urgent, Awaited bool
	// Rules are those of its folder, and FilterRules the listing's, should it have members.
	Rules       *exclude.Rules
	FilterRules uint64
}

// Add queues files. One that an agent has changed since it was listed is scanned
// again instead: a path becomes changed before it is given to Cancel.
func (q *Queue) Add(files []File, failedBefore map[string]bool, changed func(path string) bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.host.Traits.NewestFirst {
		defer q.sortNewestFirst()
	}
	for _, f := range files {
		switch _, limited := q.justRead[f.Path]; {
		case changed(f.Path):
			q.schedule.Mark(f.Path)
		case limited && !f.Awaited:
			q.justRead[f.Path] = true
		default:
			q.enqueue(&job{entry: f.Entry, known: f.Known, urgent: f.Urgent, rules: f.Rules, filterRules: f.FilterRules, failedBefore: failedBefore[f.Path]})
		}
	}
}

func (q *Queue) sortNewestFirst() {
	for i := range q.lanes {
		slices.SortStableFunc(q.lanes[i].rest, func(a, b *job) int { return b.entry.Modified.Compare(a.entry.Modified) })
	}
}

// Cancel drops the jobs at paths, and returns the paths that had one.
func (q *Queue) Cancel(paths []string) (had []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, path := range paths {
		if j := q.jobs[path]; j != nil {
			q.cancel(j)
			had = append(had, path)
		}
	}
	return had
}

// CancelFunc drops the jobs of the files that are gone, and waits for any commit
// that was too far on to be cancelled.
func (q *Queue) CancelFunc(gone func(path string) bool) {
	q.mu.Lock()
	for path, j := range q.jobs {
		if gone(path) {
			q.cancel(j)
		}
	}
	cancelled := q.cancelled
	q.mu.Unlock()
	if cancelled != nil {
		<-cancelled
	}
}

// Fail takes the host off, and drops all jobs until a full scan succeeds.
func (q *Queue) Fail(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.fail(err)
}

func (q *Queue) fail(err error) {
	q.status.Fail(err)
	for _, j := range q.jobs {
		q.cancel(j)
	}
	q.schedule.RetryLater()
}

// Missed reports whether a listed file was gone at its turn, since the last call.
func (q *Queue) Missed() bool { return q.missed.Swap(false) }

func (q *Queue) enqueue(j *job) {
	path := j.entry.Path
	if old := q.jobs[path]; old != nil {
		switch {
		case old.rules != j.rules && old.memberRules().Sum != j.memberRules().Sum: // It must commit no more.
		case !j.urgent && old.entry.Version == j.entry.Version:
			return
		case old.started:
			old.next = j
			return
		}
		old.dropped.Store(true)
		defer q.status.Queued(old.known, -1)
	} else if q.jobs == nil {
		q.jobs, q.empty = map[string]*job{}, make(chan struct{})
	}
	if j.lane == extract.Plain {
		j.lane = extract.LaneByName(path)
	}
	q.jobs[path] = j
	q.status.Queued(j.known, 1)
	l := &q.lanes[j.lane]
	if j.urgent {
		l.urgent = append(l.urgent, j)
	} else {
		l.rest = append(l.rest, j)
	}
	if l.runners < q.laneWidth(j.lane) {
		l.runners++
		q.host.Go(func() { q.runLane(j.lane) })
	}
}

func (q *Queue) laneWidth(l extract.Lane) int {
	switch l {
	case extract.Slow:
		return min(q.host.Traits.Parallel, 2*cores.Count)
	case extract.Unpack:
		return maxUnpacking / 2
	case extract.OCR:
		return max(cores.Count/2, 1)
	default:
		return q.host.Traits.Parallel
	}
}

// cancel drops a job. If its commit is under way already, cancelled tells when it ends.
func (q *Queue) cancel(j *job) {
	q.dequeue(j)
	if j.started {
		q.cancelled = q.Batch.flushed()
	}
}

// dequeue takes a job out of the queue.
func (q *Queue) dequeue(j *job) {
	if q.jobs[j.entry.Path] != j {
		return
	}
	j.dropped.Store(true)
	delete(q.jobs, j.entry.Path)
	q.status.Queued(j.known, -1)
	if len(q.jobs) == 0 {
		close(q.empty)
		q.jobs, q.empty = nil, nil
	}
}

// Wait waits until the queue is empty.
func (q *Queue) Wait(ctx context.Context) error {
	q.mu.Lock()
	empty := q.empty
	q.mu.Unlock()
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
func (q *Queue) take(which extract.Lane) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := &q.lanes[which]
	for _, list := range []*[]*job{&l.urgent, &l.rest} {
		for len(*list) > 0 && q.host.Ctx.Err() == nil {
			j := (*list)[0]
			(*list)[0], *list = nil, (*list)[1:]
			if q.jobs[j.entry.Path] == j {
				j.started = true
				q.prefetch(*list)
				return j
			}
		}
		*list = nil
	}
	l.runners--
	return nil
}

func (q *Queue) runLane(which extract.Lane) {
	defer q.Reader.working(which)()
	for j := q.take(which); j != nil; j = q.take(which) {
		if err := q.runJob(j); err != nil {
			q.endJob(j, nil, err)
		}
	}
	_ = q.Batch.Flush() // Each job is told.
	q.mu.Lock()
	idle := len(q.jobs) == 0
	q.mu.Unlock()
	q.schedule.ResetBackOff()
	if idle {
		q.status.Save(false)
	}
}

// rateLimit makes further events for a large file wait in proportion to its size.
func (q *Queue) rateLimit(r *model.Record) {
	path, rate := r.Path, int64(rereadRate)
	if r.HasMembers {
		rate = recompareRate
	}
	if _, limited := q.justRead[path]; limited || r.Size < rate || r.Size > extract.MaxBytes && !r.HasMembers {
		return
	}
	q.justRead[path] = false
	time.AfterFunc(time.Duration(r.Size*1000/rate)*time.Millisecond, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.justRead[path] {
			q.schedule.Mark(path)
		}
		delete(q.justRead, path)
	})
}
