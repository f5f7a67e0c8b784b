package writes

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"golang.org/x/net/webdav"

	"inseam/cmd/inseam/inseamtest"
)

func TestAFolderOnWebDAVMovesInOneRequest(t *testing.T) {
	t.Parallel()
	s := newScene(t, "folder", files{
		".gitignore": "/pinned/secret.md\n", "pinned/secret.md": "hidden", "pinned/a.md": "a", "old/a.md": "heron", "old/deep/b.md": "otter", "old/.env": "A=1",
	})
	var moves atomic.Int32
	dav := &webdav.Handler{FileSystem: webdav.Dir(s.dir), LockSystem: webdav.NewMemLS()}
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == "MOVE" {
			moves.Add(1)
		}
		dav.ServeHTTP(w, r)
	}))
	t.Cleanup(remote.Close)
	s.run("host", "add", "webdav", "dav", remote.URL, "--writable")
	s.run("host", "sync", "dav")
	id := s.Must("get", args{"address": "dav/old/deep/b.md"}).Get("record.id")
	s.Fails("forbidden", "move", args{"address": "dav/pinned", "to": "dav/free"})
	change := s.change("move", args{"address": "dav/old", "to": "dav/new"})
	s.run("host", "sync", "dav")
	inseamtest.Expect(t, s.Must("get", args{"address": "dav/new/deep/b.md"}), "record.id", id)
	if s.onDisk("new/.env") != "A=1" || moves.Load() != 1 {
		t.Errorf("a hidden file was left behind, or it took %d requests", moves.Load())
	}
	s.undo(change)
	s.expectTree(".gitignore old old/.env old/a.md old/deep old/deep/b.md pinned pinned/a.md pinned/secret.md")
}
