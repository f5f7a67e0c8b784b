package web

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func TestRobotsRulesAreThoseOfRFC9309(t *testing.T) {
	const text = "\ufeffUser-agent: *\rDisallow: /\r\n\nuser-agent: other\nUSER-AGENT: Inseam/1 # us\nDisallow: /a\nAllow: /a/b\nDisallow: /*.pdf$\n" +
		"Disallow: /caf%C3%A9\nDisallow: /*?edit\nDisallow:\nCrawl-delay: 1.5\nUser-agent: other\nDisallow: /c\nUser-agent: inseam\nAllow: /d\nDisallow: /d"
	r := parseRobots(text)
	for target, want := range map[string]bool{
		"/": true, "/a": false, "/ab": false, "/a/b/c": true, "/x.pdf": false, "/x.pdf?v": true, "/caf%c3%a9/x": false, "/x?edit=1": false, "/c": true, "/d": true,
	} {
		if r.allows(target) != want {
			t.Errorf("%s: want %t", target, want)
		}
	}
	if r.Delay != 1500*time.Millisecond || parseRobots("User-agent: *\nDisallow: /").allows("/x") {
		t.Errorf("%+v", r)
	}
}

func FuzzRobotsPatternsMatchAsARegexpDoes(f *testing.F) {
	f.Add("/a*b*b$", "/abab")
	f.Add("*a$", "/a/a")
	f.Fuzz(func(t *testing.T, pattern, target string) {
		parseRobots(pattern).allows(target)
		body, anchored := strings.CutSuffix(pattern, "$")
		slow, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(body), `\*`, ".*") + map[bool]string{true: "$"}[anchored])
		if err == nil && utf8.ValidString(target) && slow.MatchString(target) != matches(pattern, target) {
			t.Errorf("%q on %q", pattern, target)
		}
	})
}

func TestNavigationIsDroppedAndTextIsKept(t *testing.T) {
	for _, page := range []string{
		`<header>drop</header><nav>drop</nav><main><header><h1>keep</h1></header><aside>keep</aside><div class="sidebar">keep</div><nav>drop</nav></main><p>drop`,
		`<div class="sphinxsidebar">drop</div><div role="main"><section id="navigation"><h2>keep<a class="headerlink">drop</a></h2></section></div>`,
		`<div class="navheader">drop</div><div class="sect1">keep</div><div id="footer">drop</div><script>drop</script>`,
		`<div class="sidebar layout"><aside>drop</aside><article><footer>keep</footer></article></div><footer>drop</footer>`,
		`<title>keep</title><main></main><form><input value="drop"><p>keep</form>`,
		`<div class="menu">` + strings.Repeat("<p>keep", 300) + `</div>`,
		`<nav>drop</nav><div class="menu"><h2>keep</h2><p>keep</div>`,
		`<h1>drop</h1><header><h1>keep</h1>drop</header><main>keep</main><footer><h1>drop</h1></footer>`,
		`<header><h1>drop</h1></header><main><h1>keep</h1></main>`,
		`<main hidden>loading</main><p>keep`,
		strings.Repeat("<div>", 1000) + "keep",
	} {
		got, _ := content([]byte(page))
		if strings.Contains(string(got), "drop") || strings.Count(string(got), "keep") != strings.Count(page, "keep") {
			t.Errorf("%.200s gives %.300s", page, got)
		}
	}
}

func TestDirectivesForCrawlers(t *testing.T) {
	for directives, want := range map[string][2]bool{
		"NOINDEX NOFOLLOW": {true, true}, "none": {true, true}, "index,nofollow": {false, true}, "inseam: noindex": {true, false},
		"googlebot: noindex, nofollow": {}, "max-image-preview: none, nofollow": {false, true},
		"unavailable_after: Fri, 25 Jun 2100 15:00:00 GMT, noindex": {true, false},
	} {
		var m markup
		m.obey(directives)
		if got := [2]bool{m.noIndex, m.noFollow}; got != want {
			t.Errorf("%q gives noindex and nofollow %v", directives, got)
		}
	}
}

func FuzzNoLinkLeavesTheScope(f *testing.F) {
	f.Add(`<base href="/docs/a/"><a href="../%2e%2e/x"><a href="b?q=/../c"><meta http-equiv=refresh content="0;url=//x"><main>[a](b.md)`)
	f.Add(`<urlset><url><loc>http://site.test:80/docs//a</loc><lastmod>x</lastmod></url></urlset>`)
	start := &url.URL{Scheme: "https", Host: "site.test", Path: "/docs/"}
	s := newScope(start)
	f.Fuzz(func(t *testing.T, text string) {
		content([]byte(text))
		var m markup
		m.scan([]byte(text))
		links := s.links(m.baseURL(start), append(m.followed(), text))
		for _, l := range append(s.parseSitemap(start, []byte(text)).Pages, s.parseLLMs(start, []byte(text)).Pages...) {
			links = append(links, l.URL)
		}
		for _, link := range links {
			u, inside := s.resolve(link)
			if !inside {
				continue
			}
			if name := s.pathOf(u, true); u.Host != start.Host || !strings.HasPrefix(path.Clean(u.Path)+"/", "/docs/") || name != path.Clean(name) || !utf8.ValidString(name) {
				t.Errorf("%s has the path %q", u, name)
			}
		}
	})
}
