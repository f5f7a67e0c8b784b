package searchtest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"inseam/query"
	"inseam/query/grep"
	"inseam/storage/blob"
)

const markdown = "text/markdown"

// prose returns some sentences that differ by their topic, and match no test's query.
func prose(topic any, sentences int) string {
	var text strings.Builder
	for n := range sentences {
		fmt.Fprintf(&text, "Item %v of the house was looked over on day %d, and nothing was amiss. ", topic, n)
	}
	return text.String() + "\n\n"
}

// pdf returns a file with a page for each text.
func pdf(path string, pages ...string) File {
	f := File{Path: path, Mime: "application/pdf"}
	for n, page := range pages {
		f.Sections = append(f.Sections, blob.Section{Offset: len(f.Text), Page: n + 1})
		f.Text += page
	}
	return f
}

// first returns the best hit, which must be the document at path.
func first(t *testing.T, w *World, q, path string) query.Hit {
	t.Helper()
	result := w.Search(query.SearchRequest{Q: q})
	if got := Paths(result); len(got) == 0 || got[0] != path {
		t.Fatalf("%q found %q, want %q first", q, got, path)
	}
	return result.Hits[0]
}

func aLongDocumentWinsByItsPassage(t *testing.T, w *World) {
	pages := make([]string, 60)
	for n := range pages {
		pages[n] = prose(n, 30)
	}
	pages[41] += "The boiler warranty expires in May.\n"
	files := []File{pdf("house.pdf", pages...), {Path: "receipt.txt", Text: "Boiler"}}
	for n := range 300 {
		files = append(files, File{Path: fmt.Sprint("note", n), Text: prose(n, 1)})
	}
	w.Put(files...)
	first(t, w, "boiler warranty", "house.pdf")
	for n := range 20 {
		w.Commit(File{Path: fmt.Sprint("call", n), Text: fmt.Sprintf("The plumber came on day %d, and looked over the boiler and the taps of the house.", n)})
	}
	w.Wait()
	if hit := first(t, w, "boiler warranty", "house.pdf"); hit.Page != 42 || !strings.Contains(hit.Snippet, "boiler warranty expires") {
		t.Errorf("page %d: %q", hit.Page, hit.Snippet)
	}
}

func aRowComesWithItsHeader(t *testing.T, w *World) {
	const header, row = "| Supplier | Net | VAT |", "| Zephyr Catering | 410 | 82 |"
	var sheet strings.Builder
	sheet.WriteString("## Invoices\n\n" + header + "\n|---|---|---|\n")
	for n := range 5000 {
		if n == 3777 {
			sheet.WriteString(row + "\n")
		}
		fmt.Fprintf(&sheet, "| Firm %d | %d | %d |\n", n, 5*n, n)
	}
	files := []File{{Path: "books.xlsx", Mime: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", Text: sheet.String()}}
	for n := range 30 {
		files = append(files, File{Path: fmt.Sprint("page", n), Text: "We cater for all. Catering is catered by caterers. " + prose(n, 2)})
	}
	w.Put(files...)
	hit := first(t, w, "Zephyr Catering VAT", "books.xlsx")
	if !strings.HasPrefix(hit.Snippet, row) || hit.Header != header || hit.Section != "Invoices" {
		t.Errorf("in %q under %q: %q", hit.Section, hit.Header, hit.Snippet)
	}
}

func aCompoundCountsOnce(t *testing.T, w *World) {
	body := "write_buffer " + strings.Repeat("buffer ", 50)
	w.Put(File{Path: "write/one", Text: body + "x"}, File{Path: "other/two", Text: body + "y"},
		File{Path: "other/often", Text: strings.Repeat("write_buffer ", 10) + strings.Repeat("buffer ", 32)})
	hits := w.Search(query.SearchRequest{Q: "write_buffer"}).Hits
	if len(hits) != 3 || hits[0].Record.Path != "other/often" || hits[1].Score > 1.2*hits[2].Score {
		for _, hit := range hits {
			t.Errorf("%s scores %.3f", hit.Record.Path, hit.Score)
		}
	}
}

func headingsCountAndAreNamed(t *testing.T, w *World) {
	text := "# Guide\n\n"
	for _, animal := range []string{"Cats", "Parrots", "Dogs"} {
		text += "## " + animal + "\n\n" + prose(animal[:1], 60) + "### Care\n\n" + prose(animal[:2], 10) + "Feed them twice a day.\n\n"
	}
	w.Put(File{Path: "guide.md", Title: "Guide", Mime: markdown, Text: text})
	if hit := first(t, w, "feed parrots", "guide.md"); hit.Section != "Parrots > Care" || !strings.Contains(hit.Snippet, "Feed them") {
		t.Errorf("in %q: %q", hit.Section, hit.Snippet)
	}
	w.Put(File{Path: "settings.md", Mime: markdown, Text: "workers\n\nThe default is three.\n\nnaptime (integer)\n\nIt is a delay. The default is one minute.\n"})
	if hit := first(t, w, "naptime", "settings.md"); !strings.HasPrefix(hit.Snippet, "naptime") {
		t.Errorf("a term comes after another's definition: %q", hit.Snippet)
	}
	const header = "560 solve\n"
	manual := pdf("manual.pdf", "socket Open a Socket\n"+prose(1, 2), header+"solve Solve a System\n"+prose(2, 2))
	manual.Bookmarks = []blob.Bookmark{{Level: 1, Name: "socket"}, {Level: 1, Name: "solve", Offset: manual.Sections[1].Offset + len(header)}}
	w.Put(manual)
	if hit := first(t, w, "system solve", "manual.pdf"); hit.Section != "solve" {
		t.Errorf("below a running header, in %q: %q", hit.Section, hit.Snippet)
	}
}

func codeComesBeforeItsTests(t *testing.T, w *World) {
	const comment = "// The pool gives up on a bad connection\n// after so many retries of the connection.\n"
	w.Put(
		File{Path: "pool.go", Mime: "text/x-go", Text: "var bad = 1\n\n" + comment + "const badConnectionRetries = 2\n" + strings.Repeat("var other = \"a value of no concern\"\n", 12)},
		File{Path: "pool_test.go", Mime: "text/x-go", Text: "func TestPool() {\n" + strings.Repeat("\tcheck(\"bad connection retries\")\n", 3) + "}\n"},
	)
	if hit := first(t, w, "how many bad connection retries are there", "pool.go"); !strings.HasPrefix(hit.Snippet, comment+"const") {
		t.Errorf("the comment is cut from %q", hit.Snippet)
	}
	first(t, w, "test of bad connection retries", "pool_test.go")
}

func boilerplateLosesToTheText(t *testing.T, w *World) {
	pages := []string{"Contents\n" + strings.Repeat("Valve pressure . . . . . 7\nOther matters . . . . . 9\n", 12)}
	for n := range 8 {
		pages = append(pages, fmt.Sprintf("Pump handbook\n%s%s%d\n", prose(n, 6), prose(-n, 6), n+2))
	}
	pages[6] = strings.Replace(pages[6], "\n\n", "\nKeep the pressure at the valve low.\n", 1)
	pages[4] = strings.Replace(pages[4], "\n\n", "\nThe pump has a seal.\n", 1)
	const said = "The offsite is in Lisbon this year."
	w.Put(pdf("pump.pdf", pages...),
		File{Path: "reply.eml", Mime: "message/rfc822", Text: "Fine.\n\n> " + said + "\n> " + said + "\n"},
		File{Path: "said.eml", Mime: "message/rfc822", Text: prose(1, 3) + said + "\n"})
	if hit := first(t, w, "valve pressure", "pump.pdf"); hit.Page != 7 {
		t.Errorf("the table of contents won: page %d, %q", hit.Page, hit.Snippet)
	}
	hit := first(t, w, "pump", "pump.pdf")
	for _, p := range append(hit.More, hit.Passage) {
		if p.Page != 2 && p.Page != 5 {
			t.Errorf("a running header is shown: page %d, %q", p.Page, p.Snippet)
		}
	}
	first(t, w, "offsite lisbon", "said.eml")
}

func snippetsShareABudget(t *testing.T, w *World) {
	texts := map[string]string{}
	for n := range 12 {
		path := fmt.Sprint(n, ".md")
		for part := range 6 {
			texts[path] += fmt.Sprintf("## Part %d\n\n%sThe heron ate %d fish by the weir in year %d. %s", part, prose(n, 9), part, n, prose(part, 9))
		}
		w.Commit(File{Path: path, Mime: markdown, Text: texts[path]})
	}
	w.Wait()
	for budget, request := range map[int]query.SearchRequest{4000: {}, 1200: {TopK: 3}, 300: {MaxChars: 300}, 20000: {MaxChars: 20000}} {
		request.Q = "heron weir"
		spent := 0
		for _, hit := range w.Search(request).Hits {
			for _, p := range append(hit.More, hit.Passage) {
				text := texts[hit.Record.Path]
				spent += utf8.RuneCountInString(p.Snippet)
				if p.Snippet == "" || !strings.HasPrefix(text[p.Offset:], p.Snippet) || p.Line != 1+strings.Count(text[:p.Offset], "\n") {
					t.Errorf("%+v is not at that place in %s", p, hit.Record.Path)
				}
			}
		}
		if spent > budget || spent < budget/2 {
			t.Errorf("%+v spent %d characters of %d", request, spent, budget)
		}
	}
}

func pathsAreLikeIncludes(t *testing.T, w *World) {
	const top, deep, draft, other = "Plan.PDF", "Notes/2025/plan.pdf", "Notes/drafts/idea.md", "src/notes/x.go"
	const member, nested = "old/All.zip!/a/b.txt", "old/All.zip!/in.tar!/c.txt"
	w.Put(texts(top, "otter 1", deep, "otter 2", draft, "otter 3", other, "otter 4", member, "otter 5", nested, "otter 6")...)
	for paths, want := range map[[2]string][]string{
		{"*.pdf"}: {top, deep}, {"drafts"}: {draft}, {"notes"}: {deep, draft, other}, {"/notes"}: {deep, draft},
		{"NOTES/2025"}: {deep}, {"2025/*"}: nil, {"**/2025/*"}: {deep}, {"*.{md,go}"}: {draft, other}, {"plan.pdf/"}: nil,
		{"", "*.pdf"}: {draft, other, member, nested}, {"notes", "drafts"}: {deep, other},
		{"all.zip"}: {member, nested}, {"old/all.zip/"}: {member, nested}, {"old/All.zip!/a"}: {member}, {"old", "*.tar"}: {member},
	} {
		wantSet(t, fmt.Sprint("search in ", paths), Paths(w.Search(query.SearchRequest{Q: "otter", Path: paths[0], NotPath: paths[1]})), want...)
		var got []string
		for _, m := range w.Grep(w.Access(), query.GrepRequest{Pattern: "otter", Path: paths[0], NotPath: paths[1]}) {
			got = append(got, m.Record.Path)
		}
		wantSet(t, fmt.Sprint("grep in ", paths), got, want...)
	}
}

func grepTellsWhereAndWhatItMissed(t *testing.T, w *World) {
	w.Put(pdf("paper.pdf", "one\ntwo\n", "three\nred fox\nfive\nsix\n"),
		File{Path: "page.html", Text: "a red fox\nred fox again\n", Source: "<p>a red <b>fox</b></p>\n<p>red fox again</p>"},
		File{Path: "locked.pdf", Text: "%PDF", NameOnly: true, Expected: true}, File{Path: "picture.png", Text: "\x89", NameOnly: true})
	got := w.Grep(w.Access(), query.GrepRequest{Pattern: "red fox", Context: 2, Path: "*.pdf"})
	want := grep.Match{Line: 4, Page: 2, Text: "red fox", Before: []string{"two", "three"}, After: []string{"five", "six"}}
	if len(got) != 1 {
		t.Fatalf("got %+v", got)
	}
	got[0].Record = nil
	if !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v", got[0])
	}
	var lines []string
	for _, m := range w.Grep(w.Access(), query.GrepRequest{Pattern: "red fox", Path: "*.html"}) {
		lines = append(lines, fmt.Sprint(m.InSource, " ", m.Text))
	}
	wantSet(t, "source and visible text", lines, "true <p>red fox again</p>", "false a red fox")

	page, err := w.Searcher.Grep(t.Context(), w.Access(), query.GrepRequest{Pattern: "red fox", FilesOnly: true})
	w.Must(err)
	lines = nil
	for _, f := range page.Files {
		lines = append(lines, fmt.Sprint(f.Record.Path, " ", f.Count))
	}
	wantSet(t, "files", lines, "paper.pdf 1", "page.html 2")
	if len(page.Matches) > 0 || len(page.Unread) != 1 || page.Unread[0].Path != "locked.pdf" {
		t.Errorf("matches %v, unread %v", page.Matches, page.Unread)
	}
}
