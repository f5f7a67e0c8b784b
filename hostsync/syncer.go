// Package hostsync keeps the catalog in step with every host, and carries agents'
// changes to them. It checks limits, exclusions and a host's state; who may do
// what is for its callers to check.
//
// Each host has a worker. A pass lists the host, or the paths that its watcher
// named, settles moves and deletions, and queues the rest to be fetched. These
// hold throughout:
//
//   - Absence proves deletion only under a folder that was listed completely, and
//     a mass deletion waits for a person.
//   - A change holds its path's lock, commits the earlier bytes and an intent, and
//     only then goes to the host, the catalog and the index, in that order.
//   - Nothing that a pass or a fetch learned before a change is committed after it.
//   - No host holds anything that others need for longer than a moment.
package hostsync

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// DefaultPadQuota is what one agent's pad folder may hold, versions included.
const DefaultPadQuota = 1 << 30

// Index is the part of the indexer that a sync feeds and waits for.
type Index interface {
	Prepare(ctx context.Context, network model.NetworkID, r *model.Record, text []byte)
	Wait(ctx context.Context, network model.NetworkID, seq uint64) error
	WaitRecord(ctx context.Context, network model.NetworkID, seq uint64, record model.RecordID) error
}

// Options are for New.
type Options struct {
	Log   *slog.Logger
	Index Index
	// PadQuota is in bytes.
	PadQuota int64
	// Kinds are those that need more than a Config, such as linked devices.
	Kinds []source.Kind
}

// Syncer runs the workers of all hosts. It is safe for concurrent use.
type Syncer struct {
	store    *storage.Store
	pool     *extract.Pool
	index    Index
	log      *slog.Logger
	padQuota int64
	kinds    []source.Kind
	shares   *shares

	mu      sync.RWMutex
	workers map[model.HostID]*worker
	// running says that workers sync by themselves, and not only when asked.
	running, closed bool
	retiring        sync.WaitGroup
}

// New returns a Syncer that syncs only when asked, until Run is called.
func New(store *storage.Store, pool *extract.Pool, o Options) *Syncer {
	return &Syncer{
		store: store, pool: pool, index: o.Index, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		padQuota: cmp.Or(o.PadQuota, DefaultPadQuota), kinds: append(Kinds(), o.Kinds...),
		shares: newShares(), workers: map[model.HostID]*worker{},
	}
}

// Run keeps every host in sync, later ones too, until ctx ends. The workers stop
// with Close.
func (s *Syncer) Run(ctx context.Context) error {
	s.mu.Lock()
	s.running = true
	s.mu.Unlock()
	s.removeStrayCaches()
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
		s.retiring.Go(w.stop)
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
		if w.enter() {
			defer w.users.Done()
			return do(w)
		}
		select {
		case <-w.replaced:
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
		w.stop()
	}
}

func (s *Syncer) retireRemoved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, w := range s.workers {
		if s.store.Directory().Host(id) == nil {
			s.retiring.Go(w.stop)
		}
	}
}

// searchable waits until all that was committed in a network is in the index.
func (s *Syncer) searchable(ctx context.Context, network model.NetworkID) error {
	seq, _ := s.store.Head(network)
	return s.index.Wait(ctx, network, seq)
}
