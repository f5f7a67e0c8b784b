package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// rankingFloors is the least nDCG@10 for the collections that have a target. For the English ones,
// whose mean has a target too, it is the score of textbook BM25.
var rankingFloors = map[string]struct {
	least   float64
	english bool
}{
	"cacm": {.505, true}, "cosqa": {.396, true}, "cranfield": {.359, true}, "scifact": {.687, true},
	"xquad-en": {.969, true}, "xquad-de": {.940, false}, "xquad-zh": {.960, false},
}

const (
	englishCollections = 5
	englishMeanFloor   = .601
)

// collectionsIn returns the names of the folders in dir.
func collectionsIn(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	if err == nil && names == nil {
		err = fmt.Errorf("%s holds no collection", dir)
	}
	return names, err
}

func measureRanking(ctx context.Context, t *trial) error {
	names, err := collectionsIn(t.relevance)
	if err != nil {
		return err
	}
	var sum, heldSum float64
	var english int
	for _, name := range names {
		score, err := rankCollection(ctx, t, filepath.Join(t.relevance, name))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		floor := rankingFloors[name]
		score.record(t, name+", nDCG@10", report.Score, floor.least)
		if floor.english {
			sum, heldSum, english = sum+score.sum/score.count, heldSum+score.heldSum/score.heldCount, english+1
		}
	}
	if english == englishCollections {
		t.record(own, "Mean of the English five", sum/englishCollections, report.Score, bound(englishMeanFloor))
		t.record(own, "Mean of the English five, held-out half", heldSum/englishCollections, report.Score)
	}
	return nil
}

// rankCollection gives the collection a server of its own, so that no other's words weigh on it.
func rankCollection(ctx context.Context, t *trial, dir string) (score tally, err error) {
	c, err := workload.FromCollection(dir, t.newDir())
	if err != nil {
		return score, err
	}
	s, err := t.startInseam(ctx)
	if err != nil {
		return score, err
	}
	if err := s.AddFolder(ctx, engine.DocsHost, c.Docs); err != nil {
		return score, err
	}
	for i, query := range c.Queries {
		ranking, failure := s.Rank(query)
		if err = failure; err != nil {
			break
		}
		score.add(i, c.Grades[i].NDCG(ranking))
	}
	return score, errors.Join(err, s.Process().Stop())
}
