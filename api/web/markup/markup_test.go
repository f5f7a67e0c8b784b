package markup

import (
	"html/template"
	"regexp"
	"slices"
	"strings"
	"testing"

	"inseam/indexer/outline"

	"golang.org/x/net/html"
)

var written = Dialect{
	Colour:  true,
	Link:    func(path string) string { return "/document?address=" + template.URLQueryEscaper(path) },
	Picture: func(path string) string { return "/download?address=" + template.URLQueryEscaper(path) },
}

// searched marks each "otter", and has its focus on the last.
func searched(opening, body string) Text {
	t := Text{Opening: opening, Body: body, FirstLine: 1, Focus: -1}
	for _, at := range regexp.MustCompile("otter").FindAllStringIndex(body, -1) {
		t.Marks, t.Focus = append(t.Marks, outline.Span{Start: at[0], End: at[1]}), at[0]
	}
	return t
}

var layout = regexp.MustCompile(` (dir|tabindex|class)="(auto|0|none|sideways)"`)

func has(t *testing.T, got template.HTML, wanted ...string) {
	t.Helper()
	shown := layout.ReplaceAllString(string(got), "")
	for _, want := range wanted {
		if !strings.Contains(shown, want) {
			t.Errorf("%s is missing from %s", want, shown)
		}
	}
}

func TestMarkdownKeepsItsMatchesAndLines(t *testing.T) {
	has(t, Markdown(searched("", "---\ntags: otter\n---\n# River\n\nAn **otter** &amp; a [map](maps/a%20b.md#top).\n\n"+
		"| Who | N |\n|---|--:|\n| otter | 2 |\n\n- [x] done\n\n```go\nfunc otter() {}\n```\n"), written),
		`<aside data-line="1">tags: <mark>otter</mark>`, `<h2 data-line="4"><span id="heading-river"></span>River</h2>`,
		`<strong><mark>otter</mark></strong> &amp; a <a href="/document?address=maps%2Fa+b.md#heading-top">map</a>`,
		`<tr data-line="10"><td><mark>otter</mark></td><td class="right">2</td>`, "☑ done",
		`<pre data-line="15" class="focus"><i class="keyword">func</i> <i class="name"><mark id="hit">otter</mark></i>`)
	has(t, Markdown(searched("", "[^1]: otter\n"), written), "[^1]: <mark")
	has(t, Markdown(searched("", "One.\n\nA [link](https://otter.test).\n"), written), `<p data-line="3" class="focus" id="hit">`)
}

func TestAStretchThatStartsWithinATableOrCodeIsShownAsThat(t *testing.T) {
	has(t, Markdown(searched("| A | B |\n|---|---|\n", "| 1 | otter |\n"), written), "<th>B</th>", `<td><mark id="hit">otter</mark></td>`)
	has(t, Markdown(searched("```\n", "# otter\n```\n# River\n"), written), `# <mark id="hit">otter</mark>`, "River</h2>")
	has(t, Table(searched("who;note\n", "a;\"an \"\"otter\"\";\nswims\"\r\n;\n")),
		"<th>note</th>", "<td>an &#34;<mark id=\"hit\">otter</mark>&#34;;\nswims</td>", `<tr data-line="3"><td></td><td></td></tr>`)
}

func TestExtractedTextLosesNoSign(t *testing.T) {
	has(t, Markdown(searched("", "2*3*4 is <b> &lt; _x_ \\* [a](b)\nnext\n===\n\n    indented\n"), Dialect{Extracted: true}),
		`2*3*4 is &lt;b&gt; &amp;lt; _x_ \* [a](b)<br>next<br>===</p>`, "indented</p>")
}

func TestCodeIsColouredWithAnyLineEnd(t *testing.T) {
	has(t, Lines(searched("", "/* an\r\notter */\r\nint n = 1;\r\n"), "a.c", nil),
		`<i class="comment"><mark id="hit">otter</mark> */</i></span></div><div data-line="3">`, `<i class="number">1</i>`)
}

func FuzzADocumentStaysText(f *testing.F) {
	for _, seed := range []string{
		"<script>alert(1)</script>\n\n<img src=//other.test/a onerror=x> <!-- otter -->",
		"[a](javascript:alert(1)) [b](JaVa&#83;cript:x) [c](//other.test) [d](/\\other.test) <data:text/html,x> [e](\"><b>)",
		"![otter](https://other.test/a.png) ![b](//other.test/b.png) ![c](c.png \"t\") [![d](https://other.test)](x.md)",
		"# hit {#hit}\n```\"><b>\notter\n```\n| a | `b\\|` |\n|-|-|\n| otter\n",
		"a,\"b\n\"otter\"\"\",\r\n\r\n\"", "\t>\t- otter\n>\t\tcode", "",
	} {
		f.Add(seed)
	}
	tags := strings.Fields("a aside blockquote br code div em h2 h3 h4 h5 h6 hr i img li mark ol p pre s small span strong table td th tr ul")
	allowed := map[string]*regexp.Regexp{
		"href": regexp.MustCompile(`^(https?:|mailto:|/document\?|#heading-)`), "src": regexp.MustCompile(`^/download\?`), "id": regexp.MustCompile(`^(hit$|heading-)`),
	}
	for _, name := range strings.Fields("alt class data-line dir loading rel start tabindex") {
		allowed[name] = regexp.MustCompile(`^[\w-]*$`)
	}
	f.Fuzz(func(t *testing.T, body string) {
		text := searched("", body)
		if !FitsMarkdown(text) {
			return
		}
		all := Markdown(text, written) + Markdown(text, Dialect{Extracted: true}) + Table(text) + Lines(text, "html", nil)
		for z := html.NewTokenizer(strings.NewReader(string(all))); z.Next() != html.ErrorToken; {
			token := z.Token()
			if token.Type != html.TextToken && !slices.Contains(tags, token.Data) {
				t.Errorf("%q gives %s", body, token)
			}
			for _, a := range token.Attr {
				if allowed[a.Key] == nil || !allowed[a.Key].MatchString(a.Val) {
					t.Errorf("%q gives %s", body, token)
				}
			}
		}
	})
}
