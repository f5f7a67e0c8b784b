package web

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"inseam/hostsync/remote"
	"inseam/indexer/extract"
	"inseam/indexer/extract/charset"
	pages "inseam/indexer/extract/web"
)

const (
	// maxHTML bounds the memory of parsing one page.
	maxHTML = 16 << 20
	// A page that gives no validators is downloaded this often, whatever its sitemap says.
	sitemapTrust = 7 * 24 * time.Hour
)

// page is what a site last answered for a URL.
type page struct {
	Status  int
	Known   validators
	Checked time.Time
	// Redirect is where a redirect leads, and Links has what is in scope of any links.
	Redirect string
	Links    []string
	// Skip is why an answer is no document.
	Skip string

	// Digest is of the body as we keep it, and empty where there is no document.
	Digest   string
	Size     int64
	Modified time.Time
	IsHTML   bool
	Author   string
	// Words is the same for pages that differ only in their numbers.
	Words uint64
}

// visit returns what is at a URL, and asks the site unless the cache will do. With
// an error it returns what was known before.
func (c *crawl) visit(ctx context.Context, u *url.URL, changedBy time.Time) (page, error) {
	file := c.cache.pageFile(u.String())
	old, _ := remote.Load[page](file)
	vouched := old.Digest != "" && old.Known == validators{} && !changedBy.IsZero() && old.Checked.After(changedBy) && time.Since(old.Checked) < sitemapTrust
	if vouched || old.Checked.After(c.began) && old.Status < http.StatusBadRequest {
		return old, nil
	}
	p, err := c.download(ctx, u, old)
	if err != nil {
		return old, err
	}
	if p.Status >= http.StatusBadRequest && p.Status != http.StatusNotFound && p.Status != http.StatusGone && (old.Digest != "" || p.Status >= http.StatusInternalServerError) {
		return old, refusal(p.Status)
	}
	if err := remote.Save(file, p); err != nil {
		return old, diskError{err}
	}
	return p, nil
}

// refusal is a site's answer that it will not give a page now.
type refusal int

func (r refusal) Error() string {
	return "the site answers HTTP " + strconv.Itoa(int(r)) + " " + http.StatusText(int(r))
}

// download returns old if the site says that it still holds.
func (h *host) download(ctx context.Context, u *url.URL, old page) (p page, err error) {
	err = remote.Retry(ctx, func() error {
		asked := time.Now()
		res, err := h.get(ctx, u, old.Known)
		if err != nil {
			return err
		}
		defer remote.Discard(res)
		p = page{Status: res.StatusCode}
		switch to := redirectOf(res); {
		case res.StatusCode == http.StatusNotModified && old.Known != validators{}:
			p = old
		case to != nil:
			p.Redirect, p.Links = to.String(), h.scope.links(u, []string{to.String()})
		case res.StatusCode == http.StatusOK:
			err = h.read(res, &p)
		}
		p.Checked = asked
		if p.Digest == old.Digest {
			p.Modified = cmp.Or(old.Modified, p.Modified)
		}
		return err
	})
	return p, err
}

var assetMime = regexp.MustCompile(`^(image|audio|video|font)/|css$|javascript$|(rss|atom)\+xml$`)

// read fills in a page from a reply, and keeps its body if that is a document.
func (h *host) read(res *http.Response, p *page) error {
	p.Known = validatorsOf(res)
	p.Modified, _ = http.ParseTime(res.Header.Get("Last-Modified"))
	media, parameters, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	p.IsHTML = media == "text/html" || media == "application/xhtml+xml" || media == "" && mayBePage(res.Request.URL)
	limit := int64(extract.MaxBytes)
	if p.IsHTML {
		limit = maxHTML
	}
	if assetMime.MatchString(media) {
		return nil
	}
	if res.ContentLength > limit {
		p.Skip = "too large"
		return nil
	}
	decoded, err := remote.Decoded(res, "")
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: decoded, N: limit + 1}
	body := io.Reader(limited)
	var found markup
	for _, directives := range res.Header.Values("X-Robots-Tag") {
		found.obey(directives)
	}
	if p.IsHTML {
		text, err := io.ReadAll(limited)
		if err != nil {
			return err
		}
		text, _ = charset.Decode(text, parameters["charset"])
		text = pages.WithoutEmptyRawTags(text)
		found.scan(text)
		text, p.Words = content(text)
		body, p.Author = bytes.NewReader(text), found.author
		p.Links = h.scope.links(found.baseURL(res.Request.URL), found.followed())
	}
	if found.noIndex {
		p.Skip = "the site asks that it is not indexed"
		return nil
	}
	p.Digest, p.Size, err = h.cache.keepBody(body)
	if limited.N == 0 {
		p.Digest, p.Skip = "", "too large"
	}
	return err
}
