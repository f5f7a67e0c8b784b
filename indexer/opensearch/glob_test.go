package opensearch

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"inseam/storage/model"
)

func compiled(glob string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:` + strings.Join(expressions(glob), "|") + `)$`)
}

func TestEverydayGlobsPassNoOtherPaths(t *testing.T) {
	paths := []string{"a.md", "a.txt", "axmd", "docs", "docs/a.md", "docs/b/a.pdf", "docs2/a.md", "src/docs/a.md", `q"(1).md`}
	for _, glob := range []string{"*.md", "**/*.md", "docs/**", "docs/**/*.{md,pdf}", "**/docs/*", "{docs,src}/**", "?.md", `q"(1).md`, "docs/**/a.md"} {
		for _, path := range paths {
			if got, want := compiled(glob).MatchString(path), doublestar.MatchUnvalidated(glob, path); got != want {
				t.Errorf("%s on %s gives %v", glob, path, got)
			}
		}
	}
}

func TestNoGlobLosesAPath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, parts ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 20000 {
		glob := join(8, "a", "é", ".", "/", "/", "*", "**", "?", "???????", "[a-c]", "[!a]", "{", "}", ",", "{a,*}", "{,a/}", `\*`, `\a`)
		if !doublestar.ValidatePattern(glob) {
			continue
		}
		expression := compiled(glob)
		for range 30 {
			path := join(5, "a", "a", "é", ".", "/", "*", ",")
			if model.CheckPath(path) == nil && doublestar.MatchUnvalidated(glob, path) && !expression.MatchString(path) {
				t.Fatalf("%s matches %s, but %s does not", glob, path, expression)
			}
		}
	}
}
