// Package searchtest is the behaviour that search and grep must show on every
// index engine, and a small world in which to try them.
package searchtest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"testing"
	"time"

	"inseam/indexer"
	"inseam/query"
	"inseam/query/grep"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// NewEngine returns the engine for a data directory. Called again with the same
// directory, it must reach the same indexes; with another, different ones.
type NewEngine func(t testing.TB, dataDir string) indexer.Engine

// World is a store with one network, and an indexer that follows it.
type World struct {
	Store    *storage.Store
	Engine   indexer.Engine
	Indexer  *indexer.Indexer
	Searcher *query.Searcher
	Network  model.NetworkID

	t         testing.TB
	newEngine NewEngine
	stop      func()
}

// File is a document to put into a world.
type File struct {
	// Host is made if it is new; "" is the host "a".
	Host, Path  string
	Title, Text string
	// Mime is text/plain if empty.
	Mime string
	// NameOnly leaves it without text, and Expected says that it should have had one.
	NameOnly, Expected bool
	// Source, if set, is the HTML behind Text.
	Source    string
	Sections  []blob.Section
	Bookmarks []blob.Bookmark
	Modified  time.Time
	Fields    model.Fields
}

// NewWorld starts a world, which ends with the test.
func NewWorld(t testing.TB, newEngine NewEngine) *World {
	t.Helper()
	return OpenWorld(t, t.TempDir(), newEngine)
}

// OpenWorld starts a world in a data directory, which may hold one already.
func OpenWorld(t testing.TB, dir string, newEngine NewEngine) *World {
	t.Helper()
	store, err := storage.Open(dir, storage.Options{Create: true})
	w := &World{Store: store, t: t, newEngine: newEngine}
	w.Must(err)
	w.Network = store.Directory().NetworkNamed(model.HomeNetwork).ID
	t.Cleanup(func() {
		w.Stop()
		w.Must(store.Close())
	})
	w.Start()
	return w
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// Start runs a new indexer, as after a restart.
func (w *World) Start() {
	w.Engine = w.newEngine(w.t, w.Store.Dir())
	x := indexer.New(w.Store, w.Engine, nil)
	w.Indexer, w.Searcher = x, query.New(w.Store, x)
	w.Searcher.SetBudget(time.Minute) // Behaviour must not depend on the machine's load.
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- x.Run(ctx) }()
	w.stop = func() {
		cancel()
		w.Must(<-done)
	}
}

// Stop ends the indexer, if one runs.
func (w *World) Stop() {
	if stop := w.stop; stop != nil {
		w.stop = nil
		stop()
	}
}

// Host returns a host's id, making the host if it is new.
func (w *World) Host(name string) model.HostID {
	if name == "" {
		name = "a"
	}
	host := w.Store.Directory().HostNamed(w.Network, name)
	if host == nil {
		var err error
		host, err = w.Store.PutHost(w.t.Context(), model.Host{Network: w.Network, Name: name, Kind: "folder"})
		w.Must(err)
	}
	return host.ID
}

// Access reaches the named hosts, or all if none is named.
func (w *World) Access(hosts ...string) *model.Access {
	a := &model.Access{Network: w.Network, Pad: w.Host(model.Pad), Hosts: map[model.HostID]model.Scopes{}}
	for _, name := range hosts {
		a.Hosts[w.Host(name)] = model.AllScopes
	}
	if len(hosts) == 0 {
		for _, host := range w.Store.Directory().Hosts(w.Network) {
			a.Hosts[host.ID] = model.AllScopes
		}
	}
	return a
}

// Put stores files and waits until they are searchable.
func (w *World) Put(files ...File) {
	w.t.Helper()
	w.Commit(files...)
	w.Wait()
}

// Commit stores files, and returns their records.
func (w *World) Commit(files ...File) []*model.Record {
	w.t.Helper()
	type staged struct {
		record *model.Record
		claims []*storage.Claim
	}
	var all []staged
	var records []*model.Record
	for _, f := range files {
		content := f.Text + f.Source
		s := staged{record: &model.Record{
			Host: w.Host(f.Host), Path: f.Path, Title: f.Title, Mime: cmp.Or(f.Mime, "text/plain"), Modified: f.Modified, Expected: f.Expected,
			Size: int64(len(content)), Fields: f.Fields, Digest: sha256.Sum256([]byte(content)),
		}}
		stage := func(extractor, text string, label blob.Label) model.BlobKey {
			claim := w.Store.Claim(storage.TextKey(w.Network, s.record.Digest, extractor))
			w.Must(claim.Stage(w.t.Context(), storage.Bulk, blob.PackText([]byte(text), label)))
			s.claims = append(s.claims, claim)
			return claim.Key
		}
		if f.NameOnly {
			s.record.Reason = "no-text"
		} else {
			s.record.Text = stage("test", f.Text, blob.Label{Sections: f.Sections, Bookmarks: f.Bookmarks})
		}
		if f.Source != "" {
			s.record.Mime, s.record.Source = "text/html", stage("", f.Source, blob.Label{})
		}
		all, records = append(all, s), append(records, s.record)
	}
	w.Must(storage.CommitEach(w.t.Context(), w.Store, storage.Bulk, all, func(tx *storage.Tx, s staged) error {
		for _, claim := range s.claims {
			tx.PutBlob(claim)
			tx.OnCommit(claim.Release)
		}
		return tx.PutRecord(s.record)
	}))
	return records
}

// Delete removes a file, if it is there, without waiting for the index.
func (w *World) Delete(host, path string) {
	w.t.Helper()
	id := w.Host(host)
	w.Must(w.Store.Commit(w.t.Context(), storage.Bulk, func(tx *storage.Tx) error {
		r, err := tx.RecordAt(id, path)
		if r != nil {
			tx.DeleteRecord(r)
		}
		return err
	}))
}

// Wait returns when every change so far is searchable.
func (w *World) Wait() {
	w.t.Helper()
	head, _ := w.Store.Head(w.Network)
	w.Must(w.Indexer.Wait(w.t.Context(), w.Network, head))
}

// Search searches every host.
func (w *World) Search(request query.SearchRequest) *query.SearchResult {
	w.t.Helper()
	return w.SearchAs(w.Access(), request)
}

// SearchAs searches with some access.
func (w *World) SearchAs(access *model.Access, request query.SearchRequest) *query.SearchResult {
	w.t.Helper()
	result, err := w.Searcher.Search(w.t.Context(), access, request)
	w.Must(err)
	return result
}

// Find returns the paths that a query finds, in order.
func (w *World) Find(q string) []string {
	w.t.Helper()
	return Paths(w.Search(query.SearchRequest{Q: q, TopK: query.MaxTopK}))
}

// Paths returns the paths of a result's hits.
func Paths(result *query.SearchResult) []string {
	var paths []string
	for _, hit := range result.Hits {
		paths = append(paths, hit.Record.Path)
	}
	return paths
}

// Grep returns the matches of every page.
func (w *World) Grep(access *model.Access, request query.GrepRequest) (matches []grep.Match) {
	w.t.Helper()
	for {
		page, err := w.Searcher.Grep(w.t.Context(), access, request)
		w.Must(err)
		if matches, request.After = append(matches, page.Matches...), page.Next; !page.More {
			return matches
		}
	}
}
