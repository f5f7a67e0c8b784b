package query_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"inseam/indexer"
	"inseam/query"
	"inseam/query/searchtest"
	"inseam/storage/model"
)

// lateEngine opens no index until it may.
type lateEngine struct {
	indexer.Engine
	may chan struct{}
}

func (e lateEngine) Open(ctx context.Context, network model.NetworkID) (indexer.Index, error) {
	select {
	case <-e.may:
	case <-ctx.Done():
	}
	return e.Engine.Open(ctx, network)
}

func TestEveryWriteStaysFoundWhileTheEngineIsReplaced(t *testing.T) {
	w := searchtest.NewWorld(t, embedded)
	w.Put(searchtest.File{Path: "first", Text: "heron"})
	w.Stop()
	next := lateEngine{embedded(t, t.TempDir()), make(chan struct{})}
	w.Indexer = indexer.New(w.Store, next, nil)
	w.Searcher = query.New(w.Store, w.Indexer)
	handOver, handed := w.Indexer.Replace(w.Engine), make(chan error, 1)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { _ = w.Indexer.Run(ctx) })
	running.Go(func() { handed <- handOver(ctx) })

	for n := 1; n < 40; n++ {
		if n == 5 {
			close(next.may)
		}
		record := w.Commit(searchtest.File{Path: fmt.Sprint(n), Text: fmt.Sprint("heron ", n)})[0]
		head, _ := w.Store.Head(w.Network)
		w.Must(w.Indexer.WaitRecord(ctx, w.Network, head, record.ID))
		if got := w.Find("heron"); len(got) != n+1 {
			t.Fatalf("after %d writes, found %q", n, got)
		}
	}
	w.Must(<-handed)
	w.WantVerified()
	if left, err := w.Engine.Networks(ctx); len(left) > 0 || err != nil {
		t.Errorf("the old engine still has %v: %v", left, err)
	}
}

func TestAStoreThatWasPutBackDistrustsItsIndex(t *testing.T) {
	w := searchtest.NewWorld(t, embedded)
	w.Put(searchtest.File{Path: "first", Text: "heron"})
	w.Stop()
	earlier := t.TempDir()
	w.Must(os.CopyFS(earlier, os.DirFS(w.Store.Dir())))
	w.Start()
	w.Put(searchtest.File{Path: "lost", Text: "a stork"})
	w.Stop()

	late := lateEngine{w.Engine, make(chan struct{})}
	back := searchtest.OpenWorld(t, earlier, func(testing.TB, string) indexer.Engine { return late })
	back.Commit(searchtest.File{Path: "second", Text: "an egret"}, searchtest.File{Path: "third", Text: "a crane"})
	close(late.may)
	back.Wait()
	if !slices.Equal(back.Find("egret"), []string{"second"}) {
		t.Errorf("found %q", back.Find("egret"))
	}
	back.WantVerified()
}

// stuckEngine takes no batch until it may.
type stuckEngine struct {
	indexer.Engine
	entered, may chan struct{}
}

type stuckIndex struct {
	indexer.Index
	stuckEngine
}

func (e stuckEngine) Open(ctx context.Context, network model.NetworkID) (indexer.Index, error) {
	index, err := e.Engine.Open(ctx, network)
	return stuckIndex{index, e}, err
}

func (x stuckIndex) Apply(ctx context.Context, batch indexer.Batch) error {
	select {
	case x.entered <- struct{}{}:
		<-x.may
	case <-x.may:
	}
	return x.Index.Apply(ctx, batch)
}

func TestAWriteStopsWaitingBehindAStuckBatch(t *testing.T) {
	entered, may := make(chan struct{}), make(chan struct{})
	defer close(may)
	w := searchtest.NewWorld(t, func(t testing.TB, dir string) indexer.Engine { return stuckEngine{embedded(t, dir), entered, may} })
	record := w.Commit(searchtest.File{Path: "large", Text: strings.Repeat("heron ", 100_000)})[0]
	<-entered
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	head, _ := w.Store.Head(w.Network)
	if err := w.Indexer.WaitRecord(ctx, w.Network, head, record.ID); !errors.Is(err, context.Canceled) {
		t.Errorf("the wait gave %v", err)
	}
}
