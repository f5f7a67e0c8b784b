//go:build integration

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/cmd/bench/report"
	"inseam/cmd/inseam/inseamtest"
)

func TestSearchByWordsMeetsItsQualityTargets(t *testing.T) {
	data, out := os.Getenv("INSEAM_TESTDATA"), filepath.Join(t.TempDir(), "out")
	var printed strings.Builder
	err := run(t.Context(), []string{
		"--inseam", inseamtest.Binary(t), "--relevance", filepath.Join(data, "relevance"), "--answers", filepath.Join(data, "answers"),
		"--parts", "ranking,answers", "--peers", "none", "--out", out,
	}, &printed)
	t.Log(&printed)
	if err != nil {
		t.Fatalf("INSEAM_TESTDATA must hold relevance/ and answers/: %v", err)
	}
	results, err := report.Load(out)
	if err != nil {
		t.Fatal(err)
	}
	met := 0
	for _, section := range results.Sections {
		for _, m := range section.Measures {
			if m.Verdict == report.Met {
				met++
			}
		}
	}
	if want := len(rankingFloors) + 1 + 2*len(answerFloors); met != want {
		t.Errorf("%d of %d targets are met", met, want)
	}
}
