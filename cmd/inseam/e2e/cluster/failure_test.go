//go:build integration

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/passage"
	"inseam/query"
	"inseam/query/searchtest"
	"inseam/storage/model"
)

// awaitHerons searches, through any failures, until so many notes are found.
func awaitHerons(t *testing.T, w *searchtest.World, count int) {
	t.Helper()
	inseamtest.Eventually(t, fmt.Sprint(count, " notes are found"), func() bool {
		result, err := w.Searcher.Search(t.Context(), w.Access(), query.SearchRequest{Q: "heron"})
		return err == nil && len(result.Hits) == count
	})
}

func TestAFailedShardIsNoAnswer(t *testing.T) {
	name := prefix(t)
	w := searchtest.NewWorld(t, clustered(*nodeURL, name, 2))
	w.Put(notes(20)...)
	index := indexes(t, name)[0]
	node := strings.TrimSpace(ask(t, http.MethodGet, "/_cat/nodes?h=name", ""))
	ask(t, http.MethodPut, "/"+index+"/_settings", `{"routing.allocation.enable": "none"}`)
	ask(t, http.MethodPut, "/_cluster/settings", `{"transient": {"cluster.routing.allocation.node_initial_primaries_recoveries": 0}}`)
	mend := func() {
		ask(t, http.MethodPut, "/_cluster/settings", `{"transient": {"cluster.routing.allocation.node_initial_primaries_recoveries": null}}`)
	}
	defer mend()
	ask(t, http.MethodPost, "/_cluster/reroute", fmt.Sprintf(`{"commands": [{"cancel": {"index": %q, "shard": 1, "node": %q, "allow_primary": true}}]}`, index, node))

	if result, err := w.Searcher.Search(t.Context(), w.Access(), query.SearchRequest{Q: "heron"}); !errors.Is(err, model.Unavailable) {
		t.Errorf("search gave %v, %v", result, err)
	}
	if result, err := w.Searcher.Grep(t.Context(), w.Access(), query.GrepRequest{Pattern: "heron"}); !errors.Is(err, model.Unavailable) {
		t.Errorf("grep gave %v, %v", result, err)
	}
	w.Commit(notes(40)...)
	mend()
	ask(t, http.MethodPut, "/"+index+"/_settings", `{"routing.allocation.enable": "all"}`)
	w.Wait()
	if len(w.Find("heron")) != 40 {
		t.Errorf("with the shard back, found %q", w.Find("heron"))
	}
}

func TestAnIndexThatIsDeletedIsRebuilt(t *testing.T) {
	name := prefix(t)
	w := searchtest.NewWorld(t, clustered(*nodeURL, name, 1))
	w.Put(notes(5)...)
	for want, notice := range []func(){func() {}, func() { w.Commit(notes(6)...) }} {
		ask(t, http.MethodDelete, "/"+indexes(t, name)[0], "")
		notice()
		awaitHerons(t, w, 5+want)
	}
	w.WantVerified()
}

func TestAnIndexThatIsPutBackCatchesUp(t *testing.T) {
	name := prefix(t)
	w := searchtest.NewWorld(t, clustered(*nodeURL, name, 1))
	w.Put(notes(3)...)
	index, earlier := indexes(t, name)[0], name+"-earlier"
	clone := func(from, to, aliases string) {
		ask(t, http.MethodPut, "/"+from+"/_settings", `{"blocks.write": true}`)
		ask(t, http.MethodPut, "/"+from+"/_clone/"+to+"?wait_for_active_shards=1", `{"aliases": {`+aliases+`}}`)
		ask(t, http.MethodPut, "/"+from+","+to+"/_settings", `{"blocks.write": null}`)
	}
	clone(index, earlier, "")
	w.Put(notes(6)[3:]...)
	ask(t, http.MethodDelete, "/"+index, "")
	clone(earlier, index, fmt.Sprintf("%q: {}", strings.TrimSuffix(index, "-index")))

	w.Commit(notes(7)[6])
	awaitHerons(t, w, 7)
	w.WantVerified()
}

func TestReindexMendsAnAlteredIndex(t *testing.T) {
	name := prefix(t)
	w := searchtest.NewWorld(t, clustered(*nodeURL, name, 1))
	records := w.Commit(notes(3)...)
	w.Wait()
	ask(t, http.MethodDelete, fmt.Sprintf("/%s/_doc/%d?refresh", indexes(t, name)[0], records[2].ID), "")
	inseamtest.Eventually(t, "a reindex ends", func() bool { return w.Indexer.Reindex(t.Context(), w.Network) == nil })
	w.WantVerified()
}

func TestOnlyRejectedItemsAreSentAgain(t *testing.T) {
	g := newGate(t)
	g.Start()
	var taken atomic.Int64
	// It takes the first half of each bulk, and has no room for the rest.
	g.set(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/_bulk") {
			g.node.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		lines := slices.Collect(bytes.Lines(body))
		half := (len(lines)/2 + 1) / 2
		body = bytes.Join(lines[:2*half], nil)
		taken.Add(int64(bytes.Count(body, []byte("external_gte"))))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		recorder := httptest.NewRecorder()
		g.node.ServeHTTP(recorder, r)
		var reply struct{ Items []json.RawMessage }
		_ = json.Unmarshal(recorder.Body.Bytes(), &reply)
		for range len(lines)/2 - half {
			reply.Items = append(reply.Items, []byte(`{"index": {"status": 429, "error": {"type": "rejected_execution_exception"}}}`))
		}
		_ = json.NewEncoder(w).Encode(reply)
	})
	w := searchtest.NewWorld(t, clustered(g.URL, prefix(t), 1))
	w.Wait()
	w.Put(notes(12)...)
	if len(w.Find("heron")) != 12 || taken.Load() != 12 {
		t.Errorf("the cluster took %d documents, and finds %q", taken.Load(), w.Find("heron"))
	}
}

func TestALateBatchUndoesNothing(t *testing.T) {
	index, err := clustered(*nodeURL, prefix(t), 1)(t, "").Open(t.Context(), 1)
	must(t, err)
	put := func(seq uint64) indexer.Batch {
		b := indexer.Batch{Seq: seq}
		for id := range model.RecordID(2) {
			b.Put = append(b.Put, indexer.Document{ID: id + 1, Stamp: ^seq, Analyze: func(context.Context, *analysis.Analyzer) (passage.Layout, error) { return nil, nil }})
		}
		return b
	}
	for _, batch := range []indexer.Batch{put(5), put(7), put(7), {Seq: 8, Delete: []model.RecordID{2, 3}}} {
		must(t, index.Apply(t.Context(), batch))
	}
	for _, late := range []indexer.Batch{put(7), put(5)} {
		if err := index.Apply(t.Context(), late); !errors.Is(err, model.Unavailable) {
			t.Errorf("the batch of %d gave %v", late.Seq, err)
		}
	}
	stamps, err := index.Stamps(t.Context())
	must(t, err)
	if len(stamps) != 1 || stamps[1] != ^uint64(7) {
		t.Errorf("the stamps are %v", stamps)
	}
}
