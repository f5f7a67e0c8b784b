package issues

import (
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

var long = flag.Bool("long", false, "sync 5,000 issues")

func (g *gitHub) config(t *testing.T, wire *sourcetest.Wire) source.Config {
	return sourcetest.Config(t, Kind, g.URL+"/ada/engine", sourcetest.Settings{"token": mockToken}, wire)
}

func pathOf(issue object) string {
	return fmt.Sprint(map[bool]string{true: issuesFolder, false: pullsFolder}[issue["pull_request"] == nil], "/", issue["number"], ".md")
}

// syncAll returns the entries, and the text of all documents together.
func syncAll(t *testing.T, src source.Source) (map[string]source.Entry, string) {
	t.Helper()
	entries, err := sourcetest.Walk(remote.Background(t.Context()), src)
	sourcetest.Must(t, err)
	var all strings.Builder
	for path := range entries {
		text, err := sourcetest.Read(t.Context(), src, path)
		sourcetest.Must(t, err)
		all.WriteString(text)
	}
	return entries, all.String()
}

// says checks for words in a text, and for the absence of those that start with a minus.
func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if bare, absent := strings.CutPrefix(word, "-"); strings.Contains(text, bare) == absent {
			t.Errorf("want %s in:\n%.1500s", word, text)
		}
	}
}

func TestCopesWithFaultsOnGitHub(t *testing.T) {
	t.Parallel()
	sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
		g, wire, named := newGitHub(t), new(sourcetest.Wire), map[string]object{}
		host := sourcetest.Host{
			Source: sourcetest.Open(t, Kind, g.config(t, wire)),
			Locate: func(name string) string { return pathOf(named[name]) },
			Put: func(files sourcetest.Files) {
				g.with(func() {
					for name, text := range files {
						if named[name] == nil {
							named[name] = g.open(object{"user": nil})
						}
						g.edit(named[name], object{"body": text})
					}
				})
			},
		}.Over(wire).Behind(g.Front)
		host.SmallPages = func() { g.with(func() { g.maxPage = 5 }) }
		return host
	}, sourcetest.Allowances{Rendered: true})
}

func TestThreadsFollowGitHub(t *testing.T) {
	g := newGitHub(t)
	bug := g.open(object{"title": "It\ncrashes", "body": "```\nunclosed", "labels": []any{"bare", object{"name": "good first issue"}}})
	first, second := g.say(&g.comments, bug, object{"body": "walrus", "user": nil}), g.say(&g.comments, bug, object{"body": "narwhal"})
	pull := g.open(object{"state": "closed", "pull_request": object{"merged_at": g.now()}, "user": object{"login": "bob"}})
	line := g.say(&g.lineComments, pull, object{"body": "otter", "path": "main.go"})
	g.say(&g.reviews, pull, object{"body": "heron", "state": "APPROVED"})
	g.say(&g.reviews, pull, object{"body": "draft", "state": "PENDING"})
	spam, closed := g.open(object{"body": "spam"}), g.open(object{"body": "weasel", "state": "closed"})
	cfg := g.config(t, new(sourcetest.Wire))
	// Each look is by a new process, some minutes after the change.
	look := func(change func(), words ...string) map[string]source.Entry {
		t.Helper()
		g.with(func() { change(); g.skew += 5 * time.Minute })
		entries, text := syncAll(t, sourcetest.Open(t, Kind, cfg))
		says(t, text, words...)
		return entries
	}

	entries := look(func() {}, "# It crashes (#1)", "unclosed\n```\n\n## ghost commented", "narwhal", "ada commented on main.go", "ada approved", "-draft")
	for path, want := range map[string]string{pathOf(bug): "issue ada [bare good first issue open]", pathOf(pull): "issue bob [merged]"} {
		if f := entries[path].Fields; fmt.Sprint(f.Get("type"), " ", f.Get("author"), " ", f.Values("tag")) != want {
			t.Errorf("%s has the fields %q", path, f)
		}
	}
	look(func() { g.edit(first, object{"body": "badger"}) }, "badger", "-walrus")
	look(func() { remove(&g.comments, second); g.edit(bug, object{"comments": 1}) }, "badger", "-narwhal")
	look(func() { remove(&g.issues, spam) }, "badger", "otter", "-spam")
	look(func() { remove(&g.issues, closed); remove(&g.lineComments, line); g.skew += fullPeriod }, "badger", "heron", "-weasel", "-otter")
	look(func() { sourcetest.Must(t, os.RemoveAll(cfg.CacheDir)) }, "badger", "heron")
}

func TestManyIssuesSyncWithinTheQuotaAndThenCostNothing(t *testing.T) {
	t.Parallel()
	count := map[bool]int{false: 450, true: 5000}[*long]
	g := newGitHub(t)
	for i := range count {
		g.say(&g.comments, g.open(object{"body": fmt.Sprint("issue", i)}), object{"body": "walrus"})
	}
	g.skew, g.quota = time.Hour, 6
	src := sourcetest.Open(t, Kind, g.config(t, new(sourcetest.Wire)))
	entries, text := syncAll(t, src)
	g.with(func() {
		if len(entries) != count || strings.Count(text, "walrus") != count || g.requests-g.refused > count/50+15 {
			t.Errorf("%d documents by %d requests, of which %d were refused", len(entries), g.requests, g.refused)
		}
		g.sent, g.requests, g.quota = 0, 0, 0
	})
	syncAll(t, src)
	g.with(func() {
		if g.sent != 0 || g.requests > 5 {
			t.Errorf("a look with no change got %d items by %d requests", g.sent, g.requests)
		}
	})
}

func TestNothingIsLostToPagesThatShiftOrEnd(t *testing.T) {
	g := newGitHub(t)
	for range 9 {
		pull := g.open(object{"pull_request": object{"merged_at": nil}})
		g.say(&g.comments, pull, object{"body": "walrus"})
		g.say(&g.reviews, pull, object{"state": "COMMENTED"})
		g.say(&g.lineComments, pull, object{"body": "otter", "path": "a.go"})
	}
	g.skew, g.maxPage, g.maxDepth = time.Hour, 2, 2
	src := sourcetest.Open(t, Kind, g.config(t, new(sourcetest.Wire)))
	if _, text := syncAll(t, src); strings.Count(text, "walrus") != 9 || strings.Count(text, "otter") != 9 {
		t.Errorf("past the last page that is served:\n%s", text)
	}
	g.with(func() {
		g.skew += 2 * fullPeriod
		g.onRequest = func(r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/issues") && r.FormValue("page") == "2" {
				g.issues = g.issues[:8]
			}
		}
	})
	if entries, _ := syncAll(t, src); entries[pathOf(g.issues[6])].Version == "" {
		t.Errorf("the issue that moved to an earlier page is gone: %v", entries)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	g := newGitHub(t)
	refused := func(path, token string, kind model.ErrorKind, cause string) {
		t.Helper()
		cfg := sourcetest.Config(t, Kind, g.URL+path, sourcetest.Settings{"token": token}, new(sourcetest.Wire))
		cfg.Host = 0
		sourcetest.Refused(t, Kind, cfg, kind, cause)
	}
	refused("/ada/engine", "", model.Unavailable, "private")
	refused("/ada/engine", "hunter2", model.Forbidden, "refused the credential")
	refused("/ada/other", mockToken, model.Unavailable, "no such repository")
	refused("/ada", mockToken, model.Invalid, "repository's URL")
}

func TestLocationsAsPeopleHaveThem(t *testing.T) {
	for location, want := range map[string]string{
		"https://github.com/ada/engine.git":         "https://api.github.com/repos/ada/engine",
		"https://www.github.com/ada/engine/issues/": "https://api.github.com/repos/ada/engine",
		"https://github.com/ada/issues":             "https://api.github.com/repos/ada/issues",
		"https://forge.test/ada/engine/issues/12":   "https://forge.test/api/v1/repos/ada/engine",
		"https://forge.test/git/ada/engine/pulls":   "https://forge.test/git/api/v1/repos/ada/engine",
	} {
		u, _ := url.Parse(location)
		dialects, err := dialectsAt(u) // which does not connect
		if !slices.ContainsFunc(dialects, func(d dialect) bool { return d.repository == want }) {
			t.Errorf("%s gives %v (%v)", location, dialects, err)
		}
	}
}

func TestTrimmedThreadsLeaveTheDiskAndComeBackWhole(t *testing.T) {
	g := newGitHub(t)
	bug, pull := g.open(object{"body": "walrus"}), g.open(object{"body": "narwhal", "pull_request": object{}})
	g.say(&g.comments, pull, object{"body": "badger"})
	g.say(&g.lineComments, pull, object{"body": "otter", "path": "main.go"})
	g.say(&g.reviews, pull, object{"body": "heron", "state": "APPROVED"})
	cfg := g.config(t, new(sourcetest.Wire))
	src := sourcetest.Open(t, Kind, cfg)
	first, _ := syncAll(t, src)
	for i, change := range []func(){func() {}, func() { g.skew += fullPeriod }, func() { g.say(&g.comments, pull, object{"body": "weasel"}) }} {
		sourcetest.Must(t, src.(source.Cacher).Trim(t.Context(), func(path, _ string) bool { return path == pathOf(bug) }))
		if left, _ := os.ReadDir(cfg.CacheDir + "/threads"); len(left) != 1 {
			t.Errorf("the cache has %v", left)
		}
		g.with(func() { change(); g.skew += 5 * time.Minute })
		src = sourcetest.Open(t, Kind, cfg)
		entries, text := syncAll(t, src)
		says(t, text, "walrus", "narwhal", "badger", "otter", "heron")
		if same := entries[pathOf(pull)].Version == first[pathOf(pull)].Version; same != (i < 2) || same == strings.Contains(text, "weasel") {
			t.Errorf("after change %d it has the same version: %v", i, same)
		}
	}
}
