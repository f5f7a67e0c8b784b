package web

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"inseam/hostsync/remote"
	"inseam/indexer/extract/charset"
	"inseam/storage/model"
)

const (
	// maxSitemap is the size that the sitemap protocol allows.
	maxSitemap  = 50 << 20
	maxSitemaps = 200
)

// guide is what a file for crawlers says: robots.txt, a sitemap or llms.txt.
type guide struct {
	Known  validators
	Robots robots
	// Pages has only those in scope. Sitemaps are those of an index.
	Pages    []link
	Sitemaps []string
}

// readGuide asks whether a guide has changed, and parses it if so. One that the
// site does not have, or denies, is empty.
func (c *crawl) readGuide(ctx context.Context, u *url.URL, limit int64, parse func(at *url.URL, text []byte) guide) (g guide, err error) {
	key := "guide " + u.String()
	c.seen[key] = true
	old, _ := remote.Load[guide](c.cache.pageFile(key))
	err = remote.Retry(ctx, func() error {
		res, err := c.follow(ctx, u, old.Known)
		if err != nil {
			return err
		}
		defer remote.Discard(res)
		switch {
		case res.StatusCode == http.StatusNotModified:
			g = old
			return nil
		case res.StatusCode >= http.StatusInternalServerError:
			return remote.Refusal(res)
		case res.StatusCode != http.StatusOK:
			return nil
		}
		body, err := remote.Decoded(res, "")
		if err != nil {
			return err
		}
		plain, err := remote.Gunzip(body) // sitemap.xml.gz
		if err != nil {
			return err
		}
		text, err := io.ReadAll(io.LimitReader(plain, limit))
		if err != nil {
			return err
		}
		text, _ = charset.Decode(text, "")
		g = parse(res.Request.URL, text)
		g.Known = validatorsOf(res)
		return remote.Save(c.cache.pageFile(key), g)
	})
	if err != nil {
		return old, fmt.Errorf("%s: %w", u.Redacted(), err)
	}
	return g, nil
}

// readRobots fails where robots.txt cannot be read, as nothing is then known to be allowed.
func (c *crawl) readRobots(ctx context.Context) (robots, error) {
	g, err := c.readGuide(ctx, c.at("/robots.txt"), maxRobots, func(_ *url.URL, text []byte) guide { return guide{Robots: parseRobots(string(text))} })
	return g.Robots, err
}

func (c *crawl) at(path string) *url.URL {
	return &url.URL{Scheme: c.scope.start.Scheme, Host: c.scope.start.Host, Path: path}
}

// readLists returns the pages that some sitemaps or llms.txt name. One that cannot
// be read now counts as it was.
func (c *crawl) readLists(ctx context.Context, lists []string, parse func(*url.URL, []byte) guide) (pages []link, err error) {
	for i, read := 0, 0; i < len(lists) && read < maxSitemaps && len(pages) <= c.maxPages; i++ {
		u, err := c.scope.start.Parse(lists[i])
		if err != nil || c.seen["guide "+u.String()] || u.Host == c.scope.start.Host && !c.robots.allows(u.RequestURI()) {
			continue
		}
		read++
		g, err := c.readGuide(ctx, u, maxSitemap, parse)
		if err != nil && ctx.Err() != nil {
			return nil, err
		}
		if err != nil && model.KindOf(err) != model.Forbidden && len(g.Pages)+len(g.Sitemaps) == 0 {
			c.incomplete = model.Forbidden.Errorf("a list of the site's pages cannot be read (%s)", err.Error())
		}
		pages, lists = append(pages, g.Pages...), append(lists, g.Sitemaps...)
	}
	return pages, nil
}

type sitemapEntry struct {
	Loc     string `xml:"loc"`
	LastMod string `xml:"lastmod"`
}

// parseSitemap reads as much as it can of a sitemap, an index of them, or a list of URLs.
func (s scope) parseSitemap(_ *url.URL, text []byte) (g guide) {
	var sitemap struct {
		Pages    []sitemapEntry `xml:"url"`
		Sitemaps []sitemapEntry `xml:"sitemap"`
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("http")) {
		for address := range strings.FieldsSeq(string(text)) {
			sitemap.Pages = append(sitemap.Pages, sitemapEntry{Loc: address})
		}
	} else {
		decoder := xml.NewDecoder(bytes.NewReader(text))
		decoder.Strict, decoder.CharsetReader = false, func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		_ = decoder.Decode(&sitemap) // Many sites answer any unknown URL with a page.
	}
	for _, entry := range sitemap.Pages {
		if u, inside := s.resolve(strings.TrimSpace(entry.Loc)); inside {
			g.Pages = append(g.Pages, link{URL: u.String(), ChangedBy: latestTime(strings.TrimSpace(entry.LastMod))})
		}
	}
	for _, entry := range sitemap.Sitemaps {
		g.Sitemaps = append(g.Sitemaps, strings.TrimSpace(entry.Loc))
	}
	return g
}

// latestTime returns the last moment that a sitemap's lastmod may mean, or zero.
func latestTime(lastMod string) time.Time {
	if day, err := time.Parse(time.DateOnly, lastMod); err == nil {
		return day.Add(36 * time.Hour) // its end, in any time zone
	}
	moment, _ := time.Parse(time.RFC3339, lastMod)
	return moment
}

var markdownLink = regexp.MustCompile(`\]\(<?([^\s()<>]+)`)

// parseLLMs reads the links of an llms.txt.
func (s scope) parseLLMs(at *url.URL, text []byte) (g guide) {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		return g
	}
	var targets []string
	for _, match := range markdownLink.FindAllSubmatch(text, -1) {
		targets = append(targets, string(match[1]))
	}
	for _, address := range s.links(at, targets) {
		g.Pages = append(g.Pages, link{URL: address})
	}
	return g
}

// links returns those of a document's links that are in scope, each once.
func (s scope) links(base *url.URL, targets []string) (links []string) {
	seen := map[string]bool{}
	for _, target := range targets {
		absolute, err := base.Parse(strings.TrimSpace(target))
		if err != nil {
			continue
		}
		if u, inside := s.resolve(absolute.String()); inside && !seen[u.String()] {
			seen[u.String()] = true
			links = append(links, u.String())
		}
	}
	return links
}
