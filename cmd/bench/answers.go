package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// answerFloors is the least share of each set's questions whose answer a default
// search shows: in any snippet, and in the first.
var answerFloors = map[string]struct{ shown, first float64 }{"covid-qa": {.76, .47}, "qmsum": {.58, .32}}

// tally is a mean over all of a set's questions, and over those that are held out.
type tally struct{ sum, count, heldSum, heldCount float64 }

func (m *tally) add(question int, value float64) {
	m.sum, m.count = m.sum+value, m.count+1
	if workload.HeldOut(question) {
		m.heldSum, m.heldCount = m.heldSum+value, m.heldCount+1
	}
}

// record gives the floor to the whole set, on which the references were measured too.
func (m *tally) record(t *trial, name string, unit report.Unit, floor float64) {
	t.record(own, name, m.sum/m.count, unit, bound(floor))
	t.record(own, name+", held-out half", m.heldSum/max(m.heldCount, 1), unit)
}

func measureAnswers(ctx context.Context, t *trial) error {
	for _, name := range slices.Sorted(maps.Keys(answerFloors)) {
		if err := askQuestions(ctx, t, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// askQuestions gives a set of questions a server of its own.
func askQuestions(ctx context.Context, t *trial, name string) error {
	q, err := workload.FromQuestions(filepath.Join(t.answers, name), t.newDir())
	if err != nil {
		return err
	}
	s, err := t.startInseam(ctx)
	if err != nil {
		return err
	}
	if err := s.AddFolder(ctx, engine.DocsHost, q.Docs); err != nil {
		return err
	}
	var shown, first tally
	for n, query := range q.Queries {
		snippets, err := s.Snippets(query)
		if err != nil {
			return errors.Join(err, s.Process().Stop())
		}
		at := slices.IndexFunc(snippets, func(s workload.Snippet) bool { return q.Shows(n, s) })
		shown.add(n, oneIf(at >= 0))
		first.add(n, oneIf(at == 0))
	}
	shown.record(t, name+", answer shown", report.Share, answerFloors[name].shown)
	first.record(t, name+", in the first snippet", report.Share, answerFloors[name].first)
	return s.Process().Stop()
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
