package searchtest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"inseam/query"
	"inseam/storage/blob"
	"inseam/storage/model"
)

func texts(pairs ...string) (files []File) {
	for pair := range slices.Chunk(pairs, 2) {
		files = append(files, File{Path: pair[0], Text: pair[1]})
	}
	return files
}

func findsWhatPeopleType(t *testing.T, w *World) {
	files := texts(
		"decision", "Decision ADR-0071 stands", "flush", "def flush_write_buffer()", "camel", "parseHTTPHeader",
		"mail", "mail ada@example.org", "see", "see web/lib/l10n.ts", "src/app/i18n.ts", "export {}",
		"plus", "written in C++", "sharp", "written in C#", "plain", "written in C", "remove", "run rm -rf build",
		"nfc", "Z\u00fcrich", "nfd", "Zu\u0308rich west", "tokyo", "東京都の天気予報", "seoul", "서울에서 날씨가 좋다",
		"hamlet", "to be or not to be", "german", "Die Häuser an der Straße wurden verkauft",
		"french", "Les chevaux sont dans la prairie", "russian", "Новые книги лежат на столе", "english", "The ponies were running",
		"wide", "ＦＵＬＬ ﬁnance", "year", "report2025",
	)
	for i := range 30 {
		files = append(files, File{Path: fmt.Sprint("apart", i), Text: fmt.Sprintf("0071 or ADR, ADR and 0071: org, ada, example; not be to %d", i)})
	}
	w.Put(append(files, File{Path: "tax-return-2025.png", Text: "\x89PNG", NameOnly: true})...)
	for q, first := range map[string]string{
		"ADR-0071": "decision", "flush_write_buffer": "flush", "write buffer": "flush", "header": "camel",
		"parsehttpheader": "camel", "ada@example.org": "mail", "web/lib/l10n.ts": "see", "l10n.ts": "see",
		"src/app/i18n.ts": "src/app/i18n.ts", "i18n.ts": "src/app/i18n.ts", "C++": "plus", "c#": "sharp",
		"rm -rf": "remove", `"rm -rf`: "remove", "(rm": "remove", "rm:": "remove", "天気": "tokyo", "京": "tokyo", "날씨": "seoul",
		"to be or not to be": "hamlet", `"to be or not to be"`: "hamlet", "tax return": "tax-return-2025.png",
		"haus": "german", "strasse": "german", "cheval": "french", "книга": "russian", "pony": "english",
		"full finance": "wide", "report": "year", "verk*": "german", "runni*": "english",
	} {
		result := w.Search(query.SearchRequest{Q: q})
		if got := Paths(result); len(got) == 0 || got[0] != first || result.Unmatched != nil {
			t.Errorf("%q found %q with %v unmatched, want %q first", q, got, result.Unmatched, first)
		} else if hit := result.Hits[0]; len(hit.Marks) == 0 && !strings.Contains(first, ".") {
			t.Errorf("%q marks nothing in %q", q, hit.Snippet)
		}
	}
	w.Put(File{Path: "italian", Text: "Le note della lezione sono sul tavolo"})
	wantSet(t, "a stem keeps to its language", w.Find("note"), "italian")
	wantSet(t, "zurich", w.Find("zurich"), "nfc", "nfd")
	wantSet(t, "ZÜRICH", w.Find("ZÜRICH"), "nfc", "nfd")
	for _, q := range []string{"*", `"`, `""`, "()", "\xff", "🦊"} {
		wantSet(t, q, w.Find(q))
	}
}

func explainsMisses(t *testing.T, w *World) {
	w.Put(texts("budget", "quarterly budget", "cluster", "kubernetes on node7 with flush_write_buffer")...)
	for _, c := range []struct {
		q         string
		unmatched query.Unmatched
		found     []string
	}{
		{"quarterly budget zzyzx", query.Unmatched{Word: "zzyzx"}, []string{"budget"}},
		{"kuberentes", query.Unmatched{Word: "kuberentes", DidYouMean: "kubernetes"}, []string{"cluster"}},
		{"flush_write_bufer", query.Unmatched{Word: "flush_write_bufer", DidYouMean: "flush_write_buffer"}, []string{"cluster"}},
		{`"kuberentes"`, query.Unmatched{Word: "kuberentes"}, nil},
		{"kub3rnetes", query.Unmatched{Word: "kub3rnetes"}, nil},
		{"budgi*", query.Unmatched{Word: "budgi*"}, nil},
		{"天気", query.Unmatched{Word: "天気"}, nil},
	} {
		result := w.Search(query.SearchRequest{Q: c.q})
		wantSet(t, c.q, Paths(result), c.found...)
		if !slices.Equal(result.Unmatched, []query.Unmatched{c.unmatched}) {
			t.Errorf("%q: unmatched is %v, want %v", c.q, result.Unmatched, c.unmatched)
		}
	}
}

func snippetsCarryTheirPlace(t *testing.T, w *World) {
	filler := strings.Repeat("nothing of note on this line\r\n", 3999)
	crlf := filler + "here the Axolotls swim\r\n" + filler
	w.Put(
		File{Path: "crlf", Text: crlf, Sections: []blob.Section{{Page: 1}, {Offset: len(filler), Page: 2}, {Offset: len(filler) + 99, Page: 3}}},
		File{Path: "line", Text: strings.Repeat("filler wörds ", 40000) + "narwhal " + strings.Repeat("more ", 100000)},
		File{Path: "spread", Text: "red\n" + filler + "green alone\n" + filler + "red and green together\n"},
	)
	hit := w.Search(query.SearchRequest{Q: "axolotl"}).Hits[0]
	if hit.Line != 4000 || hit.Page != 2 || !strings.HasPrefix(crlf[len(filler):], hit.Snippet) ||
		!slices.Equal(hit.Marks, []query.Span{{Start: 9, End: 17}}) {
		t.Errorf("got line %d, page %d, marks %v in %q", hit.Line, hit.Page, hit.Marks, hit.Snippet)
	}
	hit = w.Search(query.SearchRequest{Q: "narwhal"}).Hits[0]
	if n := utf8.RuneCountInString(hit.Snippet); n < 200 || n > 700 || hit.Line != 1 || !strings.Contains(hit.Snippet, "narwhal") {
		t.Errorf("from one long line: line %d, %q", hit.Line, hit.Snippet)
	}
	if hit = w.Search(query.SearchRequest{Q: "red green"}).Hits[0]; hit.Snippet != "red and green together" {
		t.Errorf("the passage with both words lost to %q", hit.Snippet)
	}
}

func filtersApplyBeforeTheCut(t *testing.T, w *World) {
	day := time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	var files []File
	for i := range 500 {
		files = append(files, File{Path: fmt.Sprint("strong/", i, ".md"), Text: fmt.Sprint("otter otter drafts ADR-0071 ", i), Modified: day.AddDate(0, 0, i%2*2-1)})
	}
	w.Put(append(files, File{Host: "b", Path: "deep/we\u0301ak.pdf", Text: "an otter" + strings.Repeat(" padding", 50), Modified: day})...)
	for _, request := range []query.SearchRequest{
		{Hosts: []model.HostID{w.Host("b")}}, {Path: "**/*.pdf"}, {Path: "deep/"}, {Path: "*/w\u00e9ak.*"}, {Exclude: "draft"}, {Exclude: "zebra dra*"}, {Exclude: "ADR-00*"},
		{ModifiedAfter: day, ModifiedBefore: day.Add(time.Millisecond)},
	} {
		request.Q, request.TopK = "otter", 5
		wantSet(t, fmt.Sprintf("%+v", request), Paths(w.Search(request)), "deep/we\u0301ak.pdf")
	}
	wantSet(t, "no hosts", Paths(w.Search(query.SearchRequest{Q: "otter", Hosts: []model.HostID{}})))
	wantSet(t, "the last page", Paths(w.Search(query.SearchRequest{Q: "otter", Offset: 500})), "deep/we\u0301ak.pdf")
}

func phrasesAreRequired(t *testing.T, w *World) {
	w.Put(append(texts(
		"row", "the Blue\n  whale sings", "apart", "the whale is blue", "plural", "blue whales", "other", "a grey seal sings", "cjk", "今日の天気予報です",
		"wrapped", "明日の天気\n予報です",
	), File{Path: "blue-whale.png", Text: "\x89", NameOnly: true})...)
	wantSet(t, "one", w.Find(`"blue whale"`), "row", "blue-whale.png")
	wantSet(t, "curly", w.Find(`“blue whale” seal`), "row", "blue-whale.png")
	wantSet(t, "both", w.Find(`"blue whale" "sings"`), "row")
	wantSet(t, "either", w.Find(`"blue whale" OR "grey seal" "sings"`), "row", "other")
	wantSet(t, "unspaced", w.Find(`"天気予報"`), "cjk", "wrapped")
	wantSet(t, "reversed", w.Find(`"予報天気"`))
}

func stopWordsMakePhrases(t *testing.T, w *World) {
	w.Put(texts(
		"row", "If THIS is—not “the” end", "apart", "if this is so, it is not the end; this is not", "escaped", `so\nif this\nis not th\u0065 end`,
		"if-this-is-not-the.txt", "a name", "long", strings.Repeat("if this is not\n\n", 600)+"the end",
	)...)
	wantSet(t, "five", w.Find(`"if this is not the"`), "row", "escaped", "if-this-is-not-the.txt", "long")
	wantSet(t, "two", w.Find(`"so it"`), "apart")
	wantSet(t, "either", w.Find(`"so it is" OR "a name"`), "apart", "if-this-is-not-the.txt")
	wantSet(t, "absent", w.Find(`"the not is"`))
}

func copiesAreOneHit(t *testing.T, w *World) {
	w.Put(File{Path: "one", Text: "twin text"}, File{Host: "b", Path: "two", Text: "twin text"}, File{Path: "x/twin"}, File{Path: "y/twin"})
	result := w.Search(query.SearchRequest{Q: "twin text"})
	wantSet(t, "empty files are no copies", Paths(result), "one", "x/twin", "y/twin")
	if also := result.Hits[0].AlsoAt; len(also) != 1 || also[0].Path != "two" {
		t.Errorf("the copies are %v", also)
	}
}

func lengthsCompeteFairly(t *testing.T, w *World) {
	chapter := strings.Repeat("The unit has settings for power, network and display. ", 40)
	files := texts(
		"note", "Calibrate the gyroscope after each landing.",
		"manual", strings.Repeat(chapter+"To calibrate the barometer, hold it level. The barometer then beeps.\n", 12)+"It has a gyroscope.",
		"list", "Buy a lamp, a rug, a barometer and two chairs for the hall.",
	)
	for i := range 20 {
		files = append(files, File{Path: fmt.Sprint(i), Text: fmt.Sprint(chapter, i)})
	}
	w.Put(files...)
	if got := w.Find("calibrate gyroscope"); got[0] != "note" {
		t.Errorf("a passing mention beat the note: %q", got)
	}
	if got := w.Find("calibrate barometer"); got[0] != "manual" {
		t.Errorf("a passing mention beat the manual: %q", got)
	}
}

func otherHostsLeaveNoTrace(t *testing.T, w *World) {
	w.Put(append(texts("one", "merger plan for spring", "two", "plan b and hausen", "three", "the kubernetes plan"),
		File{Host: model.Pad, Path: "agents/mine/note", Text: "my plan"})...)
	access := w.Access("a")
	access.Folders = []string{"mine"}
	ask := func() (answers []any) {
		for _, q := range []string{"merger plan", "takeover", "takeovre", "take*", "kuberentes", `"secret plan"`, "haus", "der plan"} {
			answers = append(answers, w.SearchAs(access, query.SearchRequest{Q: q}))
		}
		return append(answers, w.Grep(access, query.GrepRequest{Pattern: "plan|takeover"}))
	}
	before := ask()
	w.Put(
		File{Host: "b", Path: "copy", Text: "merger plan for spring"}, File{Host: "b", Path: "typo", Text: "kuberentes"},
		File{Host: "b", Path: "german", Text: "der Plan und die Häuser sind nicht geheim"},
		File{Host: model.Pad, Path: "agents/theirs/note", Text: "secret plan: takeover, merger, merger"},
		File{Host: model.Pad, Path: "shared", Text: "takeover plan"},
	)
	for i, after := range ask() {
		if !reflect.DeepEqual(before[i], after) {
			t.Errorf("answer %d changed from %+v to %+v", i, before[i], after)
		}
	}
	searchOnly := &model.Access{Network: w.Network, Hosts: map[model.HostID]model.Scopes{w.Host("a"): model.Search}}
	if got := w.Grep(searchOnly, query.GrepRequest{Pattern: "plan"}); got != nil {
		t.Errorf("grep without the read scope gave %v", got)
	}
}

func grepFindsExactText(t *testing.T, w *World) {
	w.Put(append(texts(
		"code", "int x;\r\nreturn my_sk_buffer(x);\r\n", "long", strings.Repeat("pad ", 20000)+"Needle.Point"+strings.Repeat(" pad", 20000),
		"blob", strings.Repeat("Qx", 60)+"hidden"+strings.Repeat("9z", 60), "kelvin", "20 \u212aelvin_degrees",
		"turkish", "see kapı.txt and ALİ_VELİ", "returns", strings.Repeat("old line\r", 5000)+"classic Mac\rlast", "bar", "10%\r99%\nfinished\n",
	), File{Path: "page.html", Text: "Hello", Source: `<p class="greeting">Hello</p>`})...)
	for _, c := range []struct {
		request query.GrepRequest
		want    string
	}{
		{query.GrepRequest{Pattern: "k_buf"}, "code:2"},
		{query.GrepRequest{Pattern: `^int \w;$`}, "code:1"},
		{query.GrepRequest{Pattern: "buffer(x)", Literal: true}, "code:2"},
		{query.GrepRequest{Pattern: "needle.point", Literal: true, IgnoreCase: true}, "long:1"},
		{query.GrepRequest{Pattern: "hidden"}, "blob:1"},
		{query.GrepRequest{Pattern: " kelvin_degrees", IgnoreCase: true}, "kelvin:1"},
		{query.GrepRequest{Pattern: `kapı\.txt`, IgnoreCase: true}, "turkish:1"},
		{query.GrepRequest{Pattern: "alİ_velİ", IgnoreCase: true}, "turkish:1"},
		{query.GrepRequest{Pattern: "^classic Mac$"}, "returns:5001"},
		{query.GrepRequest{Pattern: "finished"}, "bar:2"},
		{query.GrepRequest{Pattern: `class="greeting"`}, "page.html:1"},
	} {
		var got []string
		for _, m := range w.Grep(w.Access(), c.request) {
			if got = append(got, fmt.Sprint(m.Record.Path, ":", m.Line)); len(m.Text) > 500 || strings.Contains(m.Text, "\r") {
				t.Errorf("%+v gave the line %q", c.request, m.Text)
			}
		}
		wantSet(t, c.request.Pattern, got, c.want)
	}
}
