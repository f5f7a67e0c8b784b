//go:build integration

package leaks

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/extract/extracttest"
)

func TestARepositorysHiddenFilesAndSecretsLeaveTheCache(t *testing.T) {
	t.Parallel()
	dir := inseamtest.Folder(t, "repo", map[string]string{
		"a.md": "a shown heron", "later.md": "hush0", ".env": "A=hush1", "run.log": "hush2", "c.yml": "password: hush3swordfish\n",
		".inseamignore": "diary.md\n", "diary.md": "hush4", "a.zip": string(extracttest.Zip(".env", "A=b")),
	})
	git(t, dir, "init", "-b", "main")
	git(t, dir, "add", "-f", ".")
	git(t, dir, "commit", "-m", "first")
	server := inseamtest.New(t).Serve()
	site, cache := server.Site, filepath.Join(server.Site.Data, "hosts")
	site.Must("host", "add", "git", "repo", dir, "--exclude", "*.log")
	site.Must("host", "sync", "repo")
	for value, kept := range map[string]bool{"shown heron": true, "hush0": true, "hush1": false, "hush2": false, "hush3": false, "hush4": false, "PK\x03\x04": false} {
		if onDisk(t, cache, value) != kept {
			t.Errorf("%q is in the cache: %v", value, !kept)
		}
	}
	site.Must("host", "set", "repo", "--exclude", "later.md", "--show-secrets")
	site.Must("host", "sync", "repo")
	inseamtest.Expect(t, server.Agent("test").Must("grep", args{"pattern": "hush"}), "matches.*.text", "password: hush3swordfish hush2")
	if onDisk(t, cache, "hush0") || onDisk(t, cache, "hush1") {
		t.Error("an excluded file is in the cache")
	}
}

func TestASitesDownloadsLeaveTheCache(t *testing.T) {
	t.Parallel()
	dir := inseamtest.Folder(t, "site", map[string]string{"index.html": "<p>A heron.</p><p>Password: hush1swordfish</p>"})
	remote := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(remote.Close)
	server := inseamtest.New(t).Serve()
	server.Site.Must("host", "add", "web", "site", remote.URL+"/", "-o", "rate=100")
	agent := server.Agent("test")
	inseamtest.Eventually(t, "the page is read, and its download gone", func() bool {
		return len(agent.Search("heron")) == 1 && !onDisk(t, filepath.Join(server.Site.Data, "hosts"), "hush1")
	})
}
