package secret

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
	"unicode/utf8"
)

var tree = flag.String("tree", "", "a folder whose masks to list")

// TestListMasks shows what is masked in a tree of sources, to be judged by eye.
func TestListMasks(t *testing.T) {
	if *tree == "" {
		t.Skip("give -tree")
	}
	var files, size, masked int
	var spent time.Duration
	err := filepath.WalkDir(*tree, func(p string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(p)
		if !utf8.Valid(text) {
			return err
		}
		began := time.Now()
		spans := Find(text, SyntaxOf(p))
		spent, files, size = spent+time.Since(began), files+1, size+len(text)
		masked += min(len(spans), 1)
		for i, s := range spans {
			if s.rule.kind != privateKey || i == 0 {
				t.Logf("%s: rule %d: %q %.50q", p[len(*tree):], s.rule.kind, text[max(s.Start-30, 0):s.Start], text[s.Start:s.End])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d of %d files masked; %d MB in %v", masked, files, size>>20, spent)
}
