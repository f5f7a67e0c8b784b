package members

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/extract/secret/secrettest"
)

// longLines is enough for a text in parts.
const longLines = 100_000

// longText has a first line and then longLines more, of which two name a heron.
func longText(first string, line func(n int) string) string {
	var text strings.Builder
	text.WriteString(first)
	for n := 2; n <= longLines+1; n++ {
		if n == 30_000 || n == 77_777 {
			fmt.Fprintf(&text, "%d,a heron landed\n", n)
		} else {
			text.WriteString(line(n))
		}
	}
	return text.String()
}

func plainLine(n int) string { return fmt.Sprintf("%d,%s\n", n, strings.Repeat("ü-", 28)) }

// readAll pages through a document.
func (s *scene) readAll(name string) string {
	var text strings.Builder
	for offset := 0; ; {
		page := s.Must("read", args{"address": "notes/" + name, "offset": offset, "maxBytes": 256 << 10})
		if text.WriteString(page.Get("text")); page.Get("truncated") != "true" {
			return text.String()
		}
		offset = must(strconv.Atoi(page.Get("next")))
	}
}

func TestALongTextIsOneDocumentToEveryTool(t *testing.T) {
	const header = "number,sighting\n"
	text := longText(header, plainLine)
	for _, name := range []string{"birds.csv", "birds.txt"} {
		t.Run(name, func(t *testing.T) {
			s, address := newScene(t, files{name: text, ".gitignore": "*!/\n0*\n"}), "inseam://home/notes/"+name
			if s.readAll(name) != text {
				t.Error("its pages make another text")
			}
			inseamtest.Expect(t, s.get(name), "record.depth", "text", "record.lines", fmt.Sprint(longLines+1), "record.reason", "")
			inseamtest.Expect(t, s.Must("list", args{"prefix": "notes/birds"}), "entries.*.address", address)
			inseamtest.Expect(t, s.Must("changes", args{"prefix": "notes/birds"}), "changes.*.address", address)
			inseamtest.Expect(t, s.Must("grep", args{"pattern": "sighting"}), "matches.*.line", "1", "matches.*.address", address)
			inseamtest.Expect(t, s.Must("grep", args{"pattern": "heron", "filesOnly": true}), "files.*.count", "2")
			for _, line := range s.Must("grep", args{"pattern": "heron"}).Strings("matches.*.line") {
				inseamtest.Expect(t, s.Must("read", args{"address": address, "line": must(strconv.Atoi(line)), "lines": 1}), "text", line+",a heron landed\n", "line", line)
			}
			for _, q := range []string{"heron", "birds", "77777"} {
				hits := s.Must("search", args{"q": q, "path": name})
				inseamtest.Expect(t, hits, "hits.*.address", address, "hits.*.title", name, "hits.*.meta.size", fmt.Sprint(len(text)))
				from := s.Must("read", args{"address": address, "line": must(strconv.Atoi(hits.Get("hits.*.meta.line")))})
				if !strings.Contains(from.Get("text"), hits.Get("hits.*.snippet")) {
					t.Errorf("%s is not at its line: %s", q, hits.Text)
				}
			}
			s.server.Site.Must("verify")
		})
	}
}

func TestAJournalIsAppendedToEditedMovedAndRestored(t *testing.T) {
	text := longText("# Journal\n", func(n int) string {
		if n%10_000 == 5 {
			return fmt.Sprintf("## Day %d\n", n/10_000)
		}
		return plainLine(n)
	})
	s := newScene(t, files{"journal.md": text})
	before := s.get("journal.md").Get("record.etag")
	oldest := s.Must("search", args{"q": "30000"}).Get("hits.0.meta.syncedAt")

	appended := s.Must("edit", args{"address": "notes/journal.md", "append": "an egret followed\n", "ifMatch": before})
	inseamtest.Expect(t, appended, "entry.searchable", "true", "entry.etag", s.get("journal.md").Get("record.etag"))
	s.finds("egret", "journal.md")
	inseamtest.Expect(t, s.Must("search", args{"q": "30000"}), "hits.0.meta.syncedAt", oldest)
	inseamtest.Expect(t, s.Must("read", args{"address": "notes/journal.md", "section": "Day 7"}), "line", "70005")

	s.Must("edit", args{"address": "notes/journal.md", "find": "30000,a heron landed\n", "replace": "two\nstorks\n"})
	want := strings.Replace(text, "30000,a heron landed\n", "two\nstorks\n", 1) + "an egret followed\n"
	if s.readAll("journal.md") != want || string(must(os.ReadFile(s.dir+"/journal.md"))) != want {
		t.Error("the edit made another text")
	}
	inseamtest.Expect(t, s.Must("grep", args{"pattern": "heron"}), "matches.*.line", "77778")

	s.Must("edit", args{"address": "notes/journal.md", "restore": before})
	s.finds("storks")
	s.Must("move", args{"address": "notes/journal.md", "to": "notes/diary.md"})
	s.finds("heron", "diary.md")
	inseamtest.WriteFile(t, s.dir+"/diary.md", text+"saved by a person\n")
	s.sync()
	inseamtest.Expect(t, s.Must("read", args{"address": "notes/diary.md", "line": longLines + 2}), "text", "saved by a person\n")
	s.Must("delete", args{"address": "notes/diary.md"})
	s.finds("heron")
	s.server.Site.Must("verify")
}

func TestALongTextKeepsItsSecrets(t *testing.T) {
	s := newScene(t, files{"app.log": longText("key "+secrettest.Token("a")+"\n", plainLine)})
	s.Must("edit", args{"address": "notes/app.log", "find": "77777,a heron", "replace": "77777,an egret"})
	for _, raw := range []bool{false, true} {
		if got := s.Must("read", args{"address": "notes/app.log", "raw": raw}).Get("text"); !strings.HasPrefix(got, "key [secret]") {
			t.Errorf("it starts with %.80q", got)
		}
	}
	inseamtest.Expect(t, s.get("app.log"), "record.content", "")
	s.Fails("conflict", "write", args{"address": "notes/app.log", "content": "key [secret]"})
}

func TestNoEditPutsACutBetweenASecretAndItsKey(t *testing.T) {
	const value = "hunter2-Zq81-lantern"
	// In one long line without a comma, the cut comes at the last space in reach.
	const reach = 1<<20 - 32<<10
	s := newScene(t, files{"app.json": `{"` + strings.Repeat("x", reach-25) + `": {"password": "` + value + `"END}}`})
	s.Fails("conflict", "edit", args{"address": "notes/app.json", "find": "END", "replace": strings.Repeat("z", 8<<20)})
	inseamtest.Expect(t, s.Must("grep", args{"pattern": value, "literal": true}), "matches.*.line", "")
}
