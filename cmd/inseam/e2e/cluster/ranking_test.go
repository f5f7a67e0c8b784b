//go:build integration

package cluster

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/bench/workload"
	"inseam/query"
	"inseam/query/searchtest"
)

// The cluster has the formula of indexer.Model in a script of its own.
func TestBothIndexesScoreAlike(t *testing.T) {
	random, words := rand.New(rand.NewPCG(3, 4)), strings.Fields("oak oaks elm fir ash yew moss fern")
	some := func(most int) string {
		text := make([]string, 1+random.IntN(most))
		for i := range text {
			text[i] = words[random.IntN(1+random.IntN(len(words)))]
		}
		// The filler keeps a passage under analysis.BodyOnly uses, past which the two add up a word's forms differently.
		return strings.Join(text, " and beside ")
	}
	files := make([]searchtest.File, 80)
	for i := range files {
		files[i] = searchtest.File{Path: fmt.Sprint(some(6), "/", i), Title: some(12), Mime: "text/markdown", Text: fmt.Sprint(i, " ", some(1<<(i%15)), "\n\n## ", some(3), "\n\n", some(400))}
	}
	ours, theirs := searchtest.NewWorld(t, embedded), searchtest.NewWorld(t, clustered(*nodeURL, prefix(t), 2))
	ours.Put(files...)
	theirs.Put(files...)
	for _, q := range append(words, "oak, fern", "elm, fir, yew, 7", "oak, 11, 12, 13") {
		for _, topK := range []int{1, 10, query.MaxTopK} {
			request := query.SearchRequest{Q: q, TopK: topK}
			want, got := ours.Search(request).Hits, theirs.Search(request).Hits
			if len(want) == 0 || !slices.EqualFunc(want, got, func(a, b query.Hit) bool { return math.Abs(a.Score/b.Score-1) < 1e-5 }) {
				t.Errorf("the best %d for %q have other scores on the cluster", topK, q)
			}
		}
	}
}

func TestBothIndexesRankAlike(t *testing.T) {
	names, queries := []string{"cacm", "cranfield", "xquad-en"}, 50
	if *long {
		names, queries = append(names, "cosqa", "scifact", "xquad-de", "xquad-zh"), math.MaxInt
	}
	engines := []searchtest.NewEngine{embedded, clustered(*nodeURL, prefix(t), 2)}
	var means [2]float64
	for _, name := range names {
		c, err := workload.FromCollection(filepath.Join(os.Getenv("INSEAM_TESTDATA"), "relevance", name), t.TempDir())
		must(t, err)
		files := make([]searchtest.File, len(c.Files))
		for i, path := range c.Files {
			text, err := os.ReadFile(filepath.Join(c.Docs, path))
			must(t, err)
			heading, _, _ := strings.Cut(string(text), "\n")
			files[i] = searchtest.File{Path: path, Title: strings.TrimPrefix(heading, "# "), Text: string(text)}
		}
		var scores [2]float64
		asked := c.Queries[:min(queries, len(c.Queries))]
		for n, engine := range engines {
			w := searchtest.NewWorld(t, engine)
			w.Put(files...)
			for i, q := range asked {
				scores[n] += c.Grades[i].NDCG(searchtest.Paths(w.Search(query.SearchRequest{Q: q}))) / float64(len(asked))
			}
			means[n] += scores[n] / float64(len(names))
		}
		t.Logf("%s: embedded %.4f, cluster %.4f", name, scores[0], scores[1])
	}
	t.Logf("mean: embedded %.4f, cluster %.4f", means[0], means[1])
	if math.Abs(means[0]-means[1]) > .01 || means[1] < .3 {
		t.Error("the means of nDCG@10 are low, or over .01 apart")
	}
}
