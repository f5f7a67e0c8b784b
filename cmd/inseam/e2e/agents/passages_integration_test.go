//go:build integration

package agents

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// wantBest checks that the first hit is in a document, and that its snippet has some words.
func wantBest(t *testing.T, agent *inseamtest.Agent, q, address string, words ...string) inseamtest.Result {
	t.Helper()
	found := agent.Must("search", args{"q": q})
	snippet := bare(found.Get("hits.0.snippet"))
	if !strings.HasSuffix(found.Get("hits.0.address"), address) || len(found.Text) > 9000 ||
		slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(snippet, bare(word)) }) {
		t.Errorf("%s gives %d bytes: %.3000s", q, len(found.Text), found.Text)
	}
	return found
}

func TestLongBooksOpenAtTheRightPassage(t *testing.T) {
	t.Parallel()
	const handbook, novel = "handbook-872p.docx", "winter-sports.epub"
	_, agent, _ := served(t, files{handbook: publicDocument(t, handbook), novel: publicDocument(t, novel)})
	lines := strings.Split(wholeText(agent, at(handbook)), "\n")
	for q, near := range map[string]int{"discriminate against employees": 1958, "personally identifiable information": 1820} {
		found := wantBest(t, agent, q, handbook, q)
		line, _ := strconv.Atoi(found.Get("hits.0.meta.line"))
		start, _, _ := strings.Cut(found.Get("hits.0.snippet"), "\n")
		if line < near-10 || line > near+10 || !strings.Contains(lines[line-1], start) {
			t.Errorf("%s: line %d is not near %d, or does not have %q", q, line, near, start)
		}
	}

	words := regexp.MustCompile(`[\pL\pN]+`).FindAllString(wholeText(agent, at(novel)), -1)
	random := rand.New(rand.NewPCG(1, 6))
	var missed []string
	for range 100 {
		three := words[random.IntN(len(words)-2):][:3]
		q := strings.Join(three, " ")
		snippet := notWord.Split(strings.ToLower(agent.Must("search", args{"q": q, "path": novel}).Get("hits.0.snippet")), -1)
		if slices.ContainsFunc(three, func(word string) bool { return !slices.Contains(snippet, strings.ToLower(word)) }) {
			missed = append(missed, q)
		}
	}
	if len(missed) > 2 {
		t.Errorf("the snippet lacks a word of %q", missed)
	}
}

func TestManualsAnswerWithTheirTextAndNotTheirContents(t *testing.T) {
	t.Parallel()
	site := inseamtest.New(t)
	for host, dir := range map[string]string{"r": "/usr/share/R/doc/manual", "postgres": "/usr/share/doc/postgresql-doc-15/html"} {
		if _, err := os.Stat(dir); err != nil {
			t.Fatalf("install r-doc-pdf and postgresql-doc-15: %v", err)
		}
		site.Must("host", "add", "folder", host, dir)
	}
	agent := site.Serve().Agent("reader")
	site.Must("host", "sync", "r")
	site.Must("host", "sync", "postgres")
	expect(t, wantBest(t, agent, "kmeans default number of iterations", "refman.pdf", "iter"), "hits.0.meta.page", "1641")
	wantBest(t, agent, `"SKIP LOCKED" queue`, "sql-select.html", "SKIP LOCKED", "queue")
}

func TestANoteIsFoundUnderItsNameAndNotALaterHeading(t *testing.T) {
	t.Parallel()
	_, agent, _ := served(t, files{
		"File recovery.md": strings.Repeat("Snapshots are kept for a week.\n", 19) + "## Limitations\n\nThey stay on the device.\n",
		"Sync.md":          "# Sync\n\nFor a lost file, see File recovery.\n", "Plugins.md": "# Plugins\n\n- File explorer\n- File recovery\n",
	})
	expect(t, agent.Must("search", args{"q": "File recovery"}), "hits.0.title", "File recovery.md")
}
