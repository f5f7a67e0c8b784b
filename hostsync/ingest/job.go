package ingest

import (
	"errors"
	"sync/atomic"

	"inseam/hostsync/exclude"
	"inseam/hostsync/live"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// maxFailures in a row, each of which may pass, mean that the host is gone.
const maxFailures = 16

// A job is a file to fetch. The queue's mu guards its fields.
type job struct {
	entry *source.Entry
	lane  extract.Lane
	// format, if set, is a costlier way to read the file than the first.
	format *extract.Format
	// known says that the path has a record; urgent, that an event named it.
	known, urgent, started bool
	// failedBefore says that it failed last time too. That tells nothing new of the host,
	// and must not take it off before the same other files each time.
	failedBefore bool
	// open, if set, has the file on its way already.
	open source.Opener
	// rules and filterRules are as in File.
	rules       *exclude.Rules
	filterRules uint64
	// next is the job to run after this one, for a file that changed meanwhile.
	next *job
	// dropped says that it has left the queue, and so may not commit. The committer reads it.
	dropped atomic.Bool
}

func (j *job) unpacks() bool { return j.format != nil && j.format.Members }

func (j *job) memberRules() exclude.Members { return j.rules.Members(j.entry.Path, j.filterRules) }

// then returns a job for the same file.
func (j *job) then(lane extract.Lane, format *extract.Format) *job {
	return &job{entry: j.entry, known: true, lane: lane, format: format, rules: j.rules, filterRules: j.filterRules}
}

// runJob fetches a file and submits its record. Unless it fails, the job ends
// with that commit.
func (q *Queue) runJob(j *job) (err error) {
	if j.lane == extract.OCR {
		q.Reader.awaitIdle(q.host.Ctx)
	}
	var prior *model.Record
	if j.known {
		if prior, err = q.host.RecordAt(j.entry.Path); err != nil {
			return err
		}
	}
	if j.unpacks() {
		return q.unpack(j, prior)
	}
	doc, err := q.Reader.Fetch(q.host.Ctx, *j.entry, Request{Lane: j.lane, format: j.format, Prior: prior, open: j.open})
	if err != nil {
		return err
	}
	doc.ocr = j.lane == extract.OCR
	d, err := q.Reader.Prepare(q.host.Ctx, doc, prior, storage.Bulk)
	doc.Release()
	if err != nil {
		return err
	}
	if d.same(prior) {
		d.Release()
		q.endJob(j, d, nil)
		return nil
	}
	_ = q.Batch.Submit(d, func(tx *storage.Tx) error { // The job is told.
		if j.dropped.Load() {
			return nil
		}
		d.PutBlobs(tx)
		return tx.PutRecord(&d.Record)
	}, func(err error) {
		if err == nil && d.Orphans {
			err = DeleteMembers(q.host.Ctx, q.host, d.Record.Path)
		}
		q.endJob(j, d, err)
		if j.urgent && d.Record.ID != 0 {
			q.expedite(d.Record.ID)
		}
	})
	return nil
}

// expedite has a file that a person just saved indexed ahead of any backlog. In a
// burst, those that find no place wait their turn.
func (q *Queue) expedite(record model.RecordID) {
	q.host.Go(func() {
		if !q.Reader.expediting.TryAcquire(1) {
			return
		}
		defer q.Reader.expediting.Release(1)
		seq, _ := q.host.Store.Head(q.host.Network)
		_ = q.Reader.Index.WaitRecord(q.host.Ctx, q.host.Network, seq, record) // Failing that, the index gets to it later.
	})
}

// endJob records a job's outcome, and queues what follows from it.
func (q *Queue) endJob(j *job, d *Draft, err error) {
	path := j.entry.Path
	if errors.Is(err, exclude.ErrPrivateKey) && j.known {
		err = errors.Join(err, Forget(q.host.Ctx, q.host, []string{path}))
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.jobs[path] != j || q.host.Ctx.Err() != nil {
		return
	}
	next := j.next
	switch {
	case err == nil:
		q.failures = 0
		q.status.Fetched(path)
		if next != nil {
			next.known = true
		} else if d.Later != nil {
			next = j.then(d.Later.Lane, d.Later)
		}
		if j.urgent && !j.unpacks() {
			q.rateLimit(&d.Record)
		}
	case errors.Is(err, errSlow):
		if next == nil {
			next = j.then(extract.Slow, nil)
			next.known = j.known
		}
		next.lane = extract.Slow
	case errors.Is(err, exclude.ErrPrivateKey):
		q.status.FoundKey(path, j.entry.Version, err.Error())
	case errors.Is(err, model.NotFound):
		q.missed.Store(true)
	case errors.Is(err, model.ErrDiskFull) || live.Transient(err) && q.failures >= maxFailures:
		q.failures = 0
		q.fail(err)
		return
	default:
		if live.Transient(err) && !j.failedBefore {
			q.failures++
		}
		q.status.FetchFailed(path, j.known, err)
		if live.Transient(err) {
			q.schedule.RetryLater()
		}
	}
	// The next job is queued first, so that the queue does not seem to drain.
	if next != nil {
		j.started, next.urgent = false, true
		q.enqueue(next)
	}
	q.dequeue(j)
}
