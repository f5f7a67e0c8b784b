// Package s3 is the kind of host that is a bucket, or a prefix in one, on Amazon
// S3 or a store that speaks its protocol. A file's version is its ETag.
package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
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
		{Name: "access_key", Help: "Access key ID; none for a public bucket", Secret: true},
		{Name: "secret_key", Help: "Secret access key", Secret: true},
		{Name: "session_token", Help: "Session token of a temporary key", Secret: true},
		{Name: "endpoint", Help: "URL of a store other than Amazon's"},
		{Name: "addressing", Help: "host, for a store that wants the bucket in its host name; by default path"},
		{Name: "region", Help: "Region, if the store does not tell it"},
		remote.CA,
	},
	Open: open,
}

type host struct {
	remote.Guard
	remote.HTTP
	place
	accessKey, secretKey, sessionToken string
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
	h := &host{
		place:        at,
		trial:        cfg.Host == 0,
		region:       cmp.Or(cfg.Options["region"], at.namedRegion, "us-east-1"),
		accessKey:    strings.TrimSpace(cfg.Secrets["access_key"]),
		secretKey:    strings.TrimSpace(cfg.Secrets["secret_key"]),
		sessionToken: strings.TrimSpace(cfg.Secrets["session_token"]),
	}
	switch {
	case !isName(h.region):
		return nil, model.Invalid.Errorf("%q is not a region", h.region)
	case (h.accessKey == "") != (h.secretKey == ""):
		return nil, model.Invalid.Errorf("give both of the secrets access_key and secret_key")
	}
	h.Guard = remote.NewGuard(h)
	if h.HTTP, err = remote.NewHTTP(cfg); err != nil {
		return nil, err
	}
	return h, nil
}

func (h *host) key(p string) string { return h.prefix + source.Unescape(p) }

func (*host) Traits() source.Traits {
	return source.Traits{Parallel: remote.Parallel, Rescan: 5 * time.Minute}
}

func (h *host) Stat(ctx context.Context, p string) (source.Entry, error) {
	if p != "" {
		res, err := h.head(ctx, p)
		if err == nil {
			modified, _ := http.ParseTime(res.Header.Get("Last-Modified"))
			return source.Entry{Path: p, Size: res.ContentLength, Modified: modified, Version: version(res.Header.Get("ETag"))}, nil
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

func (h *host) head(ctx context.Context, p string) (*http.Response, error) {
	res, err := h.do(ctx, request{method: http.MethodHead, key: h.key(p)})
	if err != nil {
		return nil, err
	}
	remote.Discard(res)
	if res.Header.Get("ETag") == "" { // a folder, on stores that have real ones
		return nil, errNoKey
	}
	return res, nil
}

func (h *host) Open(ctx context.Context, p string) (io.ReadCloser, error) {
	res, err := h.do(ctx, request{method: http.MethodGet, key: h.key(p)})
	switch {
	case err == nil && res.ContentLength != 0:
		return res.Body, nil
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

func version(etag string) string { return strings.Trim(strings.TrimPrefix(etag, "W/"), `"`) }
