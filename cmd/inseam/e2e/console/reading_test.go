//go:build integration

package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"inseam/indexer/extract/extracttest"
)

func TestReadingDocuments(t *testing.T) {
	var requests atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer other.Close()
	walks := strings.Repeat("We walked along the bank, and saw nothing but reeds.\n\n", 400)
	s := newTour(t, map[string]string{
		"river.md": "---\ntags: [birds]\n---\n# The river\n\nA **heron** stood by the [weir](weir.go). ![A map](" + other.URL + "/map.png)\n\n" +
			"<img src=" + other.URL + " onerror=\"document.title='ran'\">\n\n## Counts\n\n| Bird | Seen |\n|---|--:|\n| Heron | 2 |\n| Coot | 14 |\n\n" +
			"- [x] Boots\n- [ ] Flask\n\n> Go early.\n\n```python\ndef count(birds):  # all of them\n    return len(birds) + 1\n```\n\n" +
			"## Spring\n\n" + walks + "## Autumn\n\nThe last heron left.\n",
		"weir.go":    "package weir\n\n" + strings.Repeat("// Level is in metres.\nfunc Level() (float64, string) { return 1.5, \"rising\" }\n\n", 100),
		"counts.csv": "Bird,Place,Seen\nHeron,\"Weir, north side\",2\nCoot,Pond,14\n",
		"guide.pdf":  string(extracttest.PDF("Field guide", "BT /F 18 Tf 30 150 Td (Ducks and geese) Tj ET", "BT /F 18 Tf 30 150 Td (The grey heron hunts alone) Tj ET")),
	})
	s.visit("/search?q=heron")
	s.Sees("Page 2", "Autumn", "Bird,Place,Seen")
	s.look("search-passages")
	s.Press(`.hits [href^="/page"]`)
	s.Until(`document.querySelector("img.page").naturalWidth > 1000`)
	s.look("pdf-page")
	s.Press(`.heading [href^="/document"]`)
	s.look("document-pdf")
	s.visit("/document?address=notes/counts.csv&q=heron")
	s.look("document-table")
	s.visit("/document?address=notes/weir.go")
	s.Until(`document.querySelector("#text i.keyword")`)
	s.look("document-code")

	s.visit("/document?address=notes/river.md&q=heron")
	s.look("document-markdown")
	s.Click(`.outline [data-line="27"]`)
	s.Until(`document.querySelector("[data-in-view]").textContent == "Spring" && document.querySelector(".bar.top").getBoundingClientRect().top == 0`)
	s.Keys("nn")
	s.Awaits("Match 2 of 2 here")
	s.Press(`[data-step="1"]`)
	s.Until(`document.querySelector("mark.current")?.parentElement.textContent == "The last heron left."`)
	if requests.Load() > 0 || s.Holds(`document.title == "ran"`) {
		t.Error("a document ran a script, or loaded something from another site")
	}

	if err := os.Rename(s.notes, s.notes+"-unplugged"); err != nil {
		t.Fatal(err)
	}
	s.server.Site.Run("host", "sync", "notes")
	for name, page := range map[string]string{"search": "/search?q=heron", "browse": "/browse?address=notes/", "document": "/document?address=notes/guide.pdf"} {
		s.visit(page)
		s.Sees("notes is offline. This is its copy from")
		s.look(name + "-offline")
	}
}

func TestNarrowingASearchByClicks(t *testing.T) {
	mail := func(from, id, day, text string) string {
		return "From: " + from + "\nSubject: The pond\nMessage-ID: <" + id + "@pond.test>\nReferences: <a@pond.test>\nDate: " + day + " Mar 2020 10:00:00 +0000\n\n" + text
	}
	s := newTour(t, map[string]string{
		"1.eml": mail("Ann Lee <ann@pond.test>", "a", "1", "A heron came."), "2.eml": mail("Bo <bo@pond.test>", "b", "2", "> A heron came.\n\nWhich one?"),
		"heron.md": "---\ntags: [birds]\n---\n# Herons\n\nA heron stands still.", "pond.md": "See [[heron]].",
	})
	shows := func(files string) {
		t.Helper()
		s.Until(fmt.Sprintf(`[...document.querySelectorAll(".hits .where")].map(e => e.textContent.slice(6)).join(" ") == %q`, files))
	}
	s.Click("[name=type][value=mail]")
	shows("2.eml 1.eml")
	s.Click("[name=sort][value=oldest]")
	shows("1.eml 2.eml")
	s.look("search-mail")
	s.Press(".hits li:last-child a.tag")
	shows("2.eml")
	s.Press(".hits h2 a")
	s.Sees("The thread", "Ann Lee")
	s.look("document-mail")
	s.visit("/document?address=notes/heron.md")
	s.Sees("Notes that link here", "#birds")
	s.look("document-note")
}
