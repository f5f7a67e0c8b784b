package web

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

// site serves texts by their request URI. One that starts with "->" is a redirect, and
// one of three digits a status.
type site struct {
	*sourcetest.Front
	mu    sync.Mutex
	pages sourcetest.Files
	// other makes the text for any other URI.
	other         func(uri string) string
	asked, bodies []string
}

func newSite(t *testing.T, pages sourcetest.Files) *site {
	s := &site{pages: pages, other: func(string) string { return "404" }}
	s.Front = sourcetest.NewFront(t, http.HandlerFunc(s.serve))
	return s
}

func (s *site) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	uri := r.URL.Path + strings.TrimSuffix("?"+r.URL.RawQuery, "?")
	text, found := s.pages[uri]
	if !found {
		text = s.other(uri)
	}
	text = strings.ReplaceAll(text, "{site}", s.URL)
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(text)))
	status := map[string]int{"403": 403, "404": 404, "500": 500}[text]
	s.asked = append(s.asked, uri)
	if status == 0 && r.Header.Get("If-None-Match") != etag {
		s.bodies = append(s.bodies, uri)
	}
	s.mu.Unlock()
	if to, moved := strings.CutPrefix(text, "->"); moved {
		http.Redirect(w, r, to, http.StatusFound)
	} else if status != 0 {
		w.WriteHeader(status)
	} else {
		w.Header().Set("ETag", etag)
		w.Header().Set("Content-Type", map[bool]string{true: "text/html", false: "text/plain"}[strings.HasPrefix(text, "<")])
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
}

func (s *site) set(uri, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[uri] = text
}

// log returns the URIs that were asked for, and those whose bodies were sent, since the last call.
func (s *site) log() (asked, bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked, bodies, s.asked, s.bodies = s.asked, s.bodies, nil, nil
	return asked, bodies
}

func (s *site) config(t *testing.T, path string) source.Config {
	return sourcetest.Config(t, Kind, s.URL+path, sourcetest.Settings{"rate": "1e6"}, new(sourcetest.Wire))
}

// linking is a page with some words and links.
func linking(words string, links ...string) string {
	text := "<p>" + words + "</p><nav>"
	for _, link := range links {
		text += `<a href="` + link + `">link</a>`
	}
	return text + "</nav>"
}

// lists checks the documents of a host, and returns all its entries.
func lists(t *testing.T, src source.Source, want string) map[string]source.Entry {
	t.Helper()
	entries, err := sourcetest.Walk(t.Context(), src)
	sourcetest.Must(t, err)
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(p string) bool { return entries[p].Skip != "" })
	if got := strings.Join(paths, " "); got != want {
		t.Errorf("listed %s, want %s", got, want)
	}
	return entries
}

// mapped is a host of plain files that only a sitemap names.
func mapped(t *testing.T) sourcetest.Host {
	s, wire := newSite(t, sourcetest.Files{}), new(sourcetest.Wire)
	s.other = func(uri string) string {
		if uri != "/sitemap.xml" || len(s.pages) == 0 {
			return "404"
		}
		text := "<urlset>"
		for _, path := range slices.Sorted(maps.Keys(s.pages)) {
			text += "<url><loc>{site}" + html.EscapeString((&url.URL{Path: path}).EscapedPath()) + "</loc></url>"
		}
		return text + "</urlset>"
	}
	remove := func(gone func(uri, _ string) bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.DeleteFunc(s.pages, gone)
	}
	cfg := s.config(t, "/docs/")
	cfg.Dial = wire.Dial
	return sourcetest.Host{
		Source: sourcetest.Open(t, Kind, cfg),
		Put: func(files sourcetest.Files) {
			for name, text := range files {
				s.set("/docs/"+name, text)
			}
		},
		Remove:   func(name string) { remove(func(uri, _ string) bool { return uri == "/docs/"+name }) },
		LoseRoot: func() { remove(func(string, string) bool { return true }) },
	}.Over(wire).Behind(s.Front)
}

func TestConforms(t *testing.T) {
	t.Parallel()
	sourcetest.Run(t, mapped, sourcetest.Allowances{Names: []string{sourcetest.Backslash}})
}

func TestCopesWithFaults(t *testing.T) {
	t.Parallel()
	sourcetest.RunFaults(t, mapped, sourcetest.Allowances{})
}

func TestStaysBelowItsURLAndObeysTheSite(t *testing.T) {
	other := newSite(t, sourcetest.Files{})
	s := newSite(t, sourcetest.Files{
		"/robots.txt": "User-agent: *\nDisallow: /docs/private\nSitemap: {site}/maps.xml",
		"/maps.xml":   "<sitemapindex><sitemap><loc>{site}/map.xml</loc></sitemap></sitemapindex>",
		"/map.xml":    "<urlset><url><loc> {site}/docs/orphan </loc></url><url><loc>{site}/blog</loc></url></urlset>",
		"/llms.txt":   "# Docs\n- [A](/docs/a.md): the page again\n- [Notes]({site}/docs/notes.md)",
		"/docs":       "->/docs/",
		"/docs/": linking("home", "a", "a#part", "a?utm_source=x", "a/b/", "index.html", "manual.pdf", "logo.png", "private/x", "old/x", "gone", "away", "up", "hidden",
			"../blog", "/docs-old/", "%2e%2e/blog", "..%5Cblog", other.URL+"/docs/", "mailto:ada@example.org", `edit" rel="nofollow`),
		"/docs/index.html": linking("home"), "/docs/a": linking("alpha") + `<meta name=author content="Ada L">`, "/docs/a/b/": linking("beta"),
		"/docs/orphan": linking("orphan"), "/docs/notes.md": "notes", "/docs/manual.pdf": "%PDF-", "/docs/away": "->" + other.URL + "/docs/", "/docs/up": "->/blog",
		"/docs/hidden": `<meta name="robots" content="noindex">` + linking("hidden", "shown"), "/docs/shown": linking("shown"),
	})
	cfg := s.config(t, "/docs")
	cfg.Excludes = func(path string) bool { return strings.HasPrefix(path, "old/") }
	const all = "a.html a/b/index.html index.html manual.pdf notes.md orphan.html shown.html"
	entries := lists(t, sourcetest.Open(t, Kind, cfg), all)
	if fields := entries["a.html"].Fields; fields.Get("type") != "web" || fields.Get("author") != "Ada L" || fields.Get("url") != s.URL+"/docs/a" {
		t.Errorf("the fields are %q", fields)
	}
	if !strings.Contains(entries["private/x.html"].Skip, "robots.txt") || !strings.Contains(entries["away.html"].Skip, "redirects") {
		t.Errorf("the entries are %v", entries)
	}
	asked, _ := s.log()
	for _, part := range []string{"blog", "docs-old", "private", "old/", "logo", "edit", "a.md", "utm"} {
		if slices.ContainsFunc(asked, func(uri string) bool { return strings.Contains(uri, part) }) {
			t.Errorf("%s was asked for: %q", part, asked)
		}
	}
	if asked, _ := other.log(); len(asked) > 0 {
		t.Errorf("another site was asked for %q", asked)
	}

	lists(t, sourcetest.Open(t, Kind, cfg), all)
	if _, bodies := s.log(); slices.ContainsFunc(bodies, func(uri string) bool { return !strings.HasPrefix(s.pages[uri], "->") }) {
		t.Errorf("after a restart, a look with no change fetched %q", bodies)
	}
}

// The other server is the test's own, on loopback, which the guard refuses.
func TestARedirectToAnotherOriginPassesTheGuardEvenForAnAdmin(t *testing.T) {
	private := newSite(t, sourcetest.Files{})
	s := newSite(t, sourcetest.Files{"/": linking("home"), "/robots.txt": "Sitemap: " + private.URL + "/map.xml", "/llms.txt": "->" + private.URL})
	cfg := s.config(t, "/")
	cfg.Trusted = true
	lists(t, sourcetest.Open(t, Kind, cfg), "index.html")
	s.set("/robots.txt", "->"+private.URL+"/robots.txt")
	sourcetest.Refused(t, Kind, cfg, model.Forbidden, "not a public address")
	if asked, _ := private.log(); len(asked) > 0 {
		t.Errorf("the private server was asked for %q", asked)
	}
}

func TestEndlessSitesEnd(t *testing.T) {
	for name, c := range map[string]struct {
		page func(uri string) string
		most int
	}{
		"a calendar": {func(uri string) string {
			month, err := time.Parse("/2006/01", uri)
			if err != nil {
				month = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
			}
			return linking(month.Format("January 2006: no events"), month.AddDate(0, 1, 0).Format("/2006/01"), month.AddDate(0, -1, 0).Format("/2006/01"))
		}, 50},
		"filters that add up": {func(uri string) string {
			n := len(uri)
			return linking("no results", fmt.Sprintf("/?%s&a%d=1", uri[min(2, n):], n), fmt.Sprintf("/?%s&b%d=1", uri[min(2, n):], n), fmt.Sprintf("/?%s&c%d=1", uri[min(2, n):], n))
		}, 1020},
		"relative links in a circle": {func(string) string { return linking("not found", "more/") }, 20},
		"redirects": {func(uri string) string {
			return map[bool]string{true: linking("home", "1"), false: "->" + uri + "1"}[uri == "/"]
		}, 20},
	} {
		s := newSite(t, sourcetest.Files{"/robots.txt": "", "/sitemap.xml": "404", "/llms.txt": "404"})
		s.other = c.page
		_, err := sourcetest.Walk(t.Context(), sourcetest.Open(t, Kind, s.config(t, "/")))
		if asked, _ := s.log(); err != nil || len(asked) > c.most {
			t.Errorf("%s: %d requests (%v)", name, len(asked), err)
		}
	}
}

func TestALongChainOfRealPagesIsFollowedUpToTheLimit(t *testing.T) {
	s := newSite(t, sourcetest.Files{"/": linking("home", "?page=1")})
	for i := 1; i <= 60; i++ {
		s.pages[fmt.Sprint("/?page=", i)] = linking(fmt.Sprint("topic", i), fmt.Sprint("?page=", i+1))
	}
	cfg := s.config(t, "/")
	if entries, err := sourcetest.Walk(t.Context(), sourcetest.Open(t, Kind, cfg)); len(entries) != 61 || entries["index?page=60.html"].Version == "" {
		t.Errorf("listed %d (%v)", len(entries), err)
	}
	cfg.Options["max_pages"] = "30"
	sourcetest.Refused(t, Kind, cfg, model.TooLarge, "max_pages")
}

func TestAPageThatFailsIsKeptWithThoseBelowIt(t *testing.T) {
	s := newSite(t, sourcetest.Files{"/": linking("home", "a", "b", "c"), "/a": linking("alpha", "below"), "/below": linking("below"), "/b": linking("beta"), "/c": "403"})
	cfg := s.config(t, "/")
	src := sourcetest.Open(t, Kind, cfg)
	lists(t, src, "a.html b.html below.html index.html")
	s.set("/a", "500")
	s.set("/b", "404")
	lists(t, src, "a.html below.html index.html")
	if _, err := sourcetest.Read(t.Context(), src, "a.html"); !errors.Is(err, model.Forbidden) || !strings.Contains(err.Error(), "500") {
		t.Errorf("the failed page gives %v", err)
	}
	sourcetest.Must(t, os.RemoveAll(cfg.CacheDir+"/bodies"))
	if text, err := sourcetest.Read(t.Context(), src, "below.html"); !strings.Contains(text, "<p>below</p>") {
		t.Errorf("without its cached body, a page is %q (%v)", text, err)
	}
}

func TestAnInterruptedCrawlGoesOnWhereItWas(t *testing.T) {
	s := newSite(t, sourcetest.Files{"/": linking("home", "a"), "/a": linking("alpha", "b")})
	s.other = func(uri string) string {
		if uri == "/b" {
			s.pages["/robots.txt"] = "500"
			return "500"
		}
		return "404"
	}
	cfg := s.config(t, "/")
	sourcetest.Refused(t, Kind, cfg, model.Unavailable, "robots.txt")
	s.set("/robots.txt", "")
	s.set("/b", linking("beta"))
	s.log()
	lists(t, sourcetest.Open(t, Kind, cfg), "a.html b.html index.html")
	if asked, _ := s.log(); slices.Contains(asked, "/a") {
		t.Errorf("it asked again for %q", asked)
	}
}

func TestASitemapSparesPagesThatHaveNoValidators(t *testing.T) {
	s := newSite(t, sourcetest.Files{"/": linking("home"), "/a": linking("alpha")})
	s.OmitMetadata()
	src := sourcetest.Open(t, Kind, s.config(t, "/"))
	for _, look := range []struct {
		lastMod string
		fetches bool
	}{{"2020-01-01", true}, {"2020-01-01", false}, {time.Now().Format(time.DateOnly), true}} {
		s.set("/sitemap.xml", "<urlset><url><loc>{site}/a</loc><lastmod>"+look.lastMod+"</lastmod></url></urlset>")
		lists(t, src, "a.html index.html")
		if asked, _ := s.log(); slices.Contains(asked, "/a") != look.fetches {
			t.Errorf("%v: asked for %q", look, asked)
		}
	}
}

func TestPagesAsTheyAreSavedGiveTheirTextAndLinks(t *testing.T) {
	s := newSite(t, sourcetest.Files{
		"/":       `<html xmlns="http://www.w3.org/1999/xhtml"><script src="a.js"/><p>fermé <A HREF=" café ">on</A>`,
		"/café":   "<meta charset=iso-8859-1><p>ferm\xe9 <a href=frames>no\xebl</a>",
		"/frames": `<frameset><frame src="last"></frameset>`, "/last": "<p>fermé",
	})
	src := sourcetest.Open(t, Kind, s.config(t, "/"))
	lists(t, src, "café.html frames.html index.html last.html")
	for _, path := range []string{"index.html", "café.html", "last.html"} {
		if text, err := sourcetest.Read(t.Context(), src, path); !strings.Contains(text, "fermé") {
			t.Errorf("%s is %q (%v)", path, text, err)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	s := newSite(t, sourcetest.Files{"/robots.txt": "User-agent: inseam\nDisallow: /closed", "/moved": "->/elsewhere?key=hunter2", "/denied": "403"})
	sourcetest.Refused(t, Kind, s.config(t, "/closed/"), model.Forbidden, "robots.txt")
	sourcetest.Refused(t, Kind, s.config(t, "/moved"), model.Unavailable, "/elsewhere")
	sourcetest.Refused(t, Kind, s.config(t, "/denied"), model.Forbidden, "403")
	sourcetest.Refused(t, Kind, s.config(t, "/absent"), model.Unavailable, "no page")
}

func TestRequestsAreSpacedAndCarryThePassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "open sesame" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	settings := sourcetest.Settings{"user": "ada", "password": "open sesame"}
	src := sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, server.URL, settings, new(sourcetest.Wire)))
	start := time.Now()
	lists(t, src, "index.html")
	if took := time.Since(start); took < 3*time.Second/defaultRate { // A busy machine only makes it longer.
		t.Errorf("four requests took %v", took)
	}
	sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, server.URL, settings.With("password", "hunter2").With("rate", "100"), new(sourcetest.Wire)), model.Forbidden, "password")
}
