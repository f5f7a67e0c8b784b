package s3

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// maxKeys bounds the memory of one listing.
const maxKeys = 5_000_000

// page is one answer to ListObjectsV2.
type page struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	IsTruncated           bool
	NextContinuationToken string
	EncodingType          string
	Contents              []object
}

type object struct {
	Key, ETag, StorageClass string
	Size                    int64
	LastModified            time.Time
	RestoreStatus           struct{ RestoreExpiryDate string }
}

// entry puts the size and time into the version, beside the ETag. Stores that
// serve a disk leave the ETag empty, or unchanged when a file is edited there.
func (o object) entry(path string) source.Entry {
	modified := o.LastModified.Truncate(time.Second) // all that HEAD tells
	version := fmt.Sprintf("%d %d %s", o.Size, modified.Unix(), bareETag(o.ETag))
	return source.Entry{Path: path, Size: o.Size, Modified: modified, Version: version}
}

func bareETag(etag string) string { return strings.Trim(strings.TrimPrefix(etag, "W/"), `"`) }

// archived reports whether an object has to be restored before it can be read.
func (o object) archived() bool {
	return (o.StorageClass == "GLACIER" || o.StorageClass == "DEEP_ARCHIVE") && o.RestoreStatus.RestoreExpiryDate == ""
}

// List asks for all keys at once: a request for each thousand costs less than
// one for each folder.
func (h *host) List(ctx context.Context, req source.Request) (source.Listing, error) {
	top := ""
	if len(req.Under) == 1 {
		top = req.Under[0]
	}
	query := url.Values{"prefix": {h.folderKey(top)}}
	var flat source.Flat
	for count := 0; count <= maxKeys; {
		page, err := h.page(ctx, query)
		if err != nil {
			return source.Listing{}, err
		}
		for _, o := range page.Contents {
			if entry, ok := h.describe(o); ok {
				flat.Add(entry)
			}
		}
		// A prefix need not exist, so only now can a mistyped one be told.
		if h.trial && h.prefix != "" && len(page.Contents) == 0 && !page.IsTruncated {
			return source.Listing{}, model.Unavailable.Errorf("the bucket has nothing below %s; if that is meant, put an object there first", h.prefix)
		}
		if !page.IsTruncated || h.trial {
			return source.Listing{ReadDir: flat.ReadDir}, nil
		}
		if next := page.NextContinuationToken; next == "" || next == query.Get("continuation-token") {
			return source.Listing{}, model.Unavailable.Errorf("the store cut its listing short; it must support ListObjectsV2")
		}
		query.Set("continuation-token", page.NextContinuationToken)
		count += max(len(page.Contents), 100) // a page may be empty, but not for ever
	}
	return source.Listing{}, model.TooLarge.Errorf("the bucket has over %d objects; add its prefixes as separate hosts", maxKeys)
}

func (h *host) folderKey(dir string) string {
	if dir == "" {
		return h.prefix
	}
	return h.key(dir) + "/"
}

func (h *host) page(ctx context.Context, query url.Values) (page, error) {
	query.Set("list-type", "2")
	query.Set("encoding-type", "url") // XML cannot hold every character that a key can
	var p page
	r := request{method: http.MethodGet, query: query, header: http.Header{"X-Amz-Optional-Object-Attributes": {"RestoreStatus"}}}
	err := remote.Retry(ctx, func() error {
		p = page{}
		return h.call(ctx, r, &p)
	})
	if errors.Is(err, errUnsupported) {
		r.header = nil
		err = h.call(ctx, r, &p)
	}
	if err != nil {
		return p, err
	}
	if p.EncodingType != "url" {
		return p, nil
	}
	for i, o := range p.Contents {
		key, err := url.QueryUnescape(o.Key)
		if err != nil {
			return p, model.Unavailable.Errorf("the store's listing has a malformed key: %w", err)
		}
		p.Contents[i].Key = key
	}
	return p, nil
}

func (h *host) describe(o object) (source.Entry, bool) {
	name, inside := strings.CutPrefix(o.Key, h.prefix)
	if !inside || name == "" || strings.HasSuffix(name, "/") { // the last marks a folder
		return source.Entry{}, false
	}
	entry := o.entry(source.Escape(name))
	if slices.ContainsFunc(strings.Split(name, "/"), func(s string) bool { return !remote.IsSegment(s) }) {
		entry.Path, entry.Skip = "s3:"+url.PathEscape(name), "key with an empty, . or .. segment"
	} else if o.archived() {
		entry.Skip, entry.Archived = "archived; only text that was read before is searched", true
	} else {
		entry.Skip = remote.SkipReason(name)
	}
	return entry, true
}
