package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"inseam/hostsync/guard"
	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// parallel is how many requests may be under way.
const parallel = 4

// maxRedirects is how many are followed to a robots.txt, a sitemap or the first page.
const maxRedirects = 5

// client makes a host's requests.
type client struct {
	site remote.HTTP
	// outside is for other origins, where a site may keep its robots.txt or sitemaps.
	// Whoever added the host, it reaches public addresses only, and has no credential.
	outside        remote.HTTP
	origin         *url.URL
	user, password string
	gap            time.Duration
}

func newClient(cfg source.Config, origin *url.URL, user string) (*client, error) {
	perSecond, err := remote.Number(cfg, rate, defaultRate)
	if err != nil {
		return nil, err
	}
	c := &client{origin: origin, user: user, password: cfg.Secrets[remote.Password.Name], gap: time.Duration(float64(time.Second) / perSecond)}
	if c.user != "" && c.password == "" {
		return nil, model.Invalid.Errorf("a user needs the secret password (--secret-file password=PATH, or INSEAM_SECRET_PASSWORD)")
	}
	if c.site, err = remote.NewHTTP(cfg); err != nil {
		return nil, err
	}
	if c.outside, err = remote.NewHTTP(source.Config{Dial: guard.Dial}); err != nil {
		return nil, err
	}
	c.site.SetGap(c.gap)
	c.outside.SetGap(c.gap)
	return c, nil
}

func (c *client) Throttled() string { return c.site.Throttled() }

func (c *client) Close() error { return errors.Join(c.site.Close(), c.outside.Close()) }

// validators let a server answer that nothing has changed.
type validators struct{ ETag, LastModified string }

func validatorsOf(res *http.Response) validators {
	v := validators{ETag: res.Header.Get("ETag")}
	// A page that changed in the second of the reply may change again within it.
	if modified, err := http.ParseTime(res.Header.Get("Last-Modified")); err == nil && modified.Before(remote.ServerTime(res)) {
		v.LastModified = res.Header.Get("Last-Modified")
	}
	return v
}

// get follows no redirect.
func (c *client) get(ctx context.Context, u *url.URL, known validators) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, remote.Explain(err)
	}
	req.Header.Set("Accept", "text/html,*/*;q=0.8")
	req.Header.Set("Accept-Encoding", "gzip")
	if plain, packed := strings.CutSuffix(known.ETag, `-gzip"`); packed {
		// Apache marks the ETag of what it compresses, and then does not know it.
		req.Header.Set("If-None-Match", known.ETag+", "+plain+`"`)
	} else if known.ETag != "" {
		req.Header.Set("If-None-Match", known.ETag)
	}
	if known.LastModified != "" {
		req.Header.Set("If-Modified-Since", known.LastModified)
	}
	if !remote.SameOrigin(c.origin, canonical(u)) {
		return c.outside.Send(req)
	}
	if c.user != "" {
		req.SetBasicAuth(c.user, c.password)
	}
	return c.site.Send(req)
}

// follow is get through redirects, wherever they lead.
func (c *client) follow(ctx context.Context, u *url.URL, known validators) (*http.Response, error) {
	for redirects := 0; ; redirects++ {
		res, err := c.get(ctx, u, known)
		if err != nil {
			return nil, err
		}
		if u = redirectOf(res); u == nil || redirects == maxRedirects {
			return res, nil
		}
		remote.Discard(res)
	}
}

// redirectOf returns nil for a reply that is no redirect.
func redirectOf(res *http.Response) *url.URL {
	if res.StatusCode/100 != 3 || res.StatusCode == http.StatusNotModified {
		return nil
	}
	to, _ := res.Location()
	return to
}
