// Package opstest runs the operations on a real store and index, within a test's
// process. That test's TestMain must call extract.RunWorker.
package opstest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"inseam/api/ops"
	"inseam/hostsync"
	"inseam/indexer"
	"inseam/indexer/bleve"
	"inseam/indexer/extract"
	"inseam/oauth"
	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/query"
	"inseam/storage"
	"inseam/storage/model"
)

// Server is the operations and what they work on. Its hosts sync only when asked.
type Server struct {
	*ops.Service
	Store *storage.Store
	Auth  *oauth.Server
	Home  *model.Network

	t testing.TB
}

// Must returns value, or panics with err.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// New returns a server that ends with the test.
func New(t testing.TB) *Server {
	log := slog.New(slog.DiscardHandler)
	store := Must(storage.Open(t.TempDir(), storage.Options{Create: true}))
	auth := Must(oauth.New(t.Context(), store, oauth.Options{}))
	index := indexer.New(store, bleve.New(store.Dir(), log), log)
	pool := extract.NewPool(extract.Config{CacheDir: t.TempDir()})
	syncer := hostsync.New(store, pool, hostsync.Options{Log: log, Index: index})
	ctx, cancel := context.WithCancel(context.Background())
	var indexing sync.WaitGroup
	indexing.Go(func() { _ = index.Run(ctx) }) // A search tells if it failed.
	t.Cleanup(func() {
		syncer.Close()
		pool.Close()
		cancel()
		indexing.Wait()
		if err := errors.Join(auth.Close(), store.Close()); err != nil {
			t.Error(err)
		}
	})
	service := ops.New(ops.Config{Store: store, Auth: auth, Syncer: syncer, Index: index, Query: query.New(store, index)})
	return &Server{service, store, auth, store.Directory().Networks()[0], t}
}

// Folder adds a writable folder of the first owner's, and returns its path.
func (s *Server) Folder(id string, files map[string]string) string {
	dir := s.t.TempDir()
	for path, content := range files {
		path = filepath.Join(dir, path)
		Must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)))
	}
	Must(s.Hosts.Add(s.t.Context(), s.Auth.People.FirstOwner(), s.Home.ID, ops.HostSpec{Kind: "folder", ID: id, Location: dir, Writable: new(true)}))
	return dir
}

// Sync returns when all of a host is searchable.
func (s *Server) Sync(id string) {
	Must(0, s.Hosts.Sync(s.t.Context(), s.Auth.People.FirstOwner(), s.Home.ID, id))
}

// Agent returns a caller with these scopes on all hosts.
func (s *Server) Agent(name string, scopes model.Scopes) ops.Caller {
	terms := grant.Terms{Person: s.Auth.People.FirstOwner().ID, Network: s.Home.ID, Scopes: scopes, Hosts: identity.AllHosts(), Write: identity.AllHosts()}
	token, _, err := s.Auth.Grants.CreateToken(s.t.Context(), name, terms)
	return ops.Caller{Access: Must(s.Auth.Access.Authenticate(Must(token, err))), Origin: "https://inseam.example"}
}
