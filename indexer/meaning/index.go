// Package meaning gives passages vectors, finds those nearest to a query, and scores
// passages with a cross-encoder.
//
// Like the index of words, the vectors follow the catalog, and can be made again from it.
// They lie in the data directory whichever engine has the words. A network's vectors are
// all of one model. Those of a text go when it does, even while no model is loaded.
// Nothing here is needed to search by words, so a failure only ever leaves that.
package meaning

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"inseam/indexer/cores"
	"inseam/storage"
	"inseam/storage/model"
	"inseam/storage/wait"
)

// openWait is the longest that opening a model waits for a sync to end.
const openWait = 15 * time.Second

var errStopped = errors.New("the store is closing")

// Config shapes an Index.
type Config struct {
	// Settings are resolved. Key is the bearer token for their URL, if it needs one.
	Settings
	Key string
	Log *slog.Logger
	// Unindexed counts the records that are not yet searchable by their words.
	Unindexed func(model.NetworkID) map[model.Space]int
	// Priority is the one that searches use.
	Priority *cores.Priority
}

// Index is the models and every network's vectors. It is safe for concurrent use.
//
// It rests until it is first asked for something, so a command that has no use for it
// pays nothing. Until Work or Wait it downloads and embeds nothing.
type Index struct {
	store  *storage.Store
	log    *slog.Logger
	off    bool
	models *models
	pace   *pace

	// followed and needed are closed when the vectors, and the models, are first asked for.
	followed, needed chan struct{}
	follow, need     func()
	embedders        watched[map[model.NetworkID]*embedder]
}

// New returns an index, which does nothing until Run.
func New(store *storage.Store, c Config) *Index {
	x := &Index{
		store: store, log: c.Log, off: c.Encoder == Off, pace: newPace(store, c.Unindexed, c.Priority),
		followed: make(chan struct{}), needed: make(chan struct{}),
	}
	x.follow, x.need = sync.OnceFunc(func() { close(x.followed) }), sync.OnceFunc(func() { close(x.needed) })
	x.models = &models{log: c.Log, retry: make(chan struct{}, 1), loader: loader{
		Settings: c.Settings, key: c.Key, data: store.Dir(),
		beforeOpen: func(ctx context.Context) {
			if s, _ := x.models.state.get(); s.working {
				_ = wait.For(ctx, pollInterval) // A server's first sync is about to start.
				x.pace.awaitQuiet(ctx, openWait)
			}
		},
	}}
	return x
}

// Work has the index download what it lacks, and embed in the background from now on.
func (x *Index) Work() {
	x.models.state.update(func(s *loaded) { s.working = true })
	x.follow()
	x.need()
}

// Run does all the index's work, until ctx ends.
func (x *Index) Run(ctx context.Context) error {
	var running sync.WaitGroup
	after := func(start <-chan struct{}, work func(context.Context)) {
		running.Go(func() {
			select {
			case <-start:
				work(ctx)
			case <-ctx.Done():
			}
		})
	}
	after(x.followed, x.followNetworks)
	if !x.off {
		after(x.needed, x.models.run)
	}
	running.Wait()
	return x.models.close()
}

func (x *Index) dir() string { return filepath.Join(x.store.Dir(), "vectors") }

// followNetworks runs an embedder for each network, and deletes the vectors of those that are removed.
func (x *Index) followNetworks(ctx context.Context) {
	if _, err := os.Stat(x.dir()); err != nil && x.off {
		return
	}
	stops := map[model.NetworkID]func(){}
	for ctx.Err() == nil {
		directory := x.store.Directory()
		before, _ := x.embedders.get()
		now := map[model.NetworkID]*embedder{}
		for _, network := range directory.Networks() {
			if now[network.ID] = before[network.ID]; now[network.ID] == nil {
				now[network.ID], stops[network.ID] = x.startEmbedder(ctx, network.ID)
			}
		}
		x.embedders.update(func(all *map[model.NetworkID]*embedder) { *all = now })
		for id, stop := range stops {
			if now[id] == nil {
				stop()
				delete(stops, id)
			}
		}
		x.dropRemoved(directory)
		select {
		case <-directory.Stale():
		case <-ctx.Done():
		}
	}
	for _, stop := range stops {
		stop()
	}
}

func (x *Index) dropRemoved(directory *model.Directory) {
	files, _ := os.ReadDir(x.dir()) // There is none before the first vector.
	for _, file := range files {
		if id, err := strconv.ParseUint(file.Name(), 10, 64); err == nil && directory.Network(model.NetworkID(id)) == nil {
			if err := os.Remove(filepath.Join(x.dir(), file.Name())); err != nil {
				x.log.Warn("could not delete the vectors of a removed network", "error", err)
			}
		}
	}
}

// startEmbedder runs one until stop is called, and starts it again after any failure.
func (x *Index) startEmbedder(ctx context.Context, network model.NetworkID) (e *embedder, stop func()) {
	e = &embedder{
		store: x.store, network: network, models: x.models, pace: x.pace,
		path: filepath.Join(x.dir(), strconv.FormatUint(uint64(network), 10)),
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		defer e.state.update(func(s *session) { *s = session{err: errStopped} })
		for pause := minRetry; ; pause = min(2*pause, time.Minute) {
			err := e.follow(ctx)
			if ctx.Err() != nil {
				return
			}
			x.log.Warn("embedding failed, and is tried again later", "error", err)
			e.state.update(func(s *session) { *s = session{err: err} })
			_ = wait.For(ctx, pause)
		}
	})
	return e, func() {
		cancel()
		running.Wait()
	}
}

// opened waits until a network's vectors have been compared with the catalog, or failed to open.
func (x *Index) opened(ctx context.Context, network model.NetworkID) (*embedder, session, error) {
	x.follow()
	all, err := x.embedders.await(ctx, func(all map[model.NetworkID]*embedder) bool {
		return all[network] != nil || all != nil && x.store.Directory().Network(network) == nil
	})
	if err != nil {
		return nil, session{}, err
	} else if all[network] == nil {
		return nil, session{}, errStopped
	}
	s, err := all[network].state.await(ctx, func(s session) bool { return s != session{} })
	return all[network], s, errors.Join(err, s.err)
}

// session is zero until a network's embedder has started.
func (x *Index) session(network model.NetworkID) (s session) {
	if all, _ := x.embedders.get(); all[network] != nil {
		s, _ = all[network].state.get()
	}
	return s
}
