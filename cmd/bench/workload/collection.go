package workload

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Collection is a workload whose queries have relevance judgements.
type Collection struct {
	*Workload
	Grades []Grades // one for each query
}

// Grades tells how relevant each judged document is to one query, by file name.
type Grades map[string]float64

// entry is a line of a file of documents, queries or questions.
type entry struct {
	ID          string `json:"_id"`
	Title, Text string
	Name, Q     string
	Answers     []Answer
}

// FromCollection writes the documents of a collection in BEIR's layout into docs, as Markdown files.
// Queries without judgements are left out.
func FromCollection(dir, docs string) (*Collection, error) {
	grades, err := readGrades(filepath.Join(dir, "qrels.tsv"))
	if err != nil {
		return nil, err
	}
	var c Collection
	var queries []string
	err = readEntries(filepath.Join(dir, "queries.jsonl.gz"), func(e entry) error {
		if grades[e.ID] != nil {
			queries, c.Grades = append(queries, e.Text), append(c.Grades, grades[e.ID])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(queries) == 0 {
		return nil, fmt.Errorf("%s has no judged query", dir)
	}
	err = readEntries(filepath.Join(dir, "corpus.jsonl.gz"), func(e entry) error {
		return Save(filepath.Join(docs, fileName(e.ID)), fmt.Appendf(nil, "# %s\n\n%s\n", e.Title, e.Text))
	})
	if err != nil {
		return nil, err
	}
	c.Workload, err = Scan(docs, queries)
	return &c, err
}

// NDCG returns nDCG@10, with linear gain, of a ranking of addresses or paths.
func (g Grades) NDCG(ranking []string) float64 {
	gains := make([]float64, len(ranking))
	for i, address := range ranking {
		gains[i] = g[path.Base(address)]
	}
	ideal := slices.SortedFunc(maps.Values(g), func(a, b float64) int { return cmp.Compare(b, a) })
	return discounted(gains) / discounted(ideal)
}

func discounted(gains []float64) (sum float64) {
	for i, gain := range gains[:min(10, len(gains))] {
		sum += gain / math.Log2(float64(i+2))
	}
	return sum
}

func fileName(id string) string { return url.PathEscape(id) + ".md" }

func readGrades(name string) (map[string]Grades, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	grades := map[string]Grades{}
	for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		grade, err := strconv.ParseFloat(fields[len(fields)-1], 64)
		if err != nil || len(fields) != 3 {
			return nil, fmt.Errorf("%s:%d: want a query, a document and a grade", name, i+2)
		}
		if query := fields[0]; grade > 0 {
			if grades[query] == nil {
				grades[query] = Grades{}
			}
			grades[query][fileName(fields[1])] = grade
		}
	}
	return grades, nil
}

func readEntries(name string, each func(entry) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for decoder := json.NewDecoder(text); decoder.More(); {
		var e entry
		if err := decoder.Decode(&e); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := each(e); err != nil {
			return err
		}
	}
	return nil
}
