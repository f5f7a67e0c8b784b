package leaks

import (
	"net/http/httptest"
	"testing"

	"golang.org/x/net/webdav"

	"inseam/cmd/inseam/inseamtest"
)

func TestARemoteHostsSecretsAreMasked(t *testing.T) {
	t.Parallel()
	dir := inseamtest.Folder(t, "notes", withSecrets())
	remote := httptest.NewServer(&webdav.Handler{FileSystem: webdav.Dir(dir), LockSystem: webdav.NewMemLS()})
	t.Cleanup(remote.Close)
	site := inseamtest.New(t)
	site.Must("host", "add", "webdav", "notes", remote.URL)
	server := site.Serve()
	site.Must("host", "sync", "notes")
	checkAllMasked(t, server.Agent("test"))
}
