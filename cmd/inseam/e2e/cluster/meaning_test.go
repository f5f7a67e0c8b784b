//go:build integration

package cluster

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/meaning/meaningtest"
)

func TestBothIndexesFindAlikeByMeaning(t *testing.T) {
	random, words := rand.New(rand.NewPCG(5, 6)), strings.Fields(meaningtest.Synonyms)
	files := map[string]string{}
	for n := range 60 {
		text := strings.Repeat("filler ", n)
		for range 2 + random.IntN(6) {
			text += words[random.IntN(len(words))] + " "
		}
		files[fmt.Sprintf("%d/%d.md", n%3, n)] = text
	}
	site := inseamtest.New(t)
	site.Env = []string{"INSEAM_MEANING=" + meaningtest.Encoder(t, 1), "INSEAM_RERANKER=" + meaningtest.Reranker(t), "INSEAM_MODELS=" + t.TempDir()}
	// answers returns the hits of some searches.
	answers := func(server *inseamtest.Server, name string) (all []string) {
		site.Must("host", "sync", "notes", "--meaning")
		agent := server.Agent(name)
		for _, search := range []args{
			{"q": "pets allowed", "mode": "hybrid"}, {"q": "mend ship", "mode": "best"}, {"q": "doctor cash", "mode": "hybrid", "path": "1"},
			{"q": "boat", "mode": "best", "exclude": "vessel", "notPath": "2"}, {"q": `car "filler filler"`, "mode": "hybrid"},
		} {
			var result inseamtest.Result
			inseamtest.Eventually(t, "a cold node answers in time", func() bool {
				result = agent.Call("search", search)
				return !result.IsError && result.Get("incomplete") == ""
			})
			all = append(all, result.Get("mode")+result.Get("hits.*.address")+result.Get("hits.*.snippet")+result.Get("hits.*.meta.by"))
		}
		server.Stop()
		return all
	}
	want := answers(site.Serve(inseamtest.Folder(t, "notes", files)), "first")
	server := site.Serve("--opensearch", *nodeURL, "--opensearch-prefix", prefix(t))
	server.Await("the index is on OpenSearch")
	for i, got := range answers(server, "second") {
		if got != want[i] {
			t.Errorf("the cluster gives\n%s, and the embedded index\n%s", got, want[i])
		}
	}
	if !strings.Contains(want[0], "meaning") {
		t.Errorf("nothing was found by meaning: %s", want[0])
	}
}
