//go:build integration

package memory

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/webdav"

	"inseam/cmd/inseam/inseamtest"
)

// steady sends about 20 MB a second, so that a download takes a few seconds and never stalls.
type steady struct {
	http.ResponseWriter
	sent int
}

func (w *steady) Write(p []byte) (int, error) {
	w.sent += len(p)
	if w.sent >= 1<<20 {
		w.sent = 0
		time.Sleep(50 * time.Millisecond)
	}
	return w.ResponseWriter.Write(p)
}

// No larger file is read whole, so -long has ten times as many.
func TestSteadyDownloadsFromHosts(t *testing.T) {
	const size, hosts, line = 60 << 20, 8, "an ordinary line of a long log.\n"
	dir := inseamtest.Folder(t, "logs", map[string]string{"0.log": strings.Repeat(line, size/len(line)-1) + "its last line tells of a quokka\n"})
	for n := 1; n < scale(); n++ {
		if err := os.Link(filepath.Join(dir, "0.log"), filepath.Join(dir, fmt.Sprint(n, ".log"))); err != nil {
			t.Fatal(err)
		}
	}
	files, start := &webdav.Handler{FileSystem: webdav.Dir(dir), LockSystem: webdav.NewMemLS()}, make(chan struct{})
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			select {
			case <-start:
			case <-r.Context().Done():
			}
		}
		files.ServeHTTP(&steady{ResponseWriter: w}, r)
	}))
	t.Cleanup(remote.Close)
	server := inseamtest.New(t).Serve()
	watch(t, server.PID())
	for n := range hosts {
		server.Site.Must("host", "add", "webdav", fmt.Sprint("logs", n), remote.URL)
	}
	close(start)
	agent := server.Agent("reader")
	for n := range hosts * scale() {
		address := fmt.Sprintf("logs%d/%d.log", n%hosts, n/hosts)
		inseamtest.Eventually(t, address+" is read to its end", func() bool {
			return strings.Contains(agent.Call("read", args{"address": address, "line": size / len(line)}).Text, "quokka")
		})
	}
}
