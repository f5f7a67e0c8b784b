package searchtest

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/query"
	"inseam/storage/model"
)

func fields(pairs ...string) (f model.Fields) {
	for pair := range slices.Chunk(pairs, 2) {
		f = f.With(pair[0], pair[1])
	}
	return f
}

func fieldsFilter(t *testing.T, w *World) {
	long := strings.Repeat("a very long value ", 30)
	w.Put(
		File{Path: "1.eml", Text: "lease one", Fields: fields("type", "mail", "from", "Lee, Zoë <zoe@flats.example>", "to", "Bob Ray <bob@x.example>", "to", "Cy Lee <cy@x.example>", "has", "attachment")},
		File{Path: "2.eml", Text: "lease two", Fields: fields("type", "mail", "from", "mary.zoe@flats.example", "to", "Bob Lee <b@y.example>")},
		File{Path: "3.eml", Text: "lease three", Fields: fields("type", "mail", "from", "山田太郎 <yamada@x.example>")},
		File{Path: "a.md", Mime: "text/markdown", Text: "lease", Fields: fields("type", "note", "tag", "Client/Acme", "status", "Done", "motto", long)},
		File{Path: "b.md", Mime: "text/markdown", Text: "the tag client, std::vector", Fields: fields("type", "note", "type", "Meeting", "status", "not done")},
		File{Path: "issues/1.md", Mime: "text/markdown", Text: "a fault", Fields: fields("type", "issue", "author", "Ada L", "tag", "open")},
		File{Path: "Scan.PDF", Mime: "application/pdf", NameOnly: true},
	)
	for q, want := range map[string]string{
		"from:zoe": "1.eml 2.eml", `FROM:"zoë lee"`: "1.eml", "from:zoe@flats.example": "1.eml", "from:flats.example": "1.eml 2.eml", "from:zo": "",
		"from:example.flats": "", "from:山田": "3.eml", "from:...": "", `to:"bob lee"`: "2.eml", `type:mail -to:"bob lee"`: "1.eml 3.eml",
		"type:mail -from:zoe": "3.eml", "has:attachment": "1.eml", "two from:zoe -has:attachment": "2.eml",
		"tag:client": "a.md", "tag:#CLIENT/acme": "a.md", "tags:acme": "", "status:done": "a.md", `status:“not done”`: "b.md", "lease -status:done": "1.eml 2.eml 3.eml",
		`motto:"` + long + `"`: "a.md", "type:note": "a.md b.md", "type:meeting": "b.md", "type:md -type:note": "issues/1.md", "type:pdf": "Scan.PDF",
		"from:yamada OR from:mary": "2.eml 3.eml", "lease (tag:client OR has:attachment) AND -type:md": "1.eml", `type:mail has:attachment OR -to:"bob lee"`: "1.eml 3.eml",
		"(tag:client)": "a.md", "type:.pdf": "Scan.PDF",
		"type:issue tag:open author:ada": "issues/1.md", "std::vector": "b.md", "nofield:fault": "issues/1.md", `"tag:client"`: "b.md",
	} {
		wantSet(t, q, w.Find(q), strings.Fields(want)...)
	}
	got := w.Search(query.SearchRequest{Q: `lease Tag:client -From:"Ann Lee" nofield:x`}).Filters
	if fmt.Sprint(got) != `[tag:client -from:"Ann Lee"]` {
		t.Errorf("the filters are %v", got)
	}
	if unmet := w.Search(query.SearchRequest{Q: "from:zoe type:email"}).Unmet; unmet.String() != "type:email" {
		t.Errorf("the filter that nothing passes is %q", unmet)
	}
}

func timeSortsEveryPageAlike(t *testing.T, w *World) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Date(1969, 12, 31, 23, 59, 58, 0, time.UTC)
	var files []File
	for n, place := range random.Perm(90) {
		files = append(files, File{
			Path: fmt.Sprintf("%02d.txt", place), Text: fmt.Sprint("budget ", []string{"plan", "", ""}[place%3], " number", n),
			Modified: start.Add(time.Duration(place) * 50 * time.Millisecond), Fields: fields("parity", fmt.Sprint(place%2)),
		})
	}
	for some := range slices.Chunk(files, 25) {
		w.Put(some...)
	}
	w.Delete("", "84.txt")
	w.Wait()
	for q, step := range map[string]int{"": 1, "budget": 1, "parity:0": 2, "plan budget": 3, "plan budget -parity:1": 6, "plan unheardofword": 3} {
		var want []string
		for place := 0; place < 90; place += step {
			if place != 84 {
				want = append(want, fmt.Sprintf("%02d.txt", place))
			}
		}
		for _, order := range []query.Sort{query.Oldest, query.Newest} {
			var got []string
			for offset := 0; offset <= len(want); offset += 40 {
				got = append(got, Paths(w.Search(query.SearchRequest{Q: q, Sort: order, Offset: offset, TopK: 40}))...)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q by %s gives %v", q, order, got)
			}
			slices.Reverse(want)
		}
	}
	between := w.Search(query.SearchRequest{ModifiedAfter: start.Add(100 * time.Millisecond), ModifiedBefore: start.Add(200 * time.Millisecond)})
	if got := Paths(between); !slices.Equal(got, []string{"03.txt", "02.txt"}) || !strings.HasPrefix(between.Hits[0].Snippet, "budget plan") {
		t.Errorf("between two times: %+v", between.Hits)
	}
	w.Put(File{Path: "alone.txt", Text: "walrus"})
	if got := w.Search(query.SearchRequest{Q: "walrus plan", Sort: query.Oldest, TopK: 2}); len(got.Hits) != 2 {
		t.Errorf("where none has both words, either should do: %v", Paths(got))
	}
}

func aDefinitionComesFirst(t *testing.T, w *World) {
	uses := strings.Repeat("\tflush_cache(a); drain(a);\n", 20)
	w.Put(
		File{Path: "lib/store.c", Mime: "text/x-c", Text: "#define MAX_PAGES 4\nvoid first(void)\n{\n\tflush_cache(0);\n}\n\n" + strings.Repeat("int padding;\n", 40) +
			"\nint flush_cache(int all)\n{\n\treturn pelican;\n}\n\nvoid drain(int a)\n{\n}\n"},
		File{Path: "main.c", Mime: "text/x-c", Text: "int flush_cache(int all);\nvoid run(void)\n{\n" + uses + "}\n"},
		File{Path: "tests/cache_test.c", Mime: "text/x-c", Text: "int flush_cache(int all)\n{\n" + uses + "}\n"},
	)
	for _, q := range []string{"flush_cache", "defines:flush_cache", "defines:FLUSH_CACHE()"} {
		if hit := w.Search(query.SearchRequest{Q: q}).Hits[0]; hit.Record.Path != "lib/store.c" || hit.Section != "flush_cache" || !strings.HasPrefix(hit.Snippet, "int flush_cache") {
			t.Errorf("%s gives %s in %q: %s", q, hit.Record.Path, hit.Section, hit.Snippet)
		}
	}
	if hit := w.Search(query.SearchRequest{Q: "pelican"}).Hits[0]; hit.Section != "flush_cache" {
		t.Errorf("the hit is in %q", hit.Section)
	}
	wantSet(t, "a constant", w.Find("defines:max_pages"), "lib/store.c")
	wantSet(t, "either", w.Find("defines:run OR defines:drain"), "lib/store.c", "main.c")
	wantSet(t, "a plain name", w.Find("defines:drain"), "lib/store.c")
	wantSet(t, "its users", w.Find("flush_cache -defines:flush_cache"), "main.c")
}

func otherHostsFieldsLeaveNoTrace(t *testing.T, w *World) {
	note := func(host, path string, pairs ...string) File {
		return File{Host: host, Path: path, Mime: "text/markdown", Text: "salary high " + path, Fields: fields(append([]string{"type", "note"}, pairs...)...)}
	}
	mail := func(host, message, thread string) File {
		return File{Host: host, Path: message + ".eml", Text: message, Fields: fields("type", "mail", "message", message, "thread", thread)}
	}
	w.Put(note("a", "Plan.md"), note("a", "one.md", "linksto", "[[Plan]]", "linksto", "[[Merger]]"), mail("a", "m1", "m1"), mail("a", "m3", "m2"))
	answers := func() (all []any) {
		for _, q := range []string{"salary:high", "-salary:low", "linksto:Plan", "linksto:Merger", "linksto:Takeover", "linksto:b/Plan.md", "thread:m1", "defines:x", "author:ann"} {
			result := w.SearchAs(w.Access("a"), query.SearchRequest{Q: q})
			all = append(all, q, Paths(result), result.Filters, result.Unmatched)
		}
		return all
	}
	before := answers()
	w.Put(note("b", "Plan.md", "salary", "high", "author", "Ann"), note("b", "Merger.md", "alias", "Takeover"), mail("b", "m2", "m1"), File{Host: "b", Path: "x.go", Mime: "text/x-go", Text: "func x() {}"})
	if after := answers(); !reflect.DeepEqual(before, after) {
		t.Errorf("before: %v\nafter: %v", before, after)
	}
	for _, thread := range []string{"m1", "m2"} {
		wantSet(t, "a thread whose mails name only their parent", w.Find("thread:"+thread), "m1.eml", "m2.eml", "m3.eml")
	}
}
