package members

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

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

func TestPhrasesAndExcludedWordsAreAboutAllOfALongText(t *testing.T) {
	s := newScene(t, files{
		"birds.txt": longText("the egret left at dawn\n", plainLine) + "a stork came at dusk\n",
		"short.txt": "a heron landed, and a stork left\n",
	})
	const long, short = "inseam://home/notes/birds.txt", "inseam://home/notes/short.txt"
	for _, search := range []struct{ q, exclude, want string }{
		{`"egret left" "stork came"`, "", long},
		{`"egret left" "heron landed" "stork came"`, "falcon", long},
		{`"egret left" "stork left"`, "", ""},
		{`"heron landed" "stork left"`, "", short},
		{"heron", "egret", short},
		{`"heron landed"`, "dus*", short},
		{"dawn", "falcon", long},
	} {
		inseamtest.Expect(t, s.Must("search", args{"q": search.q, "exclude": search.exclude}), "hits.*.address", search.want)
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
	// In one long line without a comma, the first place to cut is the last space in reach.
	const reach = 1<<20 - 96<<10
	s := newScene(t, files{"app.json": `{"` + strings.Repeat("x", reach-25) + `": {"password": "` + value + `"END}}`})
	s.Must("edit", args{"address": "notes/app.json", "find": "END", "replace": strings.Repeat("z", 8<<20)})
	inseamtest.Expect(t, s.Must("grep", args{"pattern": value, "literal": true}), "matches.*.line", "")
	inseamtest.Expect(t, s.Must("grep", args{"pattern": "zzz"}), "matches.*.line", "1")
}

func TestATableFarIntoALongTextIsMaskedInEachPartAndVersion(t *testing.T) {
	text := []byte(strings.Repeat("a plain line\n", 20_000) + "| user | password | note |\n|---|---|---|\n")
	for n := 2; n < longLines; n++ {
		text = fmt.Appendf(text, "| u%d | Zq%d-lantern | %s |\n", n, n, strings.Repeat("=", 60))
	}
	s := newScene(t, files{"users.md": string(text)})
	before := s.get("users.md").Get("record.etag")
	s.Must("edit", args{"address": "notes/users.md", "append": "\nthe end\n"})
	inseamtest.Expect(t, s.Must("grep", args{"pattern": "lantern"}), "matches.*.line", "")
	inseamtest.Expect(t, s.Must("grep", args{"pattern": "password"}), "matches.*.line", "20001")
	for _, how := range []args{{}, {"raw": true}, {"version": before}, {"version": before, "raw": true}} {
		how["address"], how["line"], how["lines"] = "notes/users.md", 90_001, 1
		if got := s.Must("read", how).Get("text"); !strings.HasPrefix(got, "| u70000 | [secret] |") {
			t.Errorf("%v gives %q", how, got)
		}
	}
	s.server.Site.Must("verify")
}

func TestAVersionOfALongTextIsNotRestoredUnderANameThatShowsItsSecrets(t *testing.T) {
	s := newScene(t, files{"app.ini": longText("token = plain words\n", plainLine)})
	before := s.get("app.ini").Get("record.etag")
	s.Must("write", args{"address": "notes/app.ini", "content": "nothing"})
	s.finds("heron")
	s.Must("move", args{"address": "notes/app.ini", "to": "notes/app.txt"})
	s.Fails("forbidden", "edit", args{"address": "notes/app.txt", "restore": before})
}

func TestALongTextIsReadInAnyWideEncoding(t *testing.T) {
	text := strings.Repeat("café naïve\n", 420_000)
	for name, form := range map[string]encoding.Encoding{
		"UTF-16 without a mark": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-32":                utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			if newScene(t, files{"a.txt": must(form.NewEncoder().String(text))}).readAll("a.txt") != text {
				t.Error("its pages make another text")
			}
		})
	}
}

func TestALongNoteHasItsTitleAndLinks(t *testing.T) {
	text := longText("---\ntitle: Bird book\naliases: [Birds]\n---\n", plainLine) + "[the pond](../pond.md) egret\n"
	s := newScene(t, files{"a/long.md": text, "pond.md": "[[long]]", "other.md": "[[Birds]]"})
	inseamtest.Expect(t, s.get("a/long.md"), "record.title", "Bird book")
	inseamtest.Expect(t, s.Must("search", args{"q": "egret"}), "hits.*.title", "Bird book")
	s.finds("linksto:pond", "a/long.md")
	s.finds("linksto:long", "other.md", "pond.md")
	moved := s.Must("move", args{"address": "notes/a/long.md", "to": "notes/a/b/short.md"})
	inseamtest.Expect(t, moved, "brokenLinks.*", inseamtest.At("a/b/short.md", "pond.md"))

	check(os.Rename(s.dir, s.dir+".off"))
	s.server.Site.Run("host", "sync", "notes")
	inseamtest.Expect(t, s.Must("read", args{"address": "notes/a/b/short.md", "raw": true, "line": 2, "lines": 1}), "text", "title: Bird book\n")
}

func TestALongTextInAnArchiveIsOneMember(t *testing.T) {
	s := newScene(t, files{"a.zip": zipped("long.txt", longText("first\n", plainLine))})
	if got := s.read("a.zip"); strings.Count(got, "\n") != 1 {
		t.Errorf("the archive lists %q", got)
	}
	inseamtest.Expect(t, s.Must("grep", args{"pattern": "heron"}), "matches.*.line", "30000 77777")
}

func TestNoLineIsThereTwiceWhileALongTextIsReadAgain(t *testing.T) {
	text := longText("first\n", plainLine)
	s := newScene(t, files{"a.txt": text})
	saved := make(chan error, 1)
	go func() {
		_, err := s.Try("edit", args{"address": "notes/a.txt", "find": "first\n", "replace": "one\ntwo\n"})
		saved <- err
	}()
	for len(saved) == 0 {
		if got := s.Must("grep", args{"pattern": "heron"}).Strings("matches.*.line"); len(got) > 2 {
			t.Fatalf("grep finds the lines %v", got)
		}
	}
	check(<-saved)
	inseamtest.Expect(t, s.Must("grep", args{"pattern": `^\d+0001,`}), "matches.*.line", "10002 20002 30002 40002 50002 60002 70002 80002 90002 100002")
	s.server.Site.Must("verify")
}
