package indexer_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/bleve"
	"inseam/indexer/passage"
	"inseam/query"
	"inseam/query/searchtest"
	"inseam/storage/model"
)

// hook sees each batch before the embedded index does, and may change or refuse it.
type hook func(context.Context, *indexer.Batch) error

type hookedEngine struct {
	indexer.Engine
	hook *atomic.Pointer[hook]
}

type hookedIndex struct {
	indexer.Index
	hook *atomic.Pointer[hook]
}

func (e hookedEngine) Open(ctx context.Context, network model.NetworkID) (indexer.Index, error) {
	index, err := e.Engine.Open(ctx, network)
	if err != nil {
		return nil, err
	}
	return hookedIndex{index, e.hook}, nil
}

func (x hookedIndex) Apply(ctx context.Context, batch indexer.Batch) error {
	if err := (*x.hook.Load())(ctx, &batch); err != nil {
		return err
	}
	return x.Index.Apply(ctx, batch)
}

// hookedWorld returns a world, and a function that replaces its hook.
func hookedWorld(t *testing.T, first hook) (*searchtest.World, func(hook)) {
	current := new(atomic.Pointer[hook])
	current.Store(&first)
	return searchtest.NewWorld(t, func(_ testing.TB, dir string) indexer.Engine {
		return hookedEngine{bleve.New(dir, slog.New(slog.DiscardHandler)), current}
	}), func(h hook) { current.Store(&h) }
}

func TestAnIndexOfWholeDocumentsAnswersWhileItGetsPassages(t *testing.T) {
	w, setHook := hookedWorld(t, func(_ context.Context, batch *indexer.Batch) (err error) {
		for i, d := range batch.Put {
			batch.Put[i].Stamp++
			batch.Put[i].Analyze = func(_ context.Context, a *analysis.Analyzer) (passage.Layout, error) {
				a.Add(analysis.Body, []byte(d.Path))
				return nil, nil
			}
		}
		var checkpoint map[string]json.RawMessage
		if err := json.Unmarshal(batch.Checkpoint, &checkpoint); err != nil {
			return err
		}
		checkpoint["version"] = json.RawMessage("3")
		batch.Checkpoint, err = json.Marshal(checkpoint)
		return err
	})
	w.Put(searchtest.File{Path: "heron", Mime: "text/markdown", Text: strings.Repeat("Other words.\n", 999) + "# Birds\nA heron and an ibis.\n"})
	w.Stop()
	proceed := make(chan struct{})
	setHook(func(ctx context.Context, _ *indexer.Batch) error {
		select {
		case <-proceed:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	w.Start()
	want := func(q string) {
		t.Helper()
		if hits := w.Search(query.SearchRequest{Q: q}).Hits; len(hits) != 1 || hits[0].Section != "Birds" || !strings.Contains(hits[0].Snippet, q) {
			t.Errorf("%s finds %+v", q, hits)
		}
	}
	want("heron")
	close(proceed)
	w.Wait()
	want("ibis")
	w.WantVerified()
}

func TestAFailedBatchIsPendingAndIsAppliedAgain(t *testing.T) {
	failed := make(chan struct{}, 1)
	w, setHook := hookedWorld(t, func(context.Context, *indexer.Batch) error {
		select {
		case failed <- struct{}{}:
		default:
		}
		return errors.New("no room")
	})
	record := w.Commit(searchtest.File{Path: "note", Text: "heron"})[0]
	<-failed
	if pending := w.Indexer.Pending(w.Network); pending[record.Space()] != 1 {
		t.Errorf("pending: %v", pending)
	}
	retried := make(chan struct{})
	setHook(func(context.Context, *indexer.Batch) error {
		close(retried)
		setHook(func(context.Context, *indexer.Batch) error { return nil })
		return nil
	})
	<-retried
	w.WantVerified()
	if got, pending := w.Find("heron"), w.Indexer.Pending(w.Network); len(got) != 1 || pending != nil {
		t.Errorf("found %q, with %v pending", got, pending)
	}
}

func TestVerifyNamesWhatTheIndexLacksAndReindexMendsIt(t *testing.T) {
	w, setHook := hookedWorld(t, func(_ context.Context, batch *indexer.Batch) error {
		batch.Put = nil
		return nil
	})
	w.Put(searchtest.File{Path: "note", Text: "heron"})
	faults, err := w.Indexer.Verify(t.Context(), w.Network)
	if err != nil || len(faults) != 1 || !strings.HasSuffix(faults[0], "lacks inseam://home/a/note") {
		t.Errorf("faults: %q, %v", faults, err)
	}
	setHook(func(context.Context, *indexer.Batch) error { return nil })
	w.Must(w.Indexer.Reindex(t.Context(), w.Network))
	w.WantVerified()
}
