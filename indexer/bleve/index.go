package bleve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"inseam/indexer/cores"
	"inseam/storage/model"
)

const (
	// Under steady writes, scorch removes merged files only once it has this many.
	maxFiles = 200
	// closeWait bounds the wait for the last batch to reach the disk, and for merged
	// files to leave it. What is not done by then is done at the next start.
	closeWait = 2 * time.Second
	// errorPause paces scorch, which retries at once, as when the disk is full.
	errorPause = 2 * time.Second
)

var checkpointKey = []byte("checkpoint")

// Index is one network's embedded index.
type Index struct {
	scorch   *scorch.Scorch
	queue    *index.AnalysisQueue
	path     string
	log      *slog.Logger
	priority *cores.Priority

	opened  atomic.Bool
	damage  sync.Once
	cause   error
	damaged chan struct{}

	// introducing is held to hand scorch a batch.
	introducing sync.Mutex
	lastBatch   chan struct{} // closed when that batch is on disk
	// introducingLarge is held, before introducing, for a large segment.
	introducingLarge sync.Mutex
	lastLarge        []chan struct{} // as lastBatch, of the last maxUnmerged
	persister        persister

	snapshots snapshots
	cache     cache

	// lastBulk is when the last large batch came, and nil since a Rest.
	lastBulk    atomic.Pointer[time.Time]
	used        chan struct{}
	resting     chan struct{}
	closing     context.Context
	stop        context.CancelFunc
	maintaining sync.WaitGroup
}

func openIndex(path string, log *slog.Logger, priority *cores.Priority) (*Index, error) {
	x := &Index{path: path, log: log, priority: priority, queue: index.NewAnalysisQueue(1), damaged: make(chan struct{}), used: make(chan struct{}, 1), resting: make(chan struct{}, 1)}
	x.closing, x.stop = context.WithCancel(context.Background())
	x.lastBatch, x.persister = make(chan struct{}), newPersister(x.closing.Done())
	x.lastLarge = slices.Repeat([]chan struct{}{x.lastBatch}, maxUnmerged)
	close(x.lastBatch)
	openIndexes.Store(path, x)
	err := x.start()
	x.opened.Store(true)
	if err == nil {
		if err = x.failure(); err == nil {
			x.maintaining.Go(x.maintain)
			return x, nil
		}
		err = errors.Join(err, x.scorch.Close())
	}
	x.release()
	return nil, err
}

func (x *Index) start() (err error) {
	defer x.guard(&err, debug.SetPanicOnFault(true))
	opened, err := scorch.NewScorch(scorch.Name, map[string]any{
		"path":                   x.path,
		"unsafe_batch":           true,
		"bolt_timeout":           "1s",
		"forceSegmentType":       pluginType,
		"forceSegmentVersion":    layout,
		"segmentConfig":          map[string]any{ownerKey: x},
		"asyncErrorCallbackName": pluginType,
		"eventCallbackName":      pluginType,
		"scorchPersisterOptions": map[string]any{"PersisterNapTimeMSec": 0, "PersisterNapUnderNumFiles": maxFiles},
		"scorchMergePlanOptions": mergeOptions,
	}, x.queue)
	if err != nil {
		return err
	}
	x.scorch = opened.(*scorch.Scorch)
	openIndexes.Store(x.scorch, x)
	return x.scorch.Open()
}

// guard, deferred, turns a panic or a fault in a mapped file into an error, and
// has the index rebuilt. Its second argument is debug.SetPanicOnFault(true).
func (x *Index) guard(err *error, before bool) {
	debug.SetPanicOnFault(before)
	if cause := recover(); cause != nil {
		x.log.Error("the index panicked", "stack", string(debug.Stack()))
		*err = x.fail(fmt.Errorf("%v", cause))
	}
}

// fail marks the index as damaged.
func (x *Index) fail(cause error) error {
	x.damage.Do(func() {
		x.cause = model.Unavailable.Errorf("the search index is damaged and is being rebuilt; try again shortly: %w", cause)
		x.log.Error("the index is damaged", "error", cause)
		close(x.damaged)
	})
	return x.cause
}

func (x *Index) failure() error {
	select {
	case <-x.damaged:
		return x.cause
	default:
		return nil
	}
}

func (x *Index) backgroundError(err error) {
	if errors.Is(err, scorch.ErrAsyncPanic) {
		_ = x.fail(err)
		return
	}
	if x.closing.Err() == nil {
		x.log.Warn("the index could not be written; searches go on", "error", err)
	}
	select {
	case <-time.After(errorPause):
	case <-x.closing.Done():
	}
}

// Damaged implements indexer.Index.
func (x *Index) Damaged() <-chan struct{} { return x.damaged }

// Checkpoint implements indexer.Index.
func (x *Index) Checkpoint(context.Context) ([]byte, error) {
	reader, err := x.scorch.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.GetInternal(checkpointKey)
}

// Stamps implements indexer.Index.
func (x *Index) Stamps(ctx context.Context) (stamps map[model.RecordID]uint64, err error) {
	defer x.guard(&err, debug.SetPanicOnFault(true))
	reader, s, err := x.snapshot()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	stamps = map[model.RecordID]uint64{}
	for _, p := range s.parts {
		for doc, id := range p.ids {
			if p.dead.has(uint32(doc)) {
				continue
			}
			e, err := p.entry(uint32(doc))
			if err != nil {
				return nil, x.fail(err)
			}
			if _, twice := stamps[id]; twice {
				e.stamp = 0
			}
			stamps[id] = e.stamp
		}
	}
	delete(stamps, placeholder)
	return stamps, ctx.Err()
}

// Close implements indexer.Index.
func (x *Index) Close() error {
	x.stop()
	x.maintaining.Wait()
	limit, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	for _, step := range []chan struct{}{x.lastBatch, x.persister.cleaned} {
		select {
		case <-step:
		case <-x.damaged:
		case <-limit.Done():
		}
	}
	defer x.release()
	return x.scorch.Close()
}

func (x *Index) release() {
	x.stop()
	x.queue.Close()
	openIndexes.CompareAndDelete(x.path, x)
	openIndexes.Delete(x.scorch)
}
