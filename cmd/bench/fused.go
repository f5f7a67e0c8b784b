package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// The targets of a search with the models. No collection may lose more than mostLoss against words.
const bestMeanFloor, mostLoss = .635, .005

var (
	bestFloors       = map[string]float64{"xquad-de": .945, "xquad-zh": .965}
	bestAnswerFloors = map[string]struct{ shown, first float64 }{"covid-qa": {.85, .58}, "qmsum": {.66, .38}}
	// modes has the mode that each of inseam's subjects stands for.
	modes = map[string]string{own: "best", "hybrid": "hybrid", "words": "words"}
	// languages has LanceDB's settings for the collections that are not in English.
	languages = map[string]string{"xquad-de": "German", "xquad-zh": ""}
)

// heldOut returns the numbers of the queries that nothing was tuned on.
func heldOut(queries int) (numbers []int) {
	for n := range queries {
		if workload.HeldOut(n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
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
	var (
		both   errgroup.Group
		ours   = map[string]float64{}
		theirs = map[string]float64{}
	)
	both.Go(func() error {
		s, err := t.serveEmbedded(ctx, c.Docs)
		if err != nil {
			return err
		}
		for subject, mode := range modes {
			if ours[subject], err = t.meanNDCG(c, s.InMode(mode).Rank); err != nil {
				return err
			}
		}
		return s.Process().Stop()
	})
	both.Go(func() (err error) {
		if err = reference.Load(passages, language); err == nil {
			theirs[stack], err = t.meanNDCG(c, func(query string) ([]string, error) { return reference.Rank(query, false) })
		}
		// The reranker knows only English.
		if err == nil && !foreign {
			theirs[stack+", reranked"], err = t.meanNDCG(c, func(query string) ([]string, error) { return reference.Rank(query, true) })
		}
		return err
	})
	err = both.Wait()
	maps.Copy(ours, theirs)
	return ours, err
}

// meanNDCG asks a collection's held-out queries, or an even spread of --questions of them.
func (t *trial) meanNDCG(c *workload.Collection, rank func(string) ([]string, error)) (mean float64, _ error) {
	all := heldOut(len(c.Queries))
	count := min(len(all), cmp.Or(t.questions, len(all)))
	for i := range count {
		n := all[i*len(all)/count]
		ranking, err := rank(c.Queries[n])
		if err != nil {
			return 0, err
		}
		mean += c.Grades[n].NDCG(ranking) / float64(count)
	}
	return mean, nil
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
		asked := heldOut(len(q.Queries))
		for _, subject := range []string{own, "hybrid", "words"} {
			var shown, first float64
			for _, n := range asked {
				snippets, err := s.InMode(modes[subject]).Snippets(q.Queries[n])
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
