//go:build integration

package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
	"inseam/cmd/inseam/inseamtest"
)

// The figures mean nothing at this size. The test keeps the benchmark in step with the binary.
func TestBenchmarkMeasuresTheBinary(t *testing.T) {
	queries := strings.Repeat("usb serial driver\nnetwork block device\n", 50)
	files := map[string]string{"queries.txt": queries}
	generator := workload.NewGenerator([]string{queries}, 2)
	for range 100 {
		text, marker := generator.Note()
		files["docs/"+marker+".md"] = text + "int read_note_" + marker + "; // if it is not\n"
	}
	out := filepath.Join(t.TempDir(), "out")
	var printed strings.Builder
	err := run(t.Context(), []string{
		"--inseam", inseamtest.Binary(t), "--workload", inseamtest.Folder(t, "workload", files), "--out", out,
		"--parts", "search,folder", "--peers", "fts5,tantivy", "--scale", "0.1", "--idle", "10ms",
	}, &printed)
	if err != nil {
		t.Fatalf("%v\n%s", err, &printed)
	}
	results, err := report.Load(out)
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, section := range results.Sections {
		for _, m := range section.Measures {
			if m.Unit != report.Count {
				continue
			}
			compared++
			differs := func(s report.Sample) bool { return s.Value != m.Samples[0].Value || s.Value == 0 }
			if len(m.Samples) < 2 || slices.ContainsFunc(m.Samples, differs) {
				t.Errorf("%s: all sides must do the same job, but got %v", m.Name, m.Samples)
			}
		}
	}
	if compared != 3 || !strings.Contains(results.Chart(), "ripgrep") {
		t.Errorf("lines are missing from\n%s", &printed)
	}
}
