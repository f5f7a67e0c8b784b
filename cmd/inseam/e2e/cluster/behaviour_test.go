//go:build integration

package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"inseam/indexer"
	"inseam/query"
	"inseam/query/retrieve"
	"inseam/query/searchtest"
	"inseam/storage/model"
)

func TestTheClusterBehaves(t *testing.T) { searchtest.Run(t, clustered(*nodeURL, prefix(t), 2)) }

func notes(count int) (files []searchtest.File) {
	for i := range count {
		files = append(files, searchtest.File{Path: fmt.Sprint("note", i), Text: fmt.Sprint("heron number ", i)})
	}
	return files
}

func TestTheLongestQueriesAreAnswered(t *testing.T) {
	var words []string
	for i := range retrieve.MaxQuery / 4 {
		words = append(words, string([]byte{'q' + byte(i/676), 'a' + byte(i/26%26), 'a' + byte(i%26)}))
	}
	text := strings.Join(words, " ")
	// More prefixes than a query of the cluster may have parts.
	prefixes := "qa*"
	for i := 0; len(prefixes) < retrieve.MaxQuery-3; i++ {
		prefixes += string([]byte{"0123456789abcdefghijklmnopqrstuvwxyz"[i%36], "0123456789bcdfgjklmpqrsuvwxyzaiotnh"[i/36%35], '*'})
	}
	w := searchtest.NewWorld(t, clustered(*nodeURL, prefix(t), 1))
	w.Put(searchtest.File{Path: "all", Text: text + " heron"}, searchtest.File{Path: strings.Repeat("deep/", 800) + "none", Text: "heron"})
	for _, request := range []query.SearchRequest{
		{Q: text}, {Q: prefixes, Path: "all"}, {Q: `"` + text[4:] + `"`}, {Q: "heron", Exclude: text}, {Q: "heron", Path: "**/{*e" + strings.Repeat("?", 20) + ",none}"},
	} {
		if got := searchtest.Paths(w.Search(request)); len(got) != 1 {
			t.Errorf("%.60v found %.60q", request, got)
		}
	}
}

func TestOtherHostsWordsPushOutNoCorrection(t *testing.T) {
	var nearer []string
	for r := range rune(26 * 26 * 4) {
		word := []rune("kuberentes")
		word[1+r/676], word[5+r/676] = 'a'+r/26%26, 'a'+r%26
		nearer = append(nearer, string(word))
	}
	w := searchtest.NewWorld(t, clustered(*nodeURL, prefix(t), 1))
	w.Put(searchtest.File{Path: "own", Text: "kubrenets"}, searchtest.File{Host: "b", Path: "other", Text: strings.Join(nearer, " ")})
	got := w.SearchAs(w.Access("a"), query.SearchRequest{Q: "kuberentes"}).Unmatched
	if !slices.Equal(got, []query.Unmatched{{Word: "kuberentes", DidYouMean: "kubrenets"}}) {
		t.Errorf("unmatched is %v", got)
	}
}

func TestDocumentsThatComeDuringASearchHideNoOthers(t *testing.T) {
	w := searchtest.NewWorld(t, clustered(*nodeURL, prefix(t), 1))
	w.Put(notes(3)...)
	view, err := w.Indexer.View(t.Context(), w.Network, w.Access().Spaces(model.Search))
	must(t, err)
	defer view.Close()
	_, err = view.Languages(t.Context())
	must(t, err)
	w.Put(notes(4)...)
	ranking, err := view.Rank(t.Context(), []indexer.Clause{{Terms: []string{"heron"}, Weight: 1}}, indexer.Filter{})
	must(t, err)
	if hits, err := ranking.Next(t.Context(), 10); len(hits) < 3 {
		t.Errorf("found %v, %v", hits, err)
	}
}

func TestThousandsOfHostsAreFiltered(t *testing.T) {
	w := searchtest.NewWorld(t, clustered(*nodeURL, prefix(t), 1))
	w.Put(append(notes(3), searchtest.File{Host: "b", Path: "hidden", Text: "heron"})...)
	access := w.Access("a")
	for host := range model.HostID(2000) {
		access.Hosts[1000+host] = model.AllScopes
	}
	if got := searchtest.Paths(w.SearchAs(access, query.SearchRequest{Q: "heron"})); len(got) != 3 {
		t.Errorf("found %q", got)
	}
}
