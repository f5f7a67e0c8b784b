// Package s3 is the kind of host that is a bucket, or a prefix in one, on Amazon
// S3 or a store that speaks its protocol.
//
// Requests are signed, and keys found, by minio-go. Its client is not used: it
// cannot make a delete conditional, refuses an endpoint with a path, and fails to
// read an object that has no Last-Modified or an Expires that is no date.
package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const example = "s3://bucket/prefix"

// Kind is "s3".
var Kind = source.Kind{
	Name:     "s3",
	Summary:  "A bucket on Amazon S3 or a compatible store",
	Example:  example,
	Writable: true,
	Settings: []source.Setting{
		{Name: "access_key", Help: "Access key ID; none for a public bucket, or for the server's own AWS credentials", Secret: true},
		{Name: "secret_key", Help: "Secret access key", Secret: true},
		{Name: "session_token", Help: "Session token of a temporary key", Secret: true},
		{Name: "profile", Help: "AWS profile of the server's account, in place of keys; admins only"},
		{Name: "endpoint", Help: "URL of a store other than Amazon's"},
		{Name: "addressing", Help: "host, for a store that wants the bucket in its host name; by default path"},
		{Name: "region", Help: "Region, if the store does not tell it"},
		remote.CA,
	},
	Open: open,
}

type host struct {
	remote.CheckedWriter
	remote.HTTP
	place
	keys *keys
	// trial says that the host is being added, and only its connection tested.
	trial bool

	mu     sync.Mutex
	region string
}

func open(cfg source.Config) (source.Source, error) {
	at, err := locate(cfg)
	if err != nil {
		return nil, err
	}
	h := &host{place: at, trial: cfg.Host == 0, region: cmp.Or(cfg.Options["region"], at.namedRegion, "us-east-1")}
	if !isName(h.region) {
		return nil, model.Invalid.Errorf("%q is not a region", h.region)
	}
	if h.keys, err = newKeys(cfg, at.atAmazon()); err != nil {
		return nil, err
	}
	if h.HTTP, err = remote.NewHTTP(cfg); err != nil {
		return nil, err
	}
	h.CheckedWriter = remote.NewCheckedWriter(h, h.Pacer)
	return h, nil
}

func (h *host) key(p string) string { return h.prefix + source.Unescape(p) }

func (*host) Traits() source.Traits {
	return source.Traits{Parallel: remote.Parallel, Rescan: 5 * time.Minute}
}

// Stat takes only a 404 as a sign that there is no object.
func (h *host) Stat(ctx context.Context, p string) (source.Entry, error) {
	if p != "" {
		res, err := h.head(ctx, p)
		if err == nil {
			return h.describeHead(ctx, p, res)
		}
		if !errors.Is(err, errNoKey) {
			return source.Entry{}, err
		}
	}
	// This also tells a missing bucket, which the answer to HEAD cannot.
	page, err := h.page(ctx, url.Values{"prefix": {h.folderKey(p)}, "max-keys": {"1"}})
	if err == nil && p != "" && len(page.Contents) == 0 {
		err = remote.Missing(p)
	}
	return source.Entry{Path: p, Dir: true}, err
}

// describeHead asks the listing for what a reply to HEAD leaves out. Stores that
// serve a disk give no ETag for a folder, and some give none for a file either.
func (h *host) describeHead(ctx context.Context, p string, res *http.Response) (source.Entry, error) {
	modified, _ := http.ParseTime(res.Header.Get("Last-Modified"))
	o := object{ETag: res.Header.Get("ETag"), Size: res.ContentLength, LastModified: modified}
	if bareETag(o.ETag) != "" && o.Size >= 0 && !modified.IsZero() {
		return o.entry(p), nil
	}
	page, err := h.page(ctx, url.Values{"prefix": {h.key(p)}})
	if err != nil {
		return source.Entry{}, err
	}
	if i := slices.IndexFunc(page.Contents, func(o object) bool { return o.Key == h.key(p) }); i >= 0 {
		return page.Contents[i].entry(p), nil
	}
	if o.Size > 0 && len(page.Contents) == 0 { // the listing lags
		return o.entry(p), nil
	}
	return source.Entry{Path: p, Dir: true}, nil
}

func (h *host) head(ctx context.Context, p string) (*http.Response, error) {
	res, err := h.do(ctx, request{method: http.MethodHead, key: h.key(p)})
	if err == nil {
		remote.Discard(res)
	}
	return res, err
}

func (h *host) Open(ctx context.Context, p string) (io.ReadCloser, error) {
	res, err := h.do(ctx, request{method: http.MethodGet, key: h.key(p)})
	switch {
	case err == nil && res.ContentLength != 0:
		return remote.Decoded(res, p)
	case err == nil: // an empty file, or a folder on stores that have real ones
		remote.Discard(res)
	case !errors.Is(err, errNoKey):
		return nil, err
	}
	entry, err := h.Stat(ctx, p)
	switch {
	case err != nil:
		return nil, err
	case entry.Dir:
		return nil, remote.NoDocument(entry)
	case entry.Size != 0:
		return nil, model.Unavailable.Errorf("%s changed while it was opened", p)
	}
	return http.NoBody, nil
}
