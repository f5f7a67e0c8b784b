package meaning

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/meaning"
	"inseam/indexer/meaning/meaningtest"
)

func TestTheFirstStartDownloadsOnceThereIsANetwork(t *testing.T) {
	site := newSite(t)
	var online atomic.Bool
	var asked atomic.Int32
	models := meaningtest.Hub(map[string]string{meaning.DefaultEncoder: meaningtest.Encoder(t, 1), meaning.DefaultReranker: meaningtest.Reranker(t)})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if !online.Load() {
			panic(http.ErrAbortHandler)
		}
		models.ServeHTTP(w, r)
	}))
	defer hub.Close()
	site.Env = append(site.Env, "HF_ENDPOINT="+hub.URL, "INSEAM_RERANKER=")
	server := site.Serve(notes(t))
	agent := server.Agent("test")
	for range 2 {
		if o := site.Run("host", "sync", "notes", "--meaning"); o.Code == 0 || !strings.Contains(o.Stderr, "could not be downloaded") {
			t.Errorf("waiting for vectors: %+v", o)
		}
	}
	if result := agent.Must("search", args{"q": "tenant"}); result.Get("mode") != "words" || result.Get("hits.0.title") == "" {
		t.Errorf("search by words: %s", result.Text)
	}
	if hosts := agent.Must("hosts", nil); !strings.Contains(hosts.Get("meaningNote"), "words only") || hosts.Get("hosts.0.meaning") != "0" {
		t.Errorf("hosts: %s", hosts.Text)
	}
	if n := strings.Count(server.Output(), "could not be downloaded"); n != 1 {
		t.Errorf("the log says so %d times", n)
	}

	online.Store(true)
	inseamtest.Eventually(t, "the server tries again by itself", func() bool {
		return agent.Must("hosts", nil).Get("hosts.0.meaning") == "1" && agent.Must("search", args{"q": question}).Get("mode") == "best"
	})

	second, before := inseamtest.New(t), asked.Load()
	second.Env = site.Env
	second.Serve(notes(t))
	second.Must("host", "sync", "notes", "--meaning")
	if asked.Load() != before {
		t.Error("a second store asked the hub again")
	}
}

func TestABadModelLeavesSearchByWords(t *testing.T) {
	t.Parallel()
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
	}
	half := func(data []byte) []byte { return data[:len(data)/2] }
	for name, c := range map[string]struct {
		file  string
		spoil func([]byte) []byte
		want  string
	}{
		"cut weights":   {"model.safetensors", half, "model.safetensors"},
		"a web page":    {"model.safetensors", func([]byte) []byte { return []byte("<html>Please sign in</html>") }, "model.safetensors"},
		"zeros":         {"model.safetensors", func(data []byte) []byte { clear(data[8000:]); return data }, "damaged"},
		"cut tokenizer": {"tokenizer.json", half, "tokenizer.json"},
		"another kind":  {"config.json", replace(`"bert"`, `"llama"`), `"llama" is not supported`},
		"a reranker":    {"config.json", replace("BertModel", "BertForSequenceClassification"), "--reranker"},
	} {
		t.Run(name, func(t *testing.T) {
			site, folder := newSite(t), meaningtest.Encoder(t, 1)
			path := filepath.Join(folder, c.file)
			sound, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			inseamtest.WriteFile(t, path, string(c.spoil(bytes.Clone(sound))))
			agent := site.Serve("--meaning", folder, notes(t)).Agent("test")
			if o := site.Run("host", "sync", "notes", "--meaning"); o.Code == 0 || !strings.Contains(o.Stderr, c.want) {
				t.Errorf("want an error with %q: %+v", c.want, o)
			}
			if note := agent.Must("hosts", nil).Get("meaningNote"); !strings.Contains(note, "cannot be used") || strings.Contains(note, folder) {
				t.Errorf("a token is told %q", note)
			}
			if result := site.JSON("search", "tenant"); result.Get("mode") != "words" || result.Get("hits.0.title") == "" {
				t.Errorf("search by words: %s", result.Text)
			}
			inseamtest.WriteFile(t, path, string(sound))
			site.Must("host", "sync", "notes", "--meaning")
		})
	}
}
