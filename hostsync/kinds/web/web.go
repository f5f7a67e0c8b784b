// Package web is the kind of host that is a web site, or the part of one at and
// below a URL.
//
// Each look is a crawl from that URL, the sitemaps and llms.txt. What was learned
// of each URL is cached, so a later crawl asks only whether it changed, and one
// that was interrupted goes on where it was. A page is gone when the site says
// so, or nothing links to it any more; one that cannot be read keeps its text.
package web

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	example         = "https://docs.example.org/guide/"
	defaultRate     = 4
	defaultMaxPages = 20_000
)

var (
	rate     = source.Setting{Name: "rate", Help: "Most requests in a second; by default 4"}
	maxPages = source.Setting{Name: "max_pages", Help: "Most URLs that one crawl visits; by default 20000"}
)

// Kind is "web".
var Kind = source.Kind{
	Name:    "web",
	Summary: "A documentation site, wiki or blog, at and below a URL",
	Example: example,
	Settings: []source.Setting{
		rate, maxPages, remote.User,
		{Name: remote.Password.Name, Help: "Password, for a site behind Basic authentication", Secret: true, Unprompted: true},
		remote.CA,
	},
	Open: open,
}

type host struct {
	*client
	scope    scope
	cache    *cache
	maxPages int
	excludes func(path string) bool
	// trial says that the host is being added, and only its connection tested.
	trial bool

	// crawling guards crawl, which is nil between two.
	crawling *semaphore.Weighted
	crawl    *crawl
}

func open(cfg source.Config) (source.Source, error) {
	start, err := remote.ParseURL(cfg.Location, example, "https", "http")
	if err != nil {
		return nil, err
	}
	limit, err := remote.Number(cfg, maxPages, defaultMaxPages)
	if err != nil {
		return nil, err
	}
	h := &host{scope: newScope(start), maxPages: max(int(limit), 1), excludes: cfg.Excludes, trial: cfg.Host == 0, crawling: semaphore.NewWeighted(1)}
	h.cache = newCache(cfg, h.scope.start.String())
	h.client, err = newClient(cfg, h.scope.start, remote.UserOf(cfg, start))
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (*host) Traits() source.Traits {
	return source.Traits{Parallel: parallel, Rescan: 6 * time.Hour, GivesFields: true}
}

// List crawls for a while, and lists what the crawl has found so far.
func (h *host) List(ctx context.Context, _ source.Request) (source.Listing, error) {
	if err := h.crawling.Acquire(ctx, 1); err != nil {
		return source.Listing{}, remote.Explain(err)
	}
	defer h.crawling.Release(1)
	c, err := h.crawl, error(nil)
	h.crawl = nil
	if c == nil {
		if c, err = h.begin(ctx); err != nil {
			return source.Listing{}, err
		}
	}
	if h.trial {
		return source.Listing{ReadDir: new(source.Flat).ReadDir}, nil
	}
	more, err := c.advance(ctx)
	if err != nil {
		return source.Listing{}, err
	}
	if more {
		h.crawl = c
		h.cache.add(c.documents)
	} else if err := h.cache.finish(c.documents, c.seen); err != nil {
		return source.Listing{}, err
	}
	return c.listing(more), nil
}

// Stat answers from the last crawl, as only a crawl tells which URL a path has.
func (h *host) Stat(_ context.Context, path string) (source.Entry, error) {
	doc, err := h.cache.find(path)
	return doc.Entry, err
}

// Open gives the bytes that the crawl downloaded, or downloads them again.
func (h *host) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	doc, err := h.cache.find(path)
	switch {
	case err != nil:
		return nil, err
	case doc.Dir || doc.Skip != "":
		return nil, remote.NoDocument(doc.Entry)
	case doc.Failure != "":
		// The next crawl tries again. Any other kind of error would start that at once.
		return nil, model.Forbidden.Errorf("%s", doc.Failure)
	}
	if file, err := os.Open(h.cache.bodyFile(doc.Version)); err == nil {
		return file, nil
	}
	u, inside := h.scope.resolve(doc.URL)
	if !inside {
		return nil, remote.Missing(path)
	}
	p, err := h.download(ctx, u, page{})
	switch {
	case err != nil:
		return nil, err
	case p.Status == http.StatusOK && p.Digest != "":
		file, err := os.Open(h.cache.bodyFile(p.Digest))
		return file, remote.Explain(err)
	}
	return nil, model.Forbidden.Errorf("the site no longer gives the page (HTTP %d)", p.Status)
}

// Trim implements source.Cacher. It keeps no body, since no crawl needs an earlier one.
func (h *host) Trim(context.Context, func(path, version string) bool) error {
	h.cache.prune("bodies", func(file string, _ time.Time) bool { return !strings.HasPrefix(filepath.Base(file), partPrefix) })
	return nil
}
