package bleve

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/passage"
	"inseam/storage/model"
)

var space = model.Space{Host: 1}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func document(id int, text string) indexer.Document {
	return indexer.Document{ID: model.RecordID(id), Space: space, Analyze: func(_ context.Context, a *analysis.Analyzer) (passage.Layout, error) {
		// Each line is a passage.
		for line := range strings.Lines(text) {
			a.Add(analysis.Body, []byte(line))
			a.EndPassage()
		}
		return nil, nil
	}}
}

func open(t *testing.T, e *Engine) *Index {
	x, err := e.Open(t.Context(), 1)
	must(t, err)
	return x.(*Index)
}

func hitsOf(t *testing.T, x *Index, term string) []indexer.Hit {
	view, err := x.View(t.Context(), []model.Space{space})
	must(t, err)
	defer view.Close()
	ranking, err := view.Rank(t.Context(), []indexer.Clause{{Terms: []string{term}, Weight: 1}}, indexer.Filter{})
	must(t, err)
	hits, err := ranking.Next(t.Context(), 1<<14)
	must(t, err)
	return hits
}

// The sizes cross each limit of the format: a lone posting, one chunk, and an array of documents.
func TestZapReadsAndMergesWhatWeWrite(t *testing.T) {
	x := open(t, New(t.TempDir(), nil))
	defer x.Close()
	steps := []int{1, 2, 3, 8, 9, 5000, 9000}
	documents := []indexer.Document{document(9001, "doomed")}
	for id := 1; id <= 9000; id++ {
		var text []byte
		for _, step := range steps {
			if id%step == 0 {
				text = append(text, bytes.Repeat(fmt.Appendf(nil, "s%d ", step), 1+id%5*id%200)...)
				text = append(text, strings.Repeat("\nother\n", id%4*id%7)...)
			}
		}
		documents = append(documents, document(id, string(text)))
	}
	must(t, x.Apply(t.Context(), indexer.Batch{Put: documents}))
	must(t, x.Apply(t.Context(), indexer.Batch{Delete: []model.RecordID{9001}}))
	var before [][]indexer.Hit
	for _, step := range steps {
		hits := hitsOf(t, x, fmt.Sprint("s", step))
		if len(hits) != 9000/step || slices.ContainsFunc(hits, func(h indexer.Hit) bool { return int(h.ID)%step != 0 }) {
			t.Errorf("every %d documents: got %d hits, or wrong ones", step, len(hits))
		}
		before = append(before, hits)
	}
	must(t, x.purgeIfDue(t.Context(), time.Now()))
	if _, deleted, _, _ := x.purgeState(); !deleted {
		t.Error("the index was purged before its time")
	}
	must(t, x.purgeIfDue(t.Context(), time.Now().Add(purgeAfter+time.Minute)))
	for i, step := range steps {
		if !reflect.DeepEqual(before[i], hitsOf(t, x, fmt.Sprint("s", step))) {
			t.Errorf("every %d documents: the merge changed the ranking", step)
		}
	}
	if segments, deleted, _, err := x.purgeState(); segments != 1 || deleted || err != nil {
		t.Errorf("after a purge there are %d segments, deleted is %v, and %v", segments, deleted, err)
	}
}

func TestADamagedIndexOpensEmpty(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"whole":     nil,
		"emptied":   func([]byte) []byte { return nil },
		"truncated": func(data []byte) []byte { return data[:len(data)/8] },
		"scrambled": func(data []byte) []byte { return bytes.ReplaceAll(data, []byte{0}, []byte{7}) },
	} {
		for _, pattern := range []string{"*.zap", "root.bolt"} {
			t.Run(name+" "+pattern, func(t *testing.T) {
				e := New(t.TempDir(), nil)
				x := open(t, e)
				must(t, x.Apply(t.Context(), indexer.Batch{Put: []indexer.Document{document(1, "wren")}, Checkpoint: []byte("1")}))
				must(t, x.Close())
				want := 1
				if damage != nil {
					files, _ := filepath.Glob(filepath.Join(e.path(1), pattern))
					data, err := os.ReadFile(files[0])
					must(t, err)
					must(t, os.WriteFile(files[0], damage(data), 0o600))
					want = 0
				}
				x = open(t, e)
				defer x.Close()
				checkpoint, err := x.Checkpoint(t.Context())
				must(t, err)
				if len(checkpoint) != want || len(hitsOf(t, x, "wren")) != want {
					t.Errorf("it opened with the checkpoint %q", checkpoint)
				}
			})
		}
	}
}

func TestAPairRulesOutMostDocumentsThatHaveItsWordsApart(t *testing.T) {
	x := open(t, New(t.TempDir(), nil))
	defer x.Close()
	documents := []indexer.Document{document(1, "the Static,\nint")}
	for id := 2; id <= 200; id++ {
		documents = append(documents, document(id, fmt.Sprintf("int a%d b%[1]d c%[1]d d%[1]d e%[1]d f%[1]d g%[1]d static", id)))
	}
	must(t, x.Apply(t.Context(), indexer.Batch{Put: documents}))
	view, err := x.View(t.Context(), []model.Space{space})
	must(t, err)
	defer view.Close()
	ids, err := view.Candidates(t.Context(), indexer.Filter{Need: indexer.Need{Op: indexer.HasPair, Text: "static int"}}, 0, len(documents))
	must(t, err)
	if !slices.Contains(ids, 1) || len(ids) > len(documents)/3 {
		t.Errorf("the candidates are %v", ids)
	}
}

func TestARestingIndexMergesOnceItHasDoubled(t *testing.T) {
	x := open(t, New(t.TempDir(), nil))
	defer x.Close()
	id := 0
	grow := func(batches int) (segments int) {
		for range batches {
			id++
			must(t, x.Apply(t.Context(), indexer.Batch{Put: []indexer.Document{document(id, strings.Repeat("wren\n", leastMerged/2))}}))
			<-x.lastBatch
		}
		must(t, x.mergeIfGrown(t.Context()))
		segments, _, _, err := x.purgeState()
		must(t, err)
		return segments
	}
	if got := []int{grow(3), grow(1), grow(2)}; !slices.Equal(got, []int{1, 2, 1}) || len(hitsOf(t, x, "wren")) != id {
		t.Errorf("the index had %v segments, and has %d of %d documents", got, len(hitsOf(t, x, "wren")), id)
	}
}
