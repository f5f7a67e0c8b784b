package web

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
)

// A longer or deeper URL comes from relative links that lead in a circle.
const (
	maxURL   = 800
	maxDepth = 24
)

var (
	// noise matches the query parameters that name a visitor and not a page.
	noise      = regexp.MustCompile(`(?i)^(utm_\w+|fbclid|gclid|msclkid|phpsessid|jsessionid|sessionid|session_id|replytocom)(=|$)`)
	sessionID  = regexp.MustCompile(`(?i);jsessionid=[^/]*`)
	indexPage  = regexp.MustCompile(`(?i)^index\.(html?|php)$`)
	assetTypes = strings.Fields(`.png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .tif .tiff .mp3 .mp4 .m4a .mov .avi .mkv .webm .ogg .wav .flac
		.css .woff .woff2 .ttf .otf .eot .wasm .zip .tar .gz .tgz .bz2 .xz .zst .7z .rar .jar .whl .deb .rpm .apk .exe .msi .dmg .pkg .iso .img .bin .rss .atom`)
)

// scope is the URLs of a host, and their paths in it.
type scope struct {
	start *url.URL
	// base is the path that all are at or below, without a slash at its end.
	base string
}

func newScope(location *url.URL) scope {
	start := canonical(location)
	base := start.Path
	if indexPage.MatchString(path.Base(base)) {
		base = path.Dir(base)
	}
	return scope{start, strings.TrimSuffix(base, "/")}
}

// canonical returns the one spelling of a URL under which it is crawled.
func canonical(u *url.URL) *url.URL {
	c := &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: sessionID.ReplaceAllString(cmp.Or(u.Path, "/"), "")}
	c.Host = strings.TrimSuffix(c.Host, map[string]string{"http": ":80", "https": ":443"}[c.Scheme])
	if strings.Contains(strings.ToUpper(u.RawPath), "%2F") {
		c.RawPath = u.RawPath
	}
	parameters := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(p string) bool { return p == "" || noise.MatchString(p) })
	slices.Sort(parameters)
	c.RawQuery = strings.ReplaceAll(strings.Join(slices.Compact(parameters), "&"), " ", "%20")
	return c
}

// resolve returns an absolute link in canonical form, and whether it is in scope.
func (s scope) resolve(link string) (*url.URL, bool) {
	u, err := url.Parse(link)
	if err != nil || len(link) > maxURL || u.Scheme != "https" && u.Scheme != "http" {
		return nil, false
	}
	u = canonical(u)
	u.Scheme = s.start.Scheme // Old links and sitemaps outlive a site's move to HTTPS.
	rest, below := strings.CutPrefix(u.Path+"/", s.base+"/")
	if u.Host != s.start.Host || !below {
		return nil, false
	}
	rest = strings.TrimSuffix(strings.TrimSuffix(rest, "/"), "/")
	if rest == "" {
		return u, true
	}
	// An escaped dot segment or backslash would take the server above the base.
	segments := strings.Split(rest, "/")
	return u, len(segments) <= maxDepth && remote.SkipReason(rest) == "" && !slices.ContainsFunc(segments, func(s string) bool { return !remote.IsSegment(s) })
}

func isAsset(u *url.URL) bool { return slices.Contains(assetTypes, strings.ToLower(path.Ext(u.Path))) }

// pathOf returns the path of the document at a URL in scope. A page's ends in
// .html, which keeps it apart from the folder of the pages below it.
func (s scope) pathOf(u *url.URL, isHTML bool) string {
	name := strings.TrimPrefix(strings.TrimPrefix(u.Path, s.base), "/")
	if name == "" || strings.HasSuffix(name, "/") {
		name += "index"
		if !isHTML {
			name += path.Ext(u.Path)
		}
	}
	if u.RawQuery != "" {
		query, err := url.PathUnescape(u.RawQuery)
		if err != nil {
			query = u.RawQuery
		}
		name += "?" + strings.NewReplacer("/", "%2F", "\x00", "%00").Replace(query)
	}
	if ext := strings.ToLower(path.Ext(name)); isHTML && ext != ".html" && ext != ".htm" {
		name += ".html"
	}
	return source.Escape(name)
}

// mayBePage guesses from a URL alone whether it is HTML.
func mayBePage(u *url.URL) bool {
	return slices.Contains([]string{"", ".html", ".htm", ".php", ".asp", ".aspx", ".jsp"}, strings.ToLower(path.Ext(u.Path)))
}
