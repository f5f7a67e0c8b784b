package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	// stepTime is how long a crawl goes on before what it found is made searchable.
	stepTime = 10 * time.Second
	// Calendars and generated queries never end, but soon say nothing new. A page
	// repeats if an earlier one had the same words, numbers aside. Links are followed
	// through maxRepeats such pages in a row, and to maxAfterRepeats URLs in all.
	maxRepeats      = 10
	maxAfterRepeats = 1000
)

// link is a URL in scope that is to be visited.
type link struct {
	URL string
	// ChangedBy is when the page last changed at the latest, if a sitemap says.
	ChangedBy time.Time
	// repeats counts the repeating pages in a row that led here.
	repeats int
	// redirected says that a redirect led here. A second in a row counts as a repeat.
	redirected bool
}

// crawl is one breadth-first walk of a site. Its outcome does not depend on the
// order in which replies come.
type crawl struct {
	*host
	began  time.Time
	robots robots
	// llms has the links of llms.txt. They come last, as most are pages again in Markdown.
	queue, llms []link
	// seen has each URL that was queued, and the key of each guide.
	seen                  map[string]bool
	visited, afterRepeats int
	documents             map[string]document
	digests               map[string]bool
	words                 map[uint64]bool
	// incomplete is why pages may be missing.
	incomplete error
}

// begin reads the site's guides, and fails unless there is a page to start from.
func (h *host) begin(ctx context.Context) (c *crawl, err error) {
	c = &crawl{host: h, began: h.cache.began(), seen: map[string]bool{}, documents: map[string]document{}, digests: map[string]bool{}, words: map[uint64]bool{}}
	if c.robots, err = c.readRobots(ctx); err != nil {
		return nil, err
	}
	h.site.SetGap(max(h.gap, c.robots.Delay))
	noStart := c.checkStart(ctx)
	if h.trial && noStart == nil {
		return c, nil
	}
	mapped, err := c.readLists(ctx, append([]string{h.scope.base + "/sitemap.xml", "/sitemap.xml"}, c.robots.Sitemaps...), h.scope.parseSitemap)
	if err != nil {
		return nil, err
	}
	if c.llms, err = c.readLists(ctx, []string{h.scope.base + "/llms.txt", "/llms.txt"}, h.scope.parseLLMs); err != nil {
		return nil, err
	}
	if noStart != nil && (len(mapped)+len(c.llms) == 0 || !errors.Is(noStart, errNoPage)) {
		return nil, noStart
	}
	c.enqueue(link{URL: h.scope.start.String()})
	for _, l := range mapped {
		c.enqueue(l)
	}
	if h.trial {
		return c, nil
	}
	return c, h.cache.begin(c.began)
}

var errNoPage = model.Unavailable.Errorf("the site has no page at that URL")

// checkStart follows the host's own URL to a page.
func (c *crawl) checkStart(ctx context.Context) error {
	u := c.scope.start
	for range maxRedirects + 1 {
		if !c.robots.allows(u.RequestURI()) {
			return model.Forbidden.Errorf("the site's robots.txt does not allow %s to the user agent %s", u.RequestURI(), agent)
		}
		p, err := c.visit(ctx, u, time.Time{})
		if _, refused := errors.AsType[refusal](err); refused {
			return model.Unavailable.Errorf("%w", err)
		}
		switch {
		case err != nil || p.Status == http.StatusOK:
			return err
		case p.Status == http.StatusNotFound || p.Status == http.StatusGone:
			return errNoPage
		case p.Status == http.StatusUnauthorized:
			return model.Forbidden.Errorf("%w; check the option user and the secret password", refusal(p.Status))
		case p.Redirect == "":
			return model.Forbidden.Errorf("%w", refusal(p.Status))
		}
		next, inside := c.scope.resolve(p.Redirect)
		if !inside || next.String() == u.String() {
			to, _, _ := strings.Cut(p.Redirect, "?")
			return model.Unavailable.Errorf("the site redirects to %.200s, which is not below the location; use that as the location if it is what you want", to)
		}
		u = next
	}
	return model.Unavailable.Errorf("the site redirects in a loop")
}

func (c *crawl) enqueue(l link) {
	if c.seen[l.URL] {
		return
	}
	u, inside := c.scope.resolve(l.URL)
	if !inside || isAsset(u) {
		return
	}
	switch guess := c.scope.pathOf(u, mayBePage(u)); {
	case c.visited > 0 && c.excludes(guess):
	case !c.robots.allows(u.RequestURI()):
		c.skip(u, "robots.txt does not allow it")
	case l.repeats > maxRepeats || l.repeats > 0 && c.afterRepeats >= maxAfterRepeats:
		c.skip(u, "only pages that repeat others link to it, as in an endless calendar")
	case c.visited >= c.maxPages:
		c.incomplete = model.TooLarge.Errorf("the site has over %d URLs; exclude some, or raise the option %s", c.maxPages, maxPages.Name)
	default:
		c.seen[l.URL] = true
		c.visited++
		c.afterRepeats += min(l.repeats, 1)
		c.queue = append(c.queue, l)
	}
}

// advance visits the queue for a while, and reports whether any is left.
func (c *crawl) advance(ctx context.Context) (more bool, err error) {
	for start := time.Now(); ; {
		if len(c.queue) == 0 {
			c.enqueueLLMs()
		}
		if len(c.queue) == 0 || time.Since(start) > stepTime {
			return len(c.queue) > 0, nil
		}
		batch := c.queue[:min(len(c.queue), 4*parallel)]
		c.queue = c.queue[len(batch):]
		if err := c.visitAll(ctx, batch); err != nil {
			return false, err
		}
	}
}

func (c *crawl) enqueueLLMs() {
	for _, l := range c.llms {
		stem, isMarkdown := strings.CutSuffix(l.URL, ".md")
		folder := strings.TrimSuffix(strings.TrimSuffix(stem, ".html"), "index")
		twin := c.seen[stem] || c.seen[stem+"/"] || c.seen[stem+".html"] || c.seen[folder]
		if !isMarkdown || !twin {
			c.enqueue(l)
		}
	}
	c.llms = nil
}

func (c *crawl) visitAll(ctx context.Context, batch []link) error {
	urls, pages, failures := make([]*url.URL, len(batch)), make([]page, len(batch)), make([]error, len(batch))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, l := range batch {
		urls[i], _ = c.scope.resolve(l.URL)
		group.Go(func() error {
			pages[i], failures[i] = c.visit(ctx, urls[i], l.ChangedBy)
			return nil
		})
	}
	_ = group.Wait() // Failures are in their slice.
	if err := c.checkFailures(ctx, failures); err != nil {
		return err
	}
	for i, l := range batch {
		c.record(l, urls[i], pages[i], failures[i])
	}
	return nil
}

// checkFailures tells a site that is off, which ends the crawl, from bad pages, which do not.
func (c *crawl) checkFailures(ctx context.Context, failures []error) error {
	err := errors.Join(failures...)
	if disk, ours := errors.AsType[diskError](err); ours {
		return disk.error
	}
	if err != nil {
		_, err = c.readRobots(ctx)
	}
	return err
}

// record lists what was found at a link, and queues the links there.
func (c *crawl) record(l link, u *url.URL, p page, failure error) {
	switch {
	case failure != nil || p.Digest != "" && (!p.IsHTML || !c.digests[p.Digest]):
		c.list(u, p, failure)
	case p.Skip != "":
		c.skip(u, p.Skip)
	case p.Status >= http.StatusBadRequest && p.Status != http.StatusNotFound && p.Status != http.StatusGone:
		c.skip(u, refusal(p.Status).Error())
	case p.Redirect != "" && len(p.Links) == 0:
		c.skip(u, "it redirects out of the location")
	}
	repeats := 0
	if c.words[p.Words] && p.IsHTML || p.Redirect != "" && (l.redirected || l.repeats > 0) {
		repeats = l.repeats + 1
	}
	if p.IsHTML {
		c.digests[p.Digest], c.words[p.Words] = true, true
	}
	for _, address := range p.Links {
		c.enqueue(link{URL: address, repeats: repeats, redirected: p.Redirect != ""})
	}
}

func (c *crawl) list(u *url.URL, p page, failure error) {
	isHTML := p.IsHTML || p.Digest == "" && mayBePage(u)
	doc := document{URL: u.String(), Entry: source.Entry{Path: c.scope.pathOf(u, isHTML), Size: p.Size, Modified: p.Modified, Version: p.Digest}}
	if isHTML {
		doc.Fields = doc.Fields.With("type", "web").With("author", p.Author).With("url", doc.URL)
	}
	if failure != nil {
		doc.Version, doc.Failure = "unread", failure.Error()
	}
	// Two URLs may have one path, as /a and /a.html do.
	stem, ext := strings.TrimSuffix(doc.Path, path.Ext(doc.Path)), path.Ext(doc.Path)
	for c.documents[doc.Path].URL != "" {
		stem += "~"
		doc.Path = stem + ext
	}
	c.documents[doc.Path] = doc
}

// skip tells a person why a URL is no document, for the first so many.
func (c *crawl) skip(u *url.URL, reason string) {
	name := c.scope.pathOf(u, mayBePage(u))
	if _, taken := c.documents[name]; !taken && len(c.documents) < 2*c.maxPages {
		c.documents[name] = document{Entry: source.Entry{Path: name, Skip: reason}}
	}
}

// listing reports an incomplete crawl at its root.
func (c *crawl) listing(more bool) source.Listing {
	var flat source.Flat
	for _, doc := range c.documents {
		flat.Add(doc.Entry)
	}
	incomplete := c.incomplete
	return source.Listing{More: more, ReadDir: func(ctx context.Context, dir string) ([]source.Entry, error) {
		entries, _ := flat.ReadDir(ctx, dir) // It never fails.
		if dir == "" && !more {
			return entries, incomplete
		}
		return entries, nil
	}}
}
