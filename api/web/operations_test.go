package web

import (
	"context"
	"html"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"inseam/api/ops"
	"inseam/hostsync"
	"inseam/indexer"
	"inseam/indexer/bleve"
	"inseam/indexer/extract"
	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/query"
	"inseam/storage/model"
)

func TestMain(m *testing.M) {
	extract.RunWorker()
	os.Exit(m.Run())
}

// startOperations gives the fixture an index and hosts, which sync only when asked.
func (f *fixture) startOperations() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	f.Log = slog.New(slog.DiscardHandler)
	index := indexer.New(f.Store, bleve.New(f.Store.Dir(), f.Log), f.Log)
	var running sync.WaitGroup
	running.Go(func() { _ = index.Run(ctx) })
	pool := extract.NewPool(extract.Config{CacheDir: f.t.TempDir()})
	syncer := hostsync.New(f.Store, pool, hostsync.Options{Log: f.Log, Index: index})
	f.Ops = ops.New(ops.Config{Store: f.Store, Auth: f.Auth, Syncer: syncer, Index: index, Pool: pool, Query: query.New(f.Store, index)})
	return func() {
		syncer.Close()
		pool.Close()
		cancel()
		running.Wait()
	}
}

func check(err error) { must(0, err) }

type texts = map[string]string

func (f *fixture) folder(files texts) string {
	dir := f.t.TempDir()
	for path, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o750))
		check(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
	}
	return dir
}

// host adds and syncs a writable folder of the first owner's, and returns its path.
func (f *fixture) host(id string, files texts) string {
	dir, owner := f.folder(files), f.Auth.People.FirstOwner()
	must(f.Ops.Hosts.Add(f.t.Context(), owner, f.home, ops.HostSpec{Kind: "folder", ID: id, Location: dir, Writable: new(true)}))
	check(f.Ops.Hosts.Sync(f.t.Context(), owner, f.home, id))
	return dir
}

// agent returns a caller with all of the first owner's rights.
func (f *fixture) agent(name string) ops.Caller {
	terms := grant.Terms{Person: f.Auth.People.FirstOwner().ID, Network: f.home, Scopes: model.AllScopes, Hosts: identity.AllHosts(), Write: identity.AllHosts()}
	token, _, err := f.Auth.Grants.CreateToken(f.t.Context(), name, terms)
	check(err)
	return ops.Caller{Access: must(f.Auth.Access.Authenticate(token)), Origin: f.server.URL}
}

// member adds someone with the default role, and signs them in.
func (f *fixture) member(name string) *visitor {
	p := must(f.Auth.People.Add(f.t.Context(), name, password, false))
	check(f.Auth.People.SetMember(f.t.Context(), f.home, p.ID, identity.DefaultRole(f.Store.Directory(), f.home)))
	return f.signedIn(name)
}

// follow gets the first link whose tag, from after its href, matches a pattern.
func (v *visitor) follow(r reply, pattern string) reply {
	v.t.Helper()
	href := r.find(`href="([^"]*)"` + pattern)
	if href == "" {
		v.t.Fatalf("no link matches %s in %s", pattern, r.body)
	}
	return v.get(html.UnescapeString(href))
}

func (r reply) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(r.body, -1) {
		found = append(found, match[1])
	}
	return found
}
