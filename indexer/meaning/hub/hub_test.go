package hub

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/indexer/meaning/meaningtest"
)

// spoiling passes what a hub writes through a function, and drops the connection if that shortens it.
type spoiling struct {
	http.ResponseWriter
	spoil func([]byte) []byte
}

func (s spoiling) Write(data []byte) (int, error) {
	spoilt := s.spoil(bytes.Clone(data))
	n, err := s.ResponseWriter.Write(spoilt)
	if len(spoilt) < len(data) {
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestADownloadResumesAndIsChecked(t *testing.T) {
	const name, weights = "test/tiny", "model.safetensors"
	folder := meaningtest.Encoder(t, 1)
	models := meaningtest.Hub(map[string]string{name: folder})
	client := &Client{Dir: t.TempDir()}
	// fetch returns the range of the weights that was asked for.
	fetch := func(spoil func([]byte) []byte) (asked string, err error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/large/") && r.Method == http.MethodGet {
				asked, w = r.Header.Get("Range"), spoiling{w, spoil}
			}
			models.ServeHTTP(w, r)
		}))
		client.Endpoint = server.URL
		_, err = client.Fetch(t.Context(), name, []string{"config.json", weights}, []string{"absent.json"})
		server.Close()
		return asked, err
	}
	if _, err := fetch(func(data []byte) []byte { data[0]++; return data }); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("changed bytes: %v", err)
	}
	if _, err := fetch(func(data []byte) []byte { return data[:len(data)/2] }); err == nil || client.Has(name) {
		t.Errorf("a cut download: %v", err)
	}
	asked, err := fetch(bytes.Clone)
	want, _ := os.ReadFile(filepath.Join(folder, weights))
	got, _ := os.ReadFile(filepath.Join(client.Dir, name, weights))
	if err != nil || asked == "" || !bytes.Equal(got, want) || !client.Has(name) {
		t.Errorf("resuming at %q: %v, with %d of %d bytes", asked, err, len(got), len(want))
	}
	if err := os.Truncate(filepath.Join(client.Dir, name, weights), 10); err != nil || client.Has(name) {
		t.Errorf("a file that was cut later counts as whole: %v", err)
	}
}
