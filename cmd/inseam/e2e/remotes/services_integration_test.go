//go:build integration

package remotes

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/webdav"

	"inseam/cmd/inseam/inseamtest"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
)

func davOf(t *testing.T, files sourcetest.Files) http.Handler {
	return &webdav.Handler{FileSystem: webdav.Dir(inseamtest.Folder(t, "dav", files)), LockSystem: webdav.NewMemLS()}
}

func TestAThrottledHostSaysSoAndCompletes(t *testing.T) {
	t.Parallel()
	front := sourcetest.NewFront(t, davOf(t, sourcetest.Files{"a/1.md": "walrus", "b/2.md": "narwhal"}))
	site := inseamtest.New(t)
	site.Must("host", "add", "webdav", "far", front.URL)
	front.Throttle(1, time.Second)
	site.Serve()
	inseamtest.Eventually(t, "the state tells of the pause", func() bool {
		return strings.Contains(site.JSON("host", "show", "far").Get("reason"), "throttled until")
	})
	front.Throttle(4, 0)
	site.Must("host", "sync", "far")
	if shown := site.JSON("host", "show", "far"); shown.Get("state") != "online" || shown.Get("items") != "2" {
		t.Error(shown.Text)
	}
}

func TestAnAppendKeepsAnObjectThatHasNoETag(t *testing.T) {
	t.Parallel()
	store := servers.RcloneS3(t)
	bucket, dir := store.NewRoot(t)
	file := filepath.Join(dir, "log.md")
	inseamtest.WriteFile(t, file, "walrus\n")
	server := inseamtest.New(t).Serve()
	flags, _ := settingFlags(t, "s3", store.Settings)
	server.Site.Must(append([]string{"host", "add", "s3", "far", "s3://" + bucket, "--writable"}, flags...)...)
	server.Site.Must("host", "sync", "far")
	inseamtest.WriteFile(t, file, "narwhal\n")
	server.Site.Must("host", "sync", "far")
	agent := server.Agent("test", "--scopes", "search,read,write")
	if found := agent.Search("narwhal"); len(found) != 1 {
		t.Errorf("found %q after a change on the disk", found)
	}
	agent.Must("edit", inseamtest.Args{"address": "far/log.md", "append": "otter\n"})
	if text, err := os.ReadFile(file); string(text) != "narwhal\notter\n" {
		t.Errorf("the object holds %q (%v)", text, err)
	}
}

func TestWhatApacheRefusesFailsAlone(t *testing.T) {
	t.Parallel()
	apache := servers.Apache(t)
	name, dir := apache.NewRoot(t)
	sourcetest.OnDisk(t, nil, dir).Put(sourcetest.Files{"a.md": "walrus", "locked.md": "narwhal", "site/index.html": "<p>otter"})
	sourcetest.Must(t, os.Chmod(filepath.Join(dir, "locked.md"), 0))
	site := inseamtest.New(t)
	flags, _ := settingFlags(t, "webdav", apache.Settings)
	site.Must(append([]string{"host", "add", "webdav", "far", "https://" + apache.Address + "/" + name}, flags...)...)
	site.Must("host", "sync", "far")
	shown := site.JSON("host", "show", "far")
	if shown.Get("state") != "online" || shown.Get("coverage") == "1" || shown.Get("problems.*.path") != "locked.md site" || !strings.Contains(shown.Text, "DirectoryIndex") {
		t.Error(shown.Text)
	}
}

// The name is reserved and resolves nowhere, so only the proxy can reach the host.
func TestTheProxyVariablesAreUsed(t *testing.T) {
	t.Parallel()
	dav := httptest.NewServer(davOf(t, sourcetest.Files{"a.md": "walrus"}))
	defer dav.Close()
	var forwarded atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		forwarded.Add(1)
		r.SetURL(&url.URL{Scheme: "http", Host: dav.Listener.Addr().String()})
	}})
	defer proxy.Close()
	site := inseamtest.New(t)
	site.Env = []string{"HTTP_PROXY=" + proxy.URL, "http_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy="}
	site.Must("host", "add", "webdav", "far", "http://dav.invalid/")
	site.Must("host", "sync", "far")
	if found := site.Must("search", "walrus"); !strings.Contains(found, "far/a.md") || forwarded.Load() == 0 {
		t.Errorf("found %s through %d requests", found, forwarded.Load())
	}
}
