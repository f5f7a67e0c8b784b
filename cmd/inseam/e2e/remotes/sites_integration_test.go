//go:build integration

package remotes

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
)

var long = flag.Bool("long", false, "sync 5,000 pages and 5,000 issues")

func many() int { return map[bool]int{false: 120, true: 5000}[*long] }

// meter counts the bytes of the successful replies that pass.
type meter struct {
	http.ResponseWriter
	bytes  *atomic.Int64
	failed bool
}

func (m *meter) WriteHeader(status int) {
	m.failed = status != http.StatusOK
	m.ResponseWriter.WriteHeader(status)
}

func (m *meter) Write(p []byte) (int, error) {
	if !m.failed {
		m.bytes.Add(int64(len(p)))
	}
	return m.ResponseWriter.Write(p)
}

// metered relays to a server, and counts the bodies for those paths that have a part.
func metered(t *testing.T, origin, part string) (url string, bytes *atomic.Int64) {
	relay, bytes := sourcetest.Relay(t, origin), new(atomic.Int64)
	return sourcetest.NewFront(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, part) {
			w = &meter{ResponseWriter: w, bytes: bytes}
		}
		relay.ServeHTTP(w, r)
	})).URL, bytes
}

// syncLong is `host sync` without the tests' limit on a command's time.
func syncLong(t *testing.T, site *inseamtest.Site, documents int) {
	t.Helper()
	command, start := site.Command("host", "sync", "far"), time.Now()
	output, err := command.CombinedOutput()
	if want := fmt.Sprintf("online: %d documents, %[1]d with text", documents); err != nil || !strings.Contains(string(output), want) {
		t.Fatalf("%s (%v), want %s", output, err, want)
	}
	t.Logf("synced in %v, with %v of CPU", time.Since(start), command.ProcessState.UserTime()+command.ProcessState.SystemTime())
}

func TestASiteOnApacheIsReadOffline(t *testing.T) {
	t.Parallel()
	apache := servers.Apache(t)
	name, dir := apache.NewRoot(t)
	write := func(i int, words string, modified time.Time) {
		file := filepath.Join(dir, fmt.Sprint(i, ".html"))
		links := fmt.Sprintf(`<a href="%d.html">Onwards</a> <a href="%d.html">Onwards</a>`, min(2*i, many()), min(2*i+1, many()))
		inseamtest.WriteFile(t, file, fmt.Sprintf("<title>Page %d</title><nav>%s</nav><main><p>%s</main>", i, links, words))
		sourcetest.Must(t, os.Chmod(file, 0o644))
		sourcetest.Must(t, os.Chtimes(file, modified, modified))
	}
	for i := 1; i <= many(); i++ {
		write(i, fmt.Sprint("About topic", i), time.Now().Add(-time.Hour))
	}
	sourcetest.Must(t, os.Link(filepath.Join(dir, "1.html"), filepath.Join(dir, "index.html")))
	url, bytes := metered(t, "https://"+apache.Address, "/")
	site := inseamtest.New(t)
	flags, _ := settingFlags(t, "web", apache.Settings.With("rate", "2000"))
	site.Must(append([]string{"host", "add", "web", "far", url + "/" + name + "/"}, flags...)...)
	syncLong(t, site, many())
	bytes.Store(0)
	syncLong(t, site, many())
	if bytes.Load() != 0 {
		t.Errorf("a look with no change fetched %d bytes", bytes.Load())
	}
	write(7, "The walrus report", time.Now())
	syncLong(t, site, many())
	apache.Stop()
	if site.Run("host", "sync", "far").Code == 0 {
		t.Error("a site that is off syncs")
	}

	agent := site.Serve().Agent("test")
	if found := agent.Search("walrus"); len(found) != 1 || len(agent.Search("onwards")) > 0 {
		t.Errorf("found %q, and the navigation in %q", found, agent.Search("onwards"))
	}
	got := agent.Must("get", inseamtest.Args{"address": "far/99.html"})
	if got.Get("record.fields.type.*") != "web html" || !strings.Contains(got.Text, "Page 99") {
		t.Error(got.Text)
	}
}

func TestTheIssuesOfAGiteaAreSearched(t *testing.T) {
	t.Parallel()
	gitea := servers.Gitea(t, 50)
	api := gitea.NewRepository(t, "engine", false)
	gitea.Fill(t, "engine", many())
	url, bytes := metered(t, "http://"+gitea.Address, "/issues")
	site := inseamtest.New(t)
	flags, secrets := settingFlags(t, "issues", gitea.Settings)
	site.Must(append([]string{"host", "add", "issues", "far", url + "/ada/engine"}, flags...)...)
	syncLong(t, site, many())
	bytes.Store(0)
	syncLong(t, site, many())
	if bytes.Load() > 100 { // some empty lists
		t.Errorf("a look with no change fetched %d bytes", bytes.Load())
	}
	gitea.Call(t, http.MethodPost, api+"/issues/8/comments", map[string]any{"body": "The walrus report"})
	syncLong(t, site, many())
	gitea.Stop()

	server := site.Serve()
	agent := server.Agent("test")
	if found := agent.Search(`"walrus report"`); len(found) != 1 || !slices.Contains(agent.Search("remark99"), "inseam://home/far/issues/99.md") {
		t.Errorf("found %q", found)
	}
	got := agent.Must("get", inseamtest.Args{"address": "far/issues/8.md"})
	if got.Get("record.fields.type.*")+got.Get("record.fields.author.*")+got.Get("record.fields.tag.*") != "issue md"+"ada"+"open" {
		t.Error(got.Text)
	}
	server.Stop()
	holdsNone(t, site.Data, server.Output(), secrets)
}
