// Package hostsync keeps the catalog in step with every host, and carries agents'
// changes to them. It checks limits, exclusions and a host's state; who may do
// what is for its callers to check.
//
// Each host has a worker, which joins the stages. A file goes from schedule through
// scan to ingest, and each of them reports to status; write is the way back to the
// host. No host holds anything that others need for longer than a moment.
package hostsync

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"

	"golang.org/x/sync/semaphore"

	"inseam/hostsync/ingest"
	"inseam/hostsync/source"
	"inseam/indexer/cores"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// DefaultPadQuota is what one agent's pad folder may hold, versions included.
const DefaultPadQuota = 1 << 30

// Index is the part of the indexer that a sync feeds and waits for.
type Index interface {
	ingest.Index
	Wait(ctx context.Context, network model.NetworkID, seq uint64) error
}

// Options are for New.
type Options struct {
	Log   *slog.Logger
	Index Index
	// Priority is the one that searches use.
	Priority *cores.Priority
	// PadQuota is in bytes.
	PadQuota int64
	// Kinds are those that need more than a Config, such as linked devices.
	Kinds []source.Kind
}

// Syncer runs the workers of all hosts. It is safe for concurrent use.
type Syncer struct {
	store   *storage.Store
	index   Index
	log     *slog.Logger
	sources *sources
	shared  *ingest.Shared
	walks   *semaphore.Weighted

	mu      sync.RWMutex
	workers map[model.HostID]*worker
	// running says that workers sync by themselves, and not only when asked.
	running, closed bool
	retiring        sync.WaitGroup
}

// New returns a Syncer that syncs only when asked, until Run is called.
func New(store *storage.Store, pool *extract.Pool, o Options) *Syncer {
	log := cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	_ = os.RemoveAll(ingest.SpoolDir(store)) // What stays only takes room until the next start.
	return &Syncer{
		store: store, index: o.Index, log: log, shared: ingest.NewShared(pool, o.Index, o.Priority, cmp.Or(o.PadQuota, DefaultPadQuota)),
		sources: &sources{store, log, append(Kinds(), o.Kinds...)},
		walks:   semaphore.NewWeighted(2 * int64(cores.Count)), workers: map[model.HostID]*worker{},
	}
}

// Run keeps every host in sync, later ones too, until ctx ends. The workers stop
// with Close.
func (s *Syncer) Run(ctx context.Context) error {
	s.mu.Lock()
	s.running = true
	s.mu.Unlock()
	s.sources.removeStrayCaches()
	for {
		directory := s.store.Directory()
		for _, network := range directory.Networks() {
			for _, host := range directory.Hosts(network.ID) {
				if w, err := s.worker(host.ID); err == nil {
					w.start()
				}
			}
		}
		s.retireRemoved()
		select {
		case <-directory.Stale():
		case <-ctx.Done():
			return nil
		}
	}
}

// Close stops all work, and waits for the changes that are under way.
func (s *Syncer) Close() {
	s.mu.Lock()
	s.closed = true
	for id, w := range s.workers {
		delete(s.workers, id)
		s.retiring.Go(func() { s.stop(w) })
	}
	s.mu.Unlock()
	s.retiring.Wait()
}

var (
	errStopping = model.Unavailable.Errorf("the server is stopping; try again shortly")
	errNoHost   = model.NotFound.Errorf("the host was removed")
)

// worker returns a host's worker, which it makes on first use.
func (s *Syncer) worker(id model.HostID) (*worker, error) {
	s.mu.RLock()
	w := s.workers[id]
	s.mu.RUnlock()
	if w != nil {
		return w, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	host := s.store.Directory().Host(id)
	switch {
	case s.closed:
		return nil, errStopping
	case host == nil:
		return nil, errNoHost
	case s.workers[id] == nil:
		s.workers[id] = s.newWorker(host)
	}
	if s.running {
		s.workers[id].start()
	}
	return s.workers[id], nil
}

// use runs do with a host's worker, which does not stop before do returns.
func (s *Syncer) use(ctx context.Context, id model.HostID, do func(*worker) error) error {
	for {
		w, err := s.worker(id)
		if err != nil {
			return err
		}
		if leave := w.host.Enter(); leave != nil {
			defer leave()
			return do(w)
		}
		select {
		case <-w.stopped:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// retire stops a host's worker, so that the next use makes one from the host's
// present settings. Two workers of one host never run together.
func (s *Syncer) retire(id model.HostID) {
	s.mu.RLock()
	w := s.workers[id]
	s.mu.RUnlock()
	if w != nil {
		s.stop(w)
	}
}

func (s *Syncer) retireRemoved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, w := range s.workers {
		if s.store.Directory().Host(id) == nil {
			s.retiring.Go(func() { s.stop(w) })
		}
	}
}
