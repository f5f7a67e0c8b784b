package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// The targets of a search with the models. No collection may lose more than mostLoss against words.
const bestMeanFloor, mostLoss = .635, .005

var (
	bestFloors       = map[string]float64{"xquad-de": .945, "xquad-zh": .965}
	bestAnswerFloors = map[string]struct{ shown, first float64 }{"covid-qa": {.85, .58}, "qmsum": {.66, .38}}
	// languages has LanceDB's settings for the collections that are not in English.
	languages = map[string]string{"xquad-de": "German", "xquad-zh": ""}
)

// heldOut returns the numbers of the queries that nothing was tuned on, or an even spread of --questions of them.
func (t *trial) heldOut(queries int) (numbers []int) {
	for n := range queries {
		if workload.HeldOut(n) {
			numbers = append(numbers, n)
		}
	}
	if t.questions == 0 || t.questions >= len(numbers) {
		return numbers
	}
	spread := make([]int, t.questions)
	for i := range spread {
		spread[i] = numbers[i*len(numbers)/t.questions]
	}
	return spread
}

// measureFusedRanking scores each mode, and the reference stack with and without its reranker.
func measureFusedRanking(ctx context.Context, t *trial) error {
	reference, err := t.startReference(ctx)
	if err != nil {
		return err
	}
	names, err := collectionsIn(t.relevance)
	if err != nil {
		return err
	}
	means, english := map[string]float64{}, 0.0
	for _, name := range names {
		english += oneIf(rankingFloors[name].english)
		scores, err := rankInEachMode(ctx, t, name, reference)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, subject := range slices.Sorted(maps.Keys(scores)) {
			t.record(subject, name+", nDCG@10", scores[subject], report.Score, bound(max(bestFloors[name], scores["words"]-mostLoss)))
			if rankingFloors[name].english {
				means[subject] += scores[subject] / englishCollections
			}
		}
	}
	if english < englishCollections {
		return nil
	}
	for _, subject := range slices.Sorted(maps.Keys(means)) {
		t.record(subject, "Mean of the English five", means[subject], report.Score, bound(bestMeanFloor))
		if subject == own || strings.HasPrefix(subject, stack) {
			t.record(subject, "That mean beside the reference stack's", means[subject], report.Score, better(1))
		}
	}
	return nil
}

func rankInEachMode(ctx context.Context, t *trial, name string, reference *engine.Reference) (map[string]float64, error) {
	c, err := workload.FromCollection(filepath.Join(t.relevance, name), t.newDir())
	if err != nil {
		return nil, err
	}
	passages, err := passagesOf(c.Workload)
	if err != nil {
		return nil, err
	}
	language, foreign := languages[name]
	if !foreign {
		language = "English"
	}
	s, err := t.serveEmbedded(ctx, c.Docs)
	if err := errors.Join(err, reference.Load(passages, language)); err != nil {
		return nil, err
	}
	scores, asked := map[string]float64{}, t.heldOut(len(c.Queries))
	for subject, rank := range map[string]func(string) ([]string, error){
		own: s.InMode("best").Rank, "hybrid": s.InMode("hybrid").Rank, "words": s.InMode("words").Rank,
		stack:                func(query string) ([]string, error) { return reference.Rank(query, false) },
		stack + ", reranked": func(query string) ([]string, error) { return reference.Rank(query, true) },
	} {
		for _, n := range asked {
			ranking, err := rank(c.Queries[n])
			if err != nil {
				return nil, err
			}
			scores[subject] += c.Grades[n].NDCG(ranking) / float64(len(asked))
		}
	}
	return scores, s.Process().Stop()
}

func measureBestAnswers(ctx context.Context, t *trial) error {
	for _, name := range slices.Sorted(maps.Keys(bestAnswerFloors)) {
		q, err := workload.FromQuestions(filepath.Join(t.answers, name), t.newDir())
		if err != nil {
			return err
		}
		s, err := t.serveEmbedded(ctx, q.Docs)
		if err != nil {
			return err
		}
		asked := t.heldOut(len(q.Queries))
		for _, subject := range []string{own, "hybrid", "words"} {
			var shown, first float64
			for _, n := range asked {
				snippets, err := s.InMode(strings.Replace(subject, own, "best", 1)).Snippets(q.Queries[n])
				if err != nil {
					return err
				}
				at := slices.IndexFunc(snippets, func(s workload.Snippet) bool { return q.Shows(n, s) })
				shown, first = shown+oneIf(at >= 0), first+oneIf(at == 0)
			}
			t.record(subject, name+", answer shown", shown/float64(len(asked)), report.Share, bound(bestAnswerFloors[name].shown))
			t.record(subject, name+", in the first snippet", first/float64(len(asked)), report.Share, bound(bestAnswerFloors[name].first))
		}
		if err := s.Process().Stop(); err != nil {
			return err
		}
	}
	return nil
}
