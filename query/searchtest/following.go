package searchtest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"inseam/query"
	"inseam/storage"
	"inseam/storage/model"
)

func numbered(count int, word string) (files []File) {
	for i := range count {
		files = append(files, File{Path: fmt.Sprint(word, i), Text: fmt.Sprint(word, " number ", i)})
	}
	return files
}

// WantVerified fails the test unless the index agrees with the catalog.
func (w *World) WantVerified() {
	w.t.Helper()
	faults, err := w.Indexer.Verify(w.t.Context(), w.Network)
	w.Must(err)
	if len(faults) > 0 {
		w.t.Errorf("the index has faults: %q", faults)
	}
	if pending := w.Indexer.Pending(w.Network); len(pending) > 0 {
		w.t.Errorf("still pending: %v", pending)
	}
}

func restartLosesNothing(t *testing.T, w *World) {
	w.Put(texts("kept", "heron", "edited", "heron", "deleted", "a heron")...)
	w.Stop()
	if err := w.Indexer.Wait(t.Context(), w.Network, 99); !errors.Is(err, model.Unavailable) {
		t.Errorf("waiting on a stopped index gave %v", err)
	}
	w.Commit(texts("edited", "stork", "added", "one more heron")...)
	w.Delete("a", "deleted")
	w.Start()
	wantSet(t, "the first search", w.Find("heron"), "kept", "added")
	w.WantVerified()
}

func lostIndexRebuilds(t *testing.T, w *World) {
	w.Put(numbered(30, "ibis")...)
	w.Stop()
	w.Must(w.Engine.Drop(t.Context(), w.Network))
	if pending := w.Indexer.Pending(w.Network); pending[model.Space{Host: w.Host("a")}] != 30 {
		t.Errorf("without an index, pending is %v", pending)
	}
	w.Start()
	w.Wait()
	if len(w.Find("ibis")) != 30 {
		t.Errorf("found %q", w.Find("ibis"))
	}
	w.WantVerified()
}

func reindexKeepsAnswering(t *testing.T, w *World) {
	w.Put(numbered(80, "crane")...)
	var err error
	var reindexing sync.WaitGroup
	done := make(chan struct{})
	reindexing.Go(func() {
		defer close(done)
		err = errors.Join(w.Indexer.Reindex(t.Context(), w.Network), w.Indexer.Reindex(t.Context(), w.Network))
	})
	for last := false; !last; {
		select {
		case <-done:
			last = true
		default:
		}
		if got := w.Find("crane"); len(got) != 80 {
			t.Errorf("during a reindex, found %d of 80", len(got))
		}
	}
	reindexing.Wait()
	w.Must(err)
	w.WantVerified()
}

func writeGoesAheadOfBacklog(t *testing.T, w *World) {
	for round := range 3 {
		w.Commit(numbered(300, fmt.Sprint("bulk", round, "x"))...)
		word := []string{"avocet", "bittern", "curlew"}[round]
		record := w.Commit(File{Path: "note", Text: word})[0]
		head, _ := w.Store.Head(w.Network)
		w.Must(w.Indexer.WaitRecord(t.Context(), w.Network, head, record.ID))
		wantSet(t, word, w.Find(word), "note")
	}
	wantSet(t, "the old texts", w.Find("avocet bittern"))
	w.WantVerified()
}

func networksComeAndGo(t *testing.T, w *World) {
	w.Put(File{Path: "home", Text: "plover"})
	home := w.Network
	w.Must(w.Store.Commit(t.Context(), storage.Control, func(tx *storage.Tx) error {
		network, err := tx.AddNetwork("work")
		if err == nil {
			w.Network = network.ID
		}
		return err
	}))
	w.Put(File{Path: "work", Text: "plover"})
	wantSet(t, "the new network", w.Find("plover"), "work")

	work, access := w.Network, w.Access()
	w.Must(w.Store.Commit(t.Context(), storage.Control, func(tx *storage.Tx) error { tx.RemoveNetwork(work); return nil }))
	if result, err := w.Searcher.Search(t.Context(), access, query.SearchRequest{Q: "plover"}); err == nil && len(result.Hits) > 0 {
		t.Errorf("a removed network gave %q", Paths(result))
	}
	w.Network = home
	w.Stop()
	w.Start()
	wantSet(t, "the first network", w.Find("plover"), "home")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		networks, err := w.Engine.Networks(t.Context())
		w.Must(err)
		if !slices.Contains(networks, work) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal("the removed network still has an index")
		}
	}
}
