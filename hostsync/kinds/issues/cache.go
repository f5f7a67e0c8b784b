package issues

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// cache is a host's directory: a file for each thread, and one for the state.
type cache struct {
	dir  string
	room func() error
	// damaged says that a thread's file was found lost.
	damaged atomic.Bool

	loading sync.Once
	// mu guards Threads and Complete. Only a look changes the state.
	mu sync.Mutex
	state
}

// state is saved after the threads that it describes, so a crash only repeats work.
type state struct {
	// Repository is the API's URL and the id of the one that the threads are from.
	Repository string
	Threads    map[int]summary
	// Complete says that a full look has ended; FullAt, when the last one began.
	Complete bool
	FullAt   time.Time
	// Since is the time up to which all changes are known, by the forge's clock.
	Since time.Time
	// Surplus is how many more items the forge counted than it listed.
	Surplus int
	// Look is the one under way, or nil.
	Look *look
}

// summary is what a listing and a count need of a thread.
type summary struct {
	Entry    source.Entry
	Open     bool
	Comments int
}

func (c *cache) stateFile() string { return filepath.Join(c.dir, "state") }

func (c *cache) threadFile(number int) string {
	return filepath.Join(c.dir, "threads", strconv.Itoa(number))
}

func (c *cache) load() {
	c.loading.Do(func() {
		c.state, _ = remote.Load[state](c.stateFile())
		if c.Threads == nil {
			c.Threads = map[int]summary{}
		}
	})
}

func (c *cache) save() error { return remote.Save(c.stateFile(), c.state) }

// reset empties the cache for another repository.
func (c *cache) reset(repository string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state = state{Repository: repository, Threads: map[int]summary{}}
	return remote.Explain(os.RemoveAll(c.dir))
}

// thread returns an empty one if it has none.
func (c *cache) thread(number int) *thread {
	t, _ := remote.Load[thread](c.threadFile(number))
	for _, comments := range []*map[int64]comment{&t.Comments, &t.LineComments, &t.Reviews} {
		if *comments == nil {
			*comments = map[int64]comment{}
		}
	}
	return &t
}

// change applies edit to a thread, and stores it if that changed its document or progress.
func (c *cache) change(number int, edit func(*thread) error) error {
	t := c.thread(number)
	before := fmt.Sprint(t.entry(), t.Issue.Comments, t.Reviewed.Unix(), len(t.Comments))
	if err := edit(t); err != nil {
		return err
	}
	entry := t.entry()
	if before != fmt.Sprint(entry, t.Issue.Comments, t.Reviewed.Unix(), len(t.Comments)) {
		if err := remote.Save(c.threadFile(number), t); err != nil {
			return err
		}
	}
	if t.Issue.Number != 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.Threads[number] = summary{entry, t.Issue.State == "open", len(t.Comments)}
	}
	return nil
}

func (c *cache) remove(number int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.Threads, number)
	_ = os.Remove(c.threadFile(number)) // It may have none.
}

func (c *cache) list() *source.Flat {
	flat := new(source.Flat)
	for _, s := range c.Threads {
		flat.Add(s.Entry)
	}
	return flat
}

func (c *cache) find(path string) (source.Entry, error) {
	c.load()
	c.mu.Lock()
	defer c.mu.Unlock()
	switch entry := c.Threads[numberOf(path)].Entry; {
	case entry.Path == path:
		return entry, nil
	case !c.Complete:
		return source.Entry{}, model.Unavailable.Errorf("the repository has not been read yet")
	}
	return source.Entry{}, remote.Missing(path)
}
