package ops_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/api/ops"
	"inseam/api/ops/opstest"
	"inseam/storage/model"
)

func TestPagesOfLongPathsFitAndMissNothing(t *testing.T) {
	content, folder := files{}, strings.Repeat(strings.Repeat(`"池`, 50)+"/", 4)
	for n := range 120 {
		content[fmt.Sprint(folder, n, ".md")] = fmt.Sprint("quokka ", 1000+n)
	}
	s, c := notes(t, content)
	listed, changed := map[string]int{}, map[string]int{}
	for page := (&ops.ListResult{More: true}); page.More; {
		page = must(s.Finder.List(t.Context(), c, ops.ListInput{After: page.Next}))
		fits(t, "list", page)
		for _, e := range page.Entries {
			listed[e.Address]++
			if e.Size != int64(len("quokka 1000")) || e.Modified.IsZero() {
				t.Errorf("size %d, modified %v", e.Size, e.Modified)
			}
		}
	}
	for page := (&ops.ChangesResult{More: true}); page.More; {
		page = must(s.Finder.Changes(t.Context(), c, ops.ChangesInput{Since: page.Next}))
		fits(t, "changes", page)
		for _, change := range page.Changes {
			changed[change.Address]++
		}
	}
	for path := range content {
		if address := "inseam://home/notes/" + path; listed[address] != 1 || changed[address] != 1 {
			t.Fatalf("%s is listed %d times, and changed %d", filepath.Base(path), listed[address], changed[address])
		}
	}
	fits(t, "research", must(s.Finder.ResearchSearch(t.Context(), c, ops.ResearchQuery{Query: "quokka"})))
}

func TestAHundredHitsFitAndMissNothing(t *testing.T) {
	content, deep := files{}, strings.Repeat(strings.Repeat("池", 20)+"/", 3)
	for n := range 100 {
		text := strings.Repeat("The \"quokka\" sleeps 天気 all day. ", 40) + fmt.Sprint(n)
		content[fmt.Sprint("near/", n, ".md")], content[fmt.Sprint("far/", deep, n, ".md")] = text, text+"!"
	}
	s, c := notes(t, content)
	for _, in := range []ops.SearchInput{{Path: "near"}, {Path: "far"}, {Path: "far", Sort: "newest"}} {
		in.Q, in.TopK = "quokka", 100
		seen, calls := map[string]bool{}, 0
		for ; calls == 0 || in.Offset > 0; calls++ {
			found := must(s.Finder.Search(t.Context(), c, in))
			if size := len(must(json.Marshal(found))); size > 38000 || found.NextOffset > 0 && found.Note == "" {
				t.Errorf("%+v: %d bytes, with the note %q", in, size, found.Note)
			}
			for _, hit := range found.Hits {
				seen[hit.Address] = true
				if !strings.Contains(hit.Snippet, "quokka") {
					t.Errorf("%+v: the snippet %q", in, hit.Snippet)
				}
			}
			in.Offset = found.NextOffset
		}
		if len(seen) != 100 || (calls == 1) != (in.Path == "near") {
			t.Errorf("%+v: %d hits in %d calls", in, len(seen), calls)
		}
	}
	if all := must(s.Finder.Search(t.Context(), c, ops.SearchInput{Q: "quokka", Path: "far", TopK: 100, MaxChars: 40000})); len(all.Hits) != 100 {
		t.Errorf("with maxChars: %d hits", len(all.Hits))
	}
}

func TestManyHostsAndVersionsFit(t *testing.T) {
	s, _ := notes(t, nil)
	c := s.Agent(strings.Repeat("scribe", 10), model.AllScopes)
	for n := range 210 {
		must(s.Writer.Write(t.Context(), c, ops.WriteInput{Address: "pad/a.md", Content: new(fmt.Sprint(n))}))
	}
	got := must(s.Reader.Describe(t.Context(), c, ops.GetInput{Address: "pad/a.md"}))
	fits(t, "get", got)
	if r := got.Record; len(r.Versions) < 100 || len(r.Versions)+r.MoreVersions != 209 {
		t.Errorf("%d versions, and %d more", len(r.Versions), r.MoreVersions)
	}
	for n := range 150 {
		s.Folder(fmt.Sprint("a-host-with-a-name-of-some-length-", n), nil)
	}
	c = s.Agent("later", model.Search)
	var ids []string
	for page := new(ops.HostsResult); ids == nil || page.Next != ""; {
		first := ids == nil
		page = must(s.Hosts.Page(t.Context(), c, ops.HostsInput{After: page.Next}))
		fits(t, "hosts", page)
		for _, h := range page.Hosts {
			ids = append(ids, h.ID)
		}
		if first && (!slices.Contains(ids, "pad") || page.Next == "") {
			t.Errorf("the first page has %v", ids)
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(ids))); len(ids) != 152 || len(distinct) != 152 {
		t.Errorf("%d hosts, %d of them distinct", len(ids), len(distinct))
	}
}

func TestWhatAFirstSyncFindsIsAChangeOnlyIfItIsNew(t *testing.T) {
	t.Parallel()
	s := opstest.New(t)
	dir := s.Folder("notes", nil)
	write := func(name string, age time.Duration) {
		path, at := filepath.Join(dir, name), time.Now().Add(-age)
		must(0, errors.Join(os.WriteFile(path, []byte(name+at.String()), 0o600), os.Chtimes(path, at, at)))
	}
	const year = 365 * 24 * time.Hour
	for name, age := range map[string]time.Duration{"a-new": time.Hour, "b-old": year, "c-new": time.Hour, "d-old": year, "edited": year, "gone": year} {
		write(name, age)
	}
	s.Sync("notes")
	write("copied-in", year)
	write("edited", 0)
	must(0, os.Remove(filepath.Join(dir, "gone")))
	s.Sync("notes")
	c := s.Agent("test", model.Search)
	changes := func(since string) (all []string) {
		for page := (&ops.ChangesResult{More: true, Next: since}); page.More; {
			page = must(s.Finder.Changes(t.Context(), c, ops.ChangesInput{Since: page.Next, Limit: 1}))
			for _, change := range page.Changes {
				all = append(all, filepath.Base(change.Address)+" "+change.Change)
			}
		}
		slices.Sort(all)
		return all
	}
	want := []string{"a-new created", "c-new created", "copied-in created", "edited modified", "gone deleted"}
	if got := changes(time.Now().Add(-24 * time.Hour).Format(time.RFC3339)); !slices.Equal(got, want) {
		t.Errorf("since yesterday: %q", got)
	}
	if got := changes(""); len(got) != 9 {
		t.Errorf("since the start: %q", got)
	}
}
