package issues

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// cache is a host's directory: a file for each thread, and one for the state.
type cache struct {
	dir  string
	room func() error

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

func (c *cache) threadsDir() string { return filepath.Join(c.dir, "threads") }

func (c *cache) threadFile(number int) string {
	return filepath.Join(c.threadsDir(), strconv.Itoa(number))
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
	t, found := remote.Load[thread](c.threadFile(number))
	if !found {
		c.mu.Lock()
		_, t.Partial = c.Threads[number]
		c.mu.Unlock()
	}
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
	digest := func(e source.Entry) string {
		return fmt.Sprint(e, t.Issue.Comments, t.Reviewed.Unix(), len(t.Comments), t.Partial)
	}
	before := digest(t.entry())
	if err := edit(t); err != nil {
		return err
	}
	entry := t.entry()
	if before != digest(entry) {
		if err := remote.Save(c.threadFile(number), t); err != nil {
			return err
		}
	}
	if t.Issue.Number != 0 && !t.Partial {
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

// trim removes the files of threads that are not to be kept. Their summaries stay.
func (c *cache) trim(keep func(path, version string) bool) error {
	files, _ := os.ReadDir(c.threadsDir()) // There may be none yet.
	for _, file := range files {
		e, listed := c.Threads[numberOf(file.Name())]
		if !listed && c.Look != nil || listed && keep(e.Entry.Path, e.Entry.Version) {
			continue
		}
		if c.Look != nil && !c.Look.Trimmed {
			c.Look.Trimmed = true
			if err := c.save(); err != nil {
				return err
			}
		}
		if err := os.Remove(filepath.Join(c.threadsDir(), file.Name())); err != nil {
			return remote.Explain(err)
		}
	}
	return nil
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
