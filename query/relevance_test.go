//go:build integration

package query_test

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"inseam/query"
	"inseam/query/searchtest"
)

// collection is a public test collection in a world of its own.
type collection struct {
	world   *searchtest.World
	queries []item
	gains   map[string]map[string]float64 // by query and path
}

type item struct {
	ID          string `json:"_id"`
	Title, Text string
}

func readItems(t testing.TB, name string) (items []item) {
	file, err := os.Open(name)
	if err != nil {
		t.Fatalf("set INSEAM_TESTDATA to the folder that holds relevance/: %v", err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	for in := json.NewDecoder(unzipped); err == nil && in.More(); {
		items = append(items, item{})
		err = in.Decode(&items[len(items)-1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return items
}

func loadCollection(t testing.TB, name string) *collection {
	dir := filepath.Join(os.Getenv("INSEAM_TESTDATA"), "relevance", name)
	c := &collection{
		world: searchtest.NewWorld(t, embedded), queries: readItems(t, filepath.Join(dir, "queries.jsonl.gz")),
		gains: map[string]map[string]float64{},
	}
	var files []searchtest.File
	paths := map[string]string{}
	for i, d := range readItems(t, filepath.Join(dir, "corpus.jsonl.gz")) {
		paths[d.ID] = fmt.Sprintf("d%06d.md", i)
		files = append(files, searchtest.File{Path: paths[d.ID], Mime: "text/markdown", Title: d.Title, Text: "# " + d.Title + "\n\n" + d.Text})
	}
	c.world.Put(files...)
	judgements, err := os.ReadFile(filepath.Join(dir, "qrels.tsv"))
	c.world.Must(err)
	for line := range strings.Lines(string(judgements)) {
		var q, d string
		var gain float64
		if _, err := fmt.Sscan(line, &q, &d, &gain); err == nil && gain > 0 {
			if c.gains[q] == nil {
				c.gains[q] = map[string]float64{}
			}
			c.gains[q][cmp.Or(paths[d], d)] = gain
		}
	}
	return c
}

func discounted(gains []float64) (sum float64) {
	for i, gain := range gains[:min(10, len(gains))] {
		sum += gain / math.Log2(float64(i+2))
	}
	return sum
}

// ndcg returns the mean nDCG@10, with linear gain, of the judged queries.
func (c *collection) ndcg() float64 {
	sum, access := 0.0, c.world.Access()
	for _, q := range c.queries {
		gains := c.gains[q.ID]
		if gains == nil {
			continue
		}
		var got []float64
		for _, path := range searchtest.Paths(c.world.SearchAs(access, query.SearchRequest{Q: q.Text})) {
			got = append(got, gains[path])
		}
		ideal := slices.Sorted(maps.Values(gains))
		slices.Reverse(ideal)
		sum += discounted(got) / discounted(ideal)
	}
	return sum / float64(len(c.gains))
}

// The floors of the English collections are the scores of textbook BM25.
var collections = []struct {
	name    string
	floor   float64
	english bool
}{
	{"cranfield", .359, true}, {"cacm", .505, true}, {"scifact", .687, true}, {"cosqa", .396, true}, {"xquad-en", .969, true},
	{"xquad-de", .940, false}, {"xquad-zh", .960, false},
}

func TestRankingMeetsItsTargets(t *testing.T) {
	mean := 0.0
	for _, c := range collections {
		score := loadCollection(t, c.name).ndcg()
		if t.Logf("%s %.4f", c.name, score); score < c.floor {
			t.Errorf("%s scores %.4f, under %.3f", c.name, score, c.floor)
		}
		if c.english {
			mean += score / 5
		}
	}
	if t.Logf("mean %.4f", mean); mean < .601 {
		t.Errorf("the mean is %.4f, under .601", mean)
	}
}
