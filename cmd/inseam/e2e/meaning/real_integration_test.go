//go:build integration

package meaning

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/cmd/bench/proc"
	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/meaning/bert"
	"inseam/indexer/meaning/hub"
)

const lease = `# Tenancy agreement

This agreement is made between the landlord and the tenant for the flat at 14 Mill Lane. The term is twelve months from 1 March. The rent is 950 a month, due on the first day, by bank transfer.

The tenant keeps the flat clean and reports any fault at once. No alterations may be made without written consent. Smoking is forbidden indoors. One cat is permitted. Bicycles are kept in the yard, not in the stairwell.

The landlord maintains the structure, the boiler and the wiring. Either party may end the agreement with two months' notice in writing.
`

func tool(path string) string { return filepath.Join(os.Getenv("INSEAM_TOOLS"), path) }

// realSite keeps the models between runs.
func realSite(t *testing.T) *inseamtest.Site {
	site := inseamtest.New(t)
	site.Env = []string{"INSEAM_MODELS=" + tool("models"), "INSEAM_MEANING="}
	return site
}

// awaitVectors has more patience than a site's commands, as it may include a download.
func awaitVectors(t *testing.T, site *inseamtest.Site) {
	t.Helper()
	if output, err := site.Command("host", "sync", "notes", "--meaning").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestTheDefaultModelsAnswerInOtherWords(t *testing.T) {
	site := realSite(t)
	agent := site.Serve(inseamtest.Folder(t, "notes", map[string]string{"lease.md": lease})).Agent("test")
	awaitVectors(t, site)
	for _, c := range []struct{ q, mode, want string }{
		{"are pets allowed", "best", answer},
		{"are pets allowed", "hybrid", answer},
		{"darf ich Haustiere halten", "hybrid", answer},
	} {
		result := agent.Must("search", args{"q": c.q, "mode": c.mode})
		shown := result.Get("hits.0.snippet") + result.Get("hits.0.passages.*.snippet")
		if result.Get("mode") != c.mode || !strings.Contains(shown, c.want) {
			t.Errorf("%q in mode %s: %s", c.q, c.mode, result.Text)
		}
	}
	wantNoHitsForNonsense(t, agent)
}

func wantNoHitsForNonsense(t *testing.T, agent *inseamtest.Agent) {
	t.Helper()
	for _, q := range []string{"xqzvbn flurble", "asdfghjkl", "zzqx vvkj wplm", "flibbertigibbet", "what is ZQX_81734"} {
		for _, mode := range []string{"hybrid", "best"} {
			if got := found(agent, args{"q": q, "mode": mode}); got != nil {
				t.Errorf("%q finds %q in mode %s", q, got, mode)
			}
		}
	}
}

func TestTheRerankerKeepsTheNearestAnswer(t *testing.T) {
	site := realSite(t)
	agent := site.Serve(inseamtest.Folder(t, "notes", map[string]string{
		"flat.md":  "Either party may end this lease with two months' notice in writing.",
		"roses.md": "Prune in late February, to an outward bud.",
	})).Agent("test")
	awaitVectors(t, site)
	for _, q := range []string{"how do I terminate my tenancy", "can I quit my rental early"} {
		if got := found(agent, args{"q": q, "mode": "best"}); !slices.Equal(got, []string{"flat.md"}) {
			t.Errorf("%q finds %q", q, got)
		}
	}
}

func TestTheWholeManualOfPostgreSQLAnswersInOtherWords(t *testing.T) {
	site := realSite(t)
	agent := site.Serve().Agent("test")
	site.Must("host", "add", "folder", "notes", "/usr/share/doc/postgresql-doc-15/html")
	awaitVectors(t, site)
	// The mode is named so that a slow machine does not step down.
	result := agent.Must("search", args{"q": "postgres kill queries that run too long", "mode": "best"})
	if !slices.ContainsFunc(result.Strings("hits.*.snippet"), func(s string) bool { return strings.Contains(s, "statement_timeout") }) {
		t.Errorf("no hit shows statement_timeout: %s", result.Text)
	}
	wantNoHitsForNonsense(t, agent)
	if got := found(agent, args{"q": "frobnicate", "mode": "best"}); got != nil {
		t.Errorf("a made-up word finds %q", got)
	}
}

func TestLlamaServerEmbeds(t *testing.T) {
	client := &hub.Client{Endpoint: os.Getenv("HF_ENDPOINT"), Dir: tool("models")}
	folder, err := client.Fetch(t.Context(), "sentence-transformers/all-MiniLM-L6-v2", bert.RequiredFiles, bert.OptionalFiles)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	gguf := filepath.Join(dir, "model.gguf")
	if _, _, err := proc.Run(t.Context(), tool("reference/bin/python"), "testdata/gguf.py", folder, gguf); err != nil {
		t.Fatal(err)
	}
	address, err := proc.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := strings.Cut(address, ":")
	// So small a batch refuses the long passage, which is then shortened.
	llama, err := proc.Start(exec.Command(tool("reference/bin/llama-server"), "--model", gguf, "--embeddings", "--host", host, "--port", port,
		"--api-key", "sesame", "--threads", "1", "--batch-size", "128", "--ubatch-size", "128"), filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer llama.Kill()
	ctx, cancel := context.WithTimeout(t.Context(), inseamtest.Patience)
	defer cancel()
	err = llama.Await(ctx, 100*time.Millisecond, func() (bool, error) {
		reply, err := http.Get("http://" + address + "/health")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK, nil
	})
	if err != nil {
		t.Fatal(err)
	}

	site := realSite(t)
	site.Env = append(site.Env, "INSEAM_SECRET_MEANING_KEY=sesame")
	notes := inseamtest.Folder(t, "notes", map[string]string{"lease.md": lease, "long.md": strings.Repeat("The committee put off the vote on the library. ", 30)})
	agent := site.Serve("--meaning-url", "http://"+address, "--reranker", "off", notes).Agent("test")
	awaitVectors(t, site)
	wantAnswer(t, agent.Must("search", args{"q": "are pets allowed", "mode": "hybrid"}), "hybrid")
	llama.Kill()
	if result := agent.Must("search", args{"q": "monthly rent"}); result.Get("mode") != "words" || result.Get("hits.0.title") == "" {
		t.Errorf("without the server: %s", result.Text)
	}
}
