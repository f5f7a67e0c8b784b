package meaning

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/meaning/bert"
	"inseam/indexer/meaning/kernel"
	"inseam/indexer/meaning/meaningtest"
)

// embeddings is a server of OpenAI's protocol, which notes the texts that have "Note" in them.
type embeddings struct {
	*httptest.Server
	mu    sync.Mutex
	model *bert.Model
	notes []string
	// limit, unless 0, is how many notes it takes before it fails.
	limit int
}

func newEmbeddings(t *testing.T, site *inseamtest.Site) *embeddings {
	e := new(embeddings)
	e.load(t, 1)
	e.Server = httptest.NewServer(e)
	t.Cleanup(e.Close)
	site.Env = append(site.Env, "INSEAM_MEANING_URL="+e.URL, "INSEAM_SECRET_MEANING_KEY=sesame")
	return e
}

func (e *embeddings) load(t *testing.T, seed uint64) {
	m, err := bert.Open(meaningtest.Encoder(t, seed), t.TempDir(), kernel.Sets()[0])
	if err != nil {
		t.Fatal(err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.model = m
}

func (e *embeddings) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var request struct{ Input []string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer sesame" {
		http.NotFound(w, r)
		return
	}
	if e.limit > 0 && len(e.notes) >= e.limit {
		http.Error(w, "overloaded", http.StatusServiceUnavailable)
		return
	}
	if strings.Contains(fmt.Sprint(request.Input), "Unspeakable") {
		http.Error(w, "not that", http.StatusBadRequest)
		return
	}
	var data []args
	for i, text := range request.Input {
		data = append(data, args{"index": i, "embedding": e.model.Embed(e.model.Encode(text, 512))})
		if strings.Contains(text, "Note") {
			e.notes = append(e.notes, text)
		}
	}
	_ = json.NewEncoder(w).Encode(args{"data": data}) // The client may have been killed.
}

// take returns the notes since the last call, and sets the limit.
func (e *embeddings) take(limit int) (notes []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	notes, e.notes, e.limit = e.notes, nil, limit
	return notes
}

func paragraphs(count int) (text string) {
	for n := range count {
		text += fmt.Sprintf("Note %c%c on the boat. %s\n\n", 'a'+n/26, 'a'+n%26, filler[:350])
	}
	return text
}

func TestOnlyWhatChangedIsEmbedded(t *testing.T) {
	site := newSite(t)
	remote, book := newEmbeddings(t, site), paragraphs(600)
	folder := inseamtest.Folder(t, "notes", map[string]string{"book.md": book})
	remote.take(100)
	server := site.Serve(folder)
	if o := site.Run("host", "sync", "notes", "--meaning"); o.Code == 0 || !strings.Contains(o.Stderr, "overloaded") {
		t.Errorf("a server that fails: %+v", o)
	}
	// What the server says may repeat a passage or the key.
	if note := server.Agent("test").Must("hosts", nil).Get("meaningNote"); !strings.Contains(note, "503") || strings.Contains(note, "overloaded") {
		t.Errorf("an agent is told %q", note)
	}
	server.Kill()
	first := remote.take(0)
	server.Restart()
	site.Must("host", "sync", "notes", "--meaning")
	rest := remote.take(0)
	// Only a request that was under way may be sent again.
	if twice := slices.DeleteFunc(slices.Clone(rest), func(text string) bool { return !slices.Contains(first, text) }); len(rest) == 0 || len(twice) > len(first)*2/3 {
		t.Errorf("after a kill %d passages were embedded, %d for the second time", len(rest), len(twice))
	}

	if err := os.Rename(filepath.Join(folder, "book.md"), filepath.Join(folder, "moved.md")); err != nil {
		t.Fatal(err)
	}
	site.Must("host", "sync", "notes")
	inseamtest.WriteFile(t, filepath.Join(folder, "moved.md"), strings.Replace(book, "Note ca", answer+" Note ca", 1))
	site.Must("reindex")
	site.Must("host", "sync", "notes", "--meaning")
	if again := remote.take(0); len(again) == 0 || len(again) > 3 {
		t.Errorf("a move, an edit and a reindex embedded %d of %d passages", len(again), len(first)+len(rest))
	}
	wantAnswer(t, site.JSON("search", "--mode", "hybrid", question), "hybrid")
}

func TestProseAndRecentDocumentsGoFirst(t *testing.T) {
	site := newSite(t)
	folder := inseamtest.Folder(t, "notes", map[string]string{
		"a.csv": "Note,table\n1,2\n", "b.go": "// Note code\npackage b\n", "c.md": "Note old", "d.md": "Note new",
		"refused.md": "Unspeakable " + filler, "e.log": "Note log", "f.go": "// Note made by a program. DO NOT EDIT.\npackage f\n", "g.csv": strings.Repeat("Note,large\n", 9000),
	})
	if err := os.Chtimes(filepath.Join(folder, "c.md"), longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	remote := newEmbeddings(t, site)
	server := site.Serve("--meaning", "off", folder)
	site.Must("host", "sync", "notes")
	server.Stop()
	site.Serve()
	site.Must("host", "sync", "notes", "--meaning")
	if got, want := remote.take(0), []string{"Note new", "Note old", "// Note code package b", "Note,table 1,2"}; !slices.Equal(got, want) {
		t.Errorf("embedded %q, want %q", got, want)
	}
}

func TestAnotherModelEmbedsAllAgain(t *testing.T) {
	site := newSite(t)
	remote := newEmbeddings(t, site)
	agent := site.Serve(notes(t)).Agent("test")
	site.Must("host", "sync", "notes", "--meaning")
	remote.load(t, 2)
	if got := agent.Must("search", args{"q": question, "mode": "hybrid"}); got.Get("mode") != "words" {
		t.Errorf("a new model's vector was compared with the old one's: %s", got.Text)
	}
	site.Must("host", "sync", "notes", "--meaning")
	wantAnswer(t, agent.Must("search", args{"q": question, "mode": "hybrid"}), "hybrid")
}

func TestVectorsDamagedUnderAServerAreMadeAgain(t *testing.T) {
	site := newSite(t)
	newEmbeddings(t, site)
	agent := site.Serve(notes(t)).Agent("test")
	site.Must("host", "sync", "notes", "--meaning")
	files, _ := filepath.Glob(filepath.Join(site.Data, "vectors", "*"))
	for _, rest := range [][]byte{bytes.Repeat([]byte{0xff}, 8<<10), nil} {
		data, err := os.ReadFile(files[0])
		if err != nil {
			t.Fatal(err)
		}
		inseamtest.WriteFile(t, files[0], string(data[:1200])+string(rest))
		if got := agent.Must("search", args{"q": "tenant stairs"}); got.Get("mode") != "words" || got.Get("hits.0.address") == "" {
			t.Errorf("with damaged vectors: %s", got.Text)
		}
		inseamtest.Eventually(t, "the vectors are made again", func() bool {
			return agent.Must("search", args{"q": question}).Get("hits.0.meta.by") == "meaning"
		})
	}
}

func TestVectorsGoWithTheirText(t *testing.T) {
	site := newSite(t)
	remote := newEmbeddings(t, site)
	const password = "hunter2Zq81xW"
	folder := inseamtest.Folder(t, "notes", map[string]string{
		"deleted.md": "Note on a cat", "excluded.md": "Note on a boat", "emptied.md": "Note on cash",
		"masked.md": "Note on the car: postgres://app:" + password + "@db.example.org/app",
	})
	server := site.Serve()
	site.Must("host", "add", "folder", "notes", folder, "--show-secrets")
	site.Must("host", "sync", "notes", "--meaning")
	// A vector of the tiny model has about 224 bytes that are not zero, and the file's header 1,100.
	await := func(what string, vectors int) {
		inseamtest.Eventually(t, what, func() bool {
			files, _ := filepath.Glob(filepath.Join(site.Data, "vectors", "*"))
			data, err := os.ReadFile(files[0])
			return err == nil && (len(data)-bytes.Count(data, []byte{0})-1080+120)/240 == vectors
		})
	}
	await("all have vectors", 4)
	remote.take(0)

	// They go even while no model is loaded.
	server.Stop()
	server = site.Serve("--meaning", "off")
	if err := os.Remove(filepath.Join(folder, "deleted.md")); err != nil {
		t.Fatal(err)
	}
	inseamtest.WriteFile(t, filepath.Join(folder, "emptied.md"), "Nothing.")
	site.Must("host", "sync", "notes")
	await("those of deleted text go", 2)
	site.Must("host", "set", "notes", "--exclude", "excluded.md")
	site.Must("host", "sync", "notes")
	await("those of excluded text go", 1)
	site.Must("host", "set", "notes", "--show-secrets=false")
	site.Must("host", "sync", "notes")
	await("those of masked text go", 0)

	server.Stop()
	site.Serve()
	site.Must("host", "sync", "notes", "--meaning")
	if sent := remote.take(0); len(sent) != 1 || strings.Contains(sent[0], password) {
		t.Errorf("embedded %q", sent)
	}
	site.Must("host", "remove", "notes")
	await("those of a removed host go", 0)
}
