package meaning

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/meaning/meaningtest"
)

type args = inseamtest.Args

const (
	question = "pets allowed"
	answer   = "One cat is permitted."
)

var longAgo = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

var filler = strings.Repeat("The tenant keeps the stairs clean and pays on the first of the month. ", 12)

func newSite(t *testing.T) *inseamtest.Site {
	t.Parallel()
	site := inseamtest.New(t)
	site.Env = []string{"INSEAM_MODELS=" + t.TempDir(), "INSEAM_RERANKER=off", "INSEAM_MEANING="}
	return site
}

func notes(t *testing.T) string {
	return inseamtest.Folder(t, "notes", map[string]string{
		"lease.md":  filler + "\n\n" + answer + "\n\n" + filler,
		"garage.md": "They mend any automobile.",
	})
}

// found returns the names of the hits.
func found(agent *inseamtest.Agent, search args) (names []string) {
	for _, address := range agent.Must("search", search).Strings("hits.*.address") {
		names = append(names, filepath.Base(address))
	}
	return names
}

func wantAnswer(t *testing.T, result inseamtest.Result, mode string) {
	t.Helper()
	if result.Get("mode") != mode || !strings.Contains(result.Get("hits.0.snippet"), answer) || result.Get("hits.0.meta.by") != "meaning" {
		t.Errorf("want the answer, by meaning and in mode %s: %s", mode, result.Text)
	}
}

func TestMeaningFindsWhatWordsMiss(t *testing.T) {
	site := newSite(t)
	server := site.Serve("--meaning", meaningtest.Encoder(t, 1), "--reranker", meaningtest.Reranker(t), notes(t))
	if got := site.JSON("host", "sync", "notes", "--meaning").Get("meaning"); got != "1" {
		t.Errorf("meaning is %s after the wait", got)
	}
	agent := server.Agent("test")
	wantAnswer(t, agent.Must("search", args{"q": question, "mode": "hybrid"}), "hybrid")
	if result := agent.Must("search", args{"q": question, "mode": "best"}); result.Get("mode") != "best" || !strings.Contains(result.Text, answer) {
		t.Errorf("best: %s", result.Text)
	}
	if result := agent.Must("search", args{"q": question, "mode": "words"}); result.Get("mode") != "words" || result.Get("hits") != "[]" {
		t.Errorf("words: %s", result.Text)
	}
	if result := agent.Must("search", args{"q": "tenant stairs"}); result.Get("hits.0.title") == "" || result.Get("hits.0.meta.by") != "" {
		t.Errorf("a hit by words: %s", result.Text)
	}
	agent.Fails("invalid", "search", args{"q": question, "mode": "fast"})

	var clients sync.WaitGroup
	for range 24 {
		clients.Go(func() {
			result, err := agent.Try("search", args{"q": "tenant " + question})
			if err != nil || !strings.HasSuffix(result.Get("hits.0.address"), "lease.md") {
				t.Errorf("under load: %v %s", err, result.Text)
			}
		})
	}
	clients.Wait()

	// A command needs no server, and knows the last one's models.
	server.Stop()
	wantAnswer(t, site.JSON("search", "--mode", "hybrid", question), "hybrid")
}

func TestFiltersAndAccessHoldAheadOfTheNearest(t *testing.T) {
	site := newSite(t)
	files := map[string]string{"far/old.md": "A dog is tolerated on the ship.", "far/quiet.md": "Animals are tolerated in the boat if quiet."}
	for n := range 400 {
		files[fmt.Sprintf("near/%03d.md", n)] = fmt.Sprintf("%s Signed by owner %d.", answer, n)
	}
	folder := inseamtest.Folder(t, "notes", files)
	if err := os.Chtimes(filepath.Join(folder, "far/old.md"), longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	other := inseamtest.Folder(t, "other", map[string]string{"mine.md": "A cat is tolerated in my car."})
	server := site.Serve("--meaning", meaningtest.Encoder(t, 1), folder, other)
	site.Must("host", "sync", "notes", "--meaning")
	site.Must("host", "sync", "other", "--meaning")
	agent := server.Agent("test")
	for _, c := range []struct {
		search args
		want   string
	}{
		{args{"path": "far"}, "old.md quiet.md"},
		{args{"notPath": "near", "hosts": []string{"notes"}}, "old.md quiet.md"},
		{args{"modifiedBefore": "2002-01-01"}, "old.md"},
		{args{"exclude": "signed ship car"}, "quiet.md"},
		{args{"exclude": "sign* shi* quie*"}, "mine.md"},
		{args{"hosts": []string{"other"}}, "mine.md"},
		{args{"q": question + ` "in the boat"`}, "quiet.md"},
		{args{"q": question + ` "in no text"`}, ""},
	} {
		c.search["mode"] = "hybrid"
		if c.search["q"] == nil {
			c.search["q"] = question
		}
		if got := strings.Join(slices.Sorted(slices.Values(found(agent, c.search))), " "); got != c.want {
			t.Errorf("%v finds %q, want %q", c.search, got, c.want)
		}
	}
	if got := found(server.Agent("narrow", "--hosts", "other"), args{"q": question, "mode": "hybrid"}); !slices.Equal(got, []string{"mine.md"}) {
		t.Errorf("a token for one host finds %q", got)
	}

	const q = "owner 7 " + question
	whole := found(agent, args{"q": q, "mode": "hybrid", "topK": 70})
	var paged []string
	for offset := 0; offset < 70; offset += 7 {
		paged = append(paged, found(agent, args{"q": q, "mode": "hybrid", "topK": 7, "offset": offset})...)
	}
	if len(whole) != 70 || !slices.Equal(paged, whole) {
		t.Errorf("pages give\n%q, and one search\n%q", paged, whole)
	}
}

func TestExactThingsWin(t *testing.T) {
	site := newSite(t)
	server := site.Serve("--meaning", meaningtest.Encoder(t, 1), inseamtest.Folder(t, "notes", map[string]string{
		"near.md": "Cancel an overdue statement. Kill slow queries, kill them all.", "lease.md": answer,
		"error.md": filler + "It said ERR_4711.", "pets.md": "Nothing yet.", "server.log": "doctor doctor",
		"visit.md": filler + "The doctor came, as a physician does.",
	}))
	site.Must("host", "sync", "notes", "--meaning")
	agent := server.Agent("test")
	for q, want := range map[string]string{
		"ERR_4711": "error.md", "kill slow queries ERR_4711": "error.md", "pets": "pets.md", "pets.md": "pets.md",
		"doctor":      "server.log", // It has no vector, and keeps its place.
		"xqzt vlorbn": "", "boat_vessel": "", "wqx77201": "",
	} {
		if got := append(found(agent, args{"q": q, "mode": "hybrid"}), ""); got[0] != want {
			t.Errorf("%q finds %q, want %q first", q, got, want)
		}
	}
}

func TestSnippetsOfMessyTextAreStretchesOfIt(t *testing.T) {
	site, random, files := newSite(t), rand.New(rand.NewPCG(1, 7)), map[string]string{}
	words := strings.Fields(meaningtest.Synonyms)
	pieces := []string{" ", ". ", "\n", "\n\n", "\r\n", "\n\n\n    ", "\n# ", "\n| a | b |\n|---|---|\n| ", "。", " 天气", " 12345 ", strings.Repeat(" ", 500), " " + strings.Repeat("é", 300) + " "}
	for n := range 150 {
		text := ""
		for topic := random.IntN(len(words) - 4); random.IntN(1+n) > 0 || text == ""; {
			text += words[topic+random.IntN(4)] + pieces[random.IntN(1+random.IntN(len(pieces)))]
		}
		files[fmt.Sprint(n, []string{".md", ".txt", ".py"}[n%3])] = text + pieces[n%len(pieces)]
	}
	agent := site.Serve("--meaning", meaningtest.Encoder(t, 1), "--reranker", meaningtest.Reranker(t), inseamtest.Folder(t, "notes", files)).Agent("test")
	site.Must("host", "sync", "notes", "--meaning")
	for n, word := range words {
		const budget = 9000
		result := agent.Must("search", args{"q": word, "mode": []string{"hybrid", "best"}[n%2], "topK": 50, "maxChars": budget})
		chars := 0
		for i, address := range result.Strings("hits.*.address") {
			for _, snippet := range append(result.Strings(fmt.Sprintf("hits.%d.passages.*.snippet", i)), result.Get(fmt.Sprintf("hits.%d.snippet", i))) {
				chars += utf8.RuneCountInString(snippet)
				if snippet == "" || !strings.Contains(files[filepath.Base(address)], snippet) {
					t.Errorf("%s shows %q for %s", address, snippet, word)
				}
			}
		}
		if chars == 0 || chars > budget {
			t.Errorf("%s shows %d characters", word, chars)
		}
	}
}

func TestOffLoadsNothing(t *testing.T) {
	site := newSite(t)
	site.Env = append(site.Env, "INSEAM_MEANING=off")
	agent := site.Serve(notes(t)).Agent("test")
	site.Must("host", "sync", "notes")
	if o := site.Run("host", "sync", "notes", "--meaning"); o.Code == 0 || !strings.Contains(o.Stderr, "is off") {
		t.Errorf("waiting for vectors: %+v", o)
	}
	if got := agent.Must("search", args{"q": "tenant", "mode": "best"}).Get("mode"); got != "words" {
		t.Errorf("the mode is %s", got)
	}
	if files, _ := os.ReadDir(strings.TrimPrefix(site.Env[0], "INSEAM_MODELS=")); len(files) > 0 || strings.Contains(agent.Must("hosts", nil).Text, "meaning") {
		t.Errorf("there are models, or hosts tells of them: %v", files)
	}
}

func TestANearDocumentKeepsItsScoreByWords(t *testing.T) {
	site := newSite(t)
	files := map[string]string{"with.md": answer + "\n\n" + filler, "without.md": answer}
	for n := range 60 {
		files[fmt.Sprintf("stairs %d.md", n)] = fmt.Sprint("The stairs, stairs ", n)
	}
	agent := site.Serve("--meaning", meaningtest.Encoder(t, 1), inseamtest.Folder(t, "notes", files)).Agent("test")
	site.Must("host", "sync", "notes", "--meaning")
	const q = "stairs " + question
	if got := found(agent, args{"q": q, "mode": "words", "topK": 60}); slices.Contains(got, "with.md") {
		t.Fatalf("words alone rank it too high for this test: %q", got)
	}
	result := agent.Must("search", args{"q": q, "mode": "hybrid", "topK": 100})
	by := map[string]string{}
	for i, address := range result.Strings("hits.*.address") {
		by[filepath.Base(address)] = result.Get(fmt.Sprintf("hits.%d.meta.by", i))
	}
	if how, found := by["with.md"]; !found || how != "" || by["without.md"] != "meaning" {
		t.Errorf("found by: %q", by)
	}
}

func TestAnEntryOfAReferenceIsShownFromItsName(t *testing.T) {
	site := newSite(t)
	const name = "statement_timeout (integer)"
	agent := site.Serve("--meaning", meaningtest.Encoder(t, 1), inseamtest.Folder(t, "notes", map[string]string{
		"near.md":     "Kill slow queries.",
		"settings.md": name + "\n\nAbort any overdue statement. " + filler + "Queries from a boat count too.",
	})).Agent("test")
	site.Must("host", "sync", "notes", "--meaning")
	result := agent.Must("search", args{"q": "kill slow queries", "mode": "hybrid"})
	if !strings.HasPrefix(result.Get("hits.1.snippet"), name) || !strings.Contains(result.Text, "Queries from a boat") {
		t.Errorf("want the entry's name first, and the query's word too: %s", result.Text)
	}
}
