package agents

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"inseam/cmd/inseam/inseamtest"
)

func TestFindingThroughTheTools(t *testing.T) {
	t.Parallel()
	oneLine := strings.Repeat("filler wörds ", 40000) + "narwhal " + strings.Repeat("more ", 100000)
	crlf := strings.Repeat("nothing on this line\r\n", 3999) + "here the axolotl swims\r\nand on\r\n"
	content := files{
		"decision.txt": "Decision ADR-0071 stands", "flush.py": "def flush_write_buffer()", "camel.go": "parseHTTPHeader",
		"mail.txt": "mail ada@example.org", "see.txt": "see web/lib/l10n.ts", "src/app/i18n.ts": "export {}",
		"1.txt": "written in C", "2.txt": "written in C#", "3.txt": "written in C++", "remove.txt": "run rm -rf build",
		"nfc.txt": "Z\u00fcrich", "nfd.txt": "Zu\u0308rich", "windows.txt": "Z\xfcrich", "tokyo.txt": "東京都の天気予報",
		"hamlet.txt": "to be or not to be", "money.txt": "quarterly budget", "cluster.txt": "kubernetes", "tax-return-2025.png": picture,
		"crlf.txt": crlf, "cr.txt": strings.NewReplacer("\n", "", "axolotl", "pangolin").Replace(crlf), "line.txt": oneLine,
		"page.html": "<!DOCTYPE html>\n<html>\n<body>\n<p>A quokka</p>\n</body></html>\n",
	}
	for i := range 500 {
		content[fmt.Sprintf("apart/%d.txt", i)] = fmt.Sprint("0071 or ADR: org, ada, example; otter otter ", i)
	}
	server, agent, _ := served(t, content)
	server.Site.Must("host", "add", "folder", "b", inseamtest.Folder(t, "b", files{"weak.txt": "an otter" + strings.Repeat(" padding", 50)}))
	server.Site.Must("host", "sync", "b")
	search := func(q string) inseamtest.Result { return agent.Must("search", args{"q": q}) }

	t.Run("a hit far into a line has an offset to read at", func(t *testing.T) {
		at := json.Number(search("narwhal").Get("hits.0.meta.offset"))
		if text := agent.Must("read", args{"address": "notes/line.txt", "offset": at, "maxBytes": 1000}).Get("text"); !strings.Contains(text, "narwhal") {
			t.Errorf("at %v is %q", at, text)
		}
		inseamtest.Expect(t, search("axolotl"), "hits.*.meta.offset", "")
	})
	t.Run("the right document is first", func(t *testing.T) {
		for q, first := range map[string]string{
			"ADR-0071": "decision.txt", "flush_write_buffer": "flush.py", "write buffer": "flush.py", "header": "camel.go",
			"parsehttpheader": "camel.go", "ada@example.org": "mail.txt", "web/lib/l10n.ts": "see.txt", "l10n.ts": "see.txt",
			"src/app/i18n.ts": "src/app/i18n.ts", "i18n.ts": "src/app/i18n.ts", "C++": "3.txt", "天気": "tokyo.txt",
			"rm -rf": "remove.txt", `"rm -rf`: "remove.txt", "(rm": "remove.txt", "rm:": "remove.txt",
			"to be or not to be": "hamlet.txt", `"to be or not to be"`: "hamlet.txt", "tax return": "tax-return-2025.png",
		} {
			expect(t, search(q), "hits.0.address", at(first), "unmatched", "", "note", "")
		}
		for _, q := range []string{"zurich", "ZÜRICH"} {
			if r := search(q); len(r.Strings("hits.*.address")) != 3 {
				t.Errorf("%s is not found in each encoding: %s", q, r.Text)
			}
		}
		expect(t, agent.Must("search", args{"q": "otter", "hosts": texts{"b"}, "topK": 5}), "hits.*.address", "inseam://home/b/weak.txt")
	})
	t.Run("a miss is explained", func(t *testing.T) {
		expect(t, search("quarterly budget zzyzx"), "hits.*.address", at("money.txt"), "unmatched.*.word", "zzyzx")
		expect(t, search("kuberentes"), "hits.*.address", at("cluster.txt"), "unmatched.*.didYouMean", "kubernetes")
		for want, r := range map[string]inseamtest.Result{
			"without the quotes": search(`"budget quarterly"`),
			"such a path":        agent.Must("search", args{"q": `"export"`, "path": "app/*.ts"}),
			"any depth":          agent.Must("grep", args{"pattern": "export", "path": "notes/**"}),
		} {
			if !strings.Contains(r.Get("note"), want) {
				t.Errorf("want a note with %q: %s", want, r.Text)
			}
		}
		expect(t, agent.Must("grep", args{"pattern": "budget", "path": "**/*.ts"}), "matches", "[]", "note", "")
		expect(t, agent.Must("search", args{"q": `"quarterly budget"`, "offset": 1}), "hits", "[]", "note", "")
	})
	t.Run("a line leads to its text", func(t *testing.T) {
		for _, c := range []struct{ word, path, end string }{{"axolotl", "crlf.txt", "\r\n"}, {"pangolin", "cr.txt", "\r"}} {
			line := "here the " + c.word + " swims"
			expect(t, search(c.word), "hits.0.meta.line", "4000", "hits.0.snippet", line+c.end+"and on")
			expect(t, agent.Must("grep", args{"pattern": c.word + " swims$"}), "matches.*.line", "4000", "matches.0.text", line, "matches.0.raw", "")
			expect(t, agent.Must("read", args{"address": at(c.path), "line": 4000, "lines": 1}), "text", line+c.end)
			if got := server.Site.Must("read", at(c.path), "--line", "4000", "--lines", "1"); strings.TrimSpace(got) != line {
				t.Errorf("the command gave %q from %s", got, c.path)
			}
		}
		expect(t, agent.Must("grep", args{"pattern": "quokka"}), "matches.*.line", "4", "matches.0.raw", "true")
		expect(t, agent.Must("read", args{"address": at("page.html"), "line": 4, "lines": 1, "raw": true}), "text", "<p>A quokka</p>\n")
	})
	t.Run("one long line has a snippet and pages", func(t *testing.T) {
		snippet := search("narwhal").Get("hits.0.snippet")
		if n := utf8.RuneCountInString(snippet); n < 200 || n > 600 || !strings.Contains(snippet, "narwhal") {
			t.Errorf("the snippet is %q", snippet)
		}
		var text strings.Builder
		for in := (args{"address": at("line.txt"), "line": 1}); ; in = (args{"address": at("line.txt"), "offset": text.Len()}) {
			r := agent.Must("read", in)
			text.WriteString(r.Get("text"))
			if r.Get("truncated") == "false" {
				break
			}
			expect(t, r, "next", fmt.Sprint(text.Len()))
		}
		if text.String() != oneLine {
			t.Errorf("the pages have %d bytes, and differ from the line of %d", text.Len(), len(oneLine))
		}
	})
}
