package meaning

import (
	"cmp"
	"container/heap"
	"errors"
	"sync"

	"inseam/indexer/meaning/vectors"
	"inseam/storage"
	"inseam/storage/model"
)

// backlog compares a network's vectors with its catalog. It deletes those of documents
// that are gone, and lists the work that is left. It is safe for concurrent use.
type backlog struct {
	store   *storage.Store
	network model.NetworkID
	vectors *vectors.Store

	mu sync.Mutex
	// The backlog is true of change seq and of directory, which is nil before the first scan.
	seq       uint64
	directory *model.Directory
	jobs      map[model.RecordID]*job
	queue     queue
	// missing is about how many passages of each space lack a vector.
	missing map[model.Space]int
	// outdated has the documents whose vectors are of an earlier text.
	outdated map[model.RecordID]bool
}

// job is a document that lacks vectors.
type job struct {
	id       model.RecordID
	space    model.Space
	priority priority
	modified int64
	missing  int
	place    int // in the queue, or -1 while it is worked on
}

// queue is a heap, with the newest document of the first priority on top.
type queue []*job

func (q queue) Len() int { return len(q) }
func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[i].priority, q[j].priority), cmp.Compare(q[j].modified, q[i].modified), cmp.Compare(q[i].id, q[j].id)) < 0
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *queue) Push(x any) {
	j := x.(*job)
	j.place, *q = len(*q), append(*q, j)
}

func (q *queue) Pop() any {
	j := (*q)[len(*q)-1]
	j.place, *q = -1, (*q)[:len(*q)-1]
	return j
}

// catchUp takes in every change so far, and looks again at some documents.
func (b *backlog) catchUp(again ...model.RecordID) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	directory := b.store.Directory()
	if head, _ := b.store.Head(b.network); head == b.seq && directory == b.directory && again == nil {
		return nil
	}
	view := b.store.View()
	defer view.Close()
	changed, seq := map[model.RecordID]bool{}, b.seq
	err := storage.ErrTrimmed
	if b.directory != nil && !b.lostHost(directory) {
		err = view.Changes(b.network, b.seq, func(c storage.Change) bool {
			changed[c.Record], seq = true, c.Seq
			return true
		})
	}
	if errors.Is(err, storage.ErrTrimmed) {
		return b.scan(view)
	}
	for _, id := range again {
		changed[id] = true
	}
	for id := range changed {
		r, readErr := view.Record(id)
		if err = cmp.Or(err, readErr); err == nil {
			err = b.note(id, r)
		}
	}
	if err == nil {
		b.seq, b.directory = seq, directory
	}
	return err
}

// lostHost reports whether a host was removed, of which the change log says nothing.
func (b *backlog) lostHost(now *model.Directory) bool {
	if now == b.directory {
		return false
	}
	for _, h := range b.directory.Hosts(b.network) {
		if now.Host(h.ID) == nil {
			return true
		}
	}
	return false
}

// forget makes the next catchUp compare everything.
func (b *backlog) forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.directory = nil
}

func (b *backlog) scan(view *storage.View) error {
	directory := b.store.Directory()
	b.directory, b.queue = nil, nil
	b.jobs, b.missing, b.outdated = map[model.RecordID]*job{}, map[model.Space]int{}, map[model.RecordID]bool{}
	gone := map[model.RecordID]bool{}
	for _, d := range b.vectors.Documents() {
		gone[d.ID] = true
	}
	var failed error
	err := view.Records(b.network, 0, func(r *model.Record) bool {
		delete(gone, r.ID)
		failed = b.note(r.ID, r)
		return failed == nil
	})
	if err != nil || failed != nil {
		return cmp.Or(err, failed)
	}
	for id := range gone {
		if err := b.vectors.Delete(id); err != nil {
			return err
		}
	}
	if b.seq, err = view.Head(b.network); err == nil {
		b.directory = directory
	}
	return err
}

// note takes in the present state of a record, which is nil if it is gone.
func (b *backlog) note(id model.RecordID, r *model.Record) error {
	if j := b.jobs[id]; j != nil {
		if j.place >= 0 {
			heap.Remove(&b.queue, j.place)
		}
		b.missing[j.space] -= j.missing
		delete(b.jobs, id)
	}
	delete(b.outdated, id)
	d, stored := b.vectors.Document(id)
	first := never
	if r != nil && b.store.Directory().Host(r.Host) != nil {
		first = priorityOf(r)
	}
	if first == never {
		if !stored {
			return nil
		}
		return b.vectors.Delete(id)
	}
	if stored && d.Space != r.Space() {
		b.vectors.Place(id, r.Space())
	}
	j := &job{id: id, space: r.Space(), priority: first, modified: r.Modified.Unix(), missing: int(d.Missing)}
	switch {
	case !stored:
		j.missing = guessPassages(r)
	case d.Stamp != Stamp(r):
		j.missing, b.outdated[id] = 1, true
	case d.Missing == 0:
		return nil
	}
	b.jobs[id] = j
	b.missing[j.space] += j.missing
	heap.Push(&b.queue, j)
	return nil
}

// guessPassages goes by the size of the file, of which an extracted text is a small part.
func guessPassages(r *model.Record) int {
	if r.Textual {
		return 1 + int(r.Size/1500)
	}
	return 1 + int(r.Size/15000)
}

// listOutdated returns the documents whose vectors are of an earlier text.
func (b *backlog) listOutdated() (ids []model.RecordID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id := range b.outdated {
		ids = append(ids, id)
	}
	return ids
}

// take returns the next document to embed. It counts as waiting until catchUp is given it.
func (b *backlog) take() (id model.RecordID, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == 0 {
		return 0, false
	}
	return heap.Pop(&b.queue).(*job).id, true
}

// progress counts the passages of some spaces that have a vector, and about how many lack one.
func (b *backlog) progress(spaces []model.Space) (embedded, missing int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, space := range spaces {
		embedded, missing = embedded+b.vectors.Embedded(space), missing+b.missing[space]
	}
	return embedded, missing
}
