package s3

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"maps"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/s3utils"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// storedAs names the headers that say how an object is kept, which a copy loses.
var storedAs = []string{"X-Amz-Storage-Class", "X-Amz-Server-Side-Encryption", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"}

// servedAs names those that a new object loses too. Mounts keep a file's mode
// and owner in the last three; other metadata may describe the old bytes.
var servedAs = []string{"Content-Type", "Cache-Control", "Content-Disposition", "Content-Language", "X-Amz-Meta-Mode", "X-Amz-Meta-Uid", "X-Amz-Meta-Gid"}

func (h *host) Put(ctx context.Context, old source.Entry, data []byte) (source.Entry, error) {
	r := request{method: http.MethodPut, key: h.key(old.Path), body: data}
	conditions := http.Header{"If-None-Match": {"*"}}
	if old.Version == "" {
		r.header = http.Header{"Content-Type": {cmp.Or(mime.TypeByExtension(path.Ext(old.Path)), http.DetectContentType(data))}}
	} else {
		conditions = ifMatch("If-Match", old)
		var err error
		if r.header, err = h.inherit(ctx, old, storedAs, servedAs); err != nil {
			return source.Entry{}, err
		}
	}
	sent := object{Size: int64(len(data))}
	err := conditionally(r, conditions, func(r request) error {
		res, err := h.do(ctx, r)
		if err == nil {
			remote.Discard(res)
			sent.ETag = res.Header.Get("ETag")
		}
		return err
	})
	if err != nil {
		return source.Entry{}, err
	}
	// Only the store knows the object's time. If it does not tell, or has another
	// object there already, the version matches none, and the next sync reads it.
	entry, err := h.Stat(ctx, old.Path)
	if err != nil || entry.Size != sent.Size || etag(entry) != "" && sent.ETag != "" && etag(entry) != bareETag(sent.ETag) {
		entry = sent.entry(old.Path)
		entry.Modified = time.Now()
	}
	return entry, nil
}

func (h *host) Delete(ctx context.Context, old source.Entry) error {
	return conditionally(request{method: http.MethodDelete, key: h.key(old.Path)}, ifMatch("If-Match", old), func(r request) error {
		res, err := h.do(ctx, r)
		if err == nil {
			remote.Discard(res)
		}
		return err
	})
}

// Rename copies and then deletes, as S3 has no other way. If it is interrupted,
// both objects exist.
func (h *host) Rename(ctx context.Context, old source.Entry, to string) (source.Entry, error) {
	header, err := h.inherit(ctx, old, storedAs)
	if err != nil {
		return source.Entry{}, err
	}
	header.Set("X-Amz-Copy-Source", s3utils.EncodePath("/"+h.bucket+"/"+h.key(old.Path)))
	maps.Copy(header, ifMatch("X-Amz-Copy-Source-If-Match", old))
	// A copy can fail after its status of 200 was sent.
	var result struct {
		XMLName xml.Name
		Code    string
	}
	copyTo := request{method: http.MethodPut, key: h.key(to), header: header}
	if err := conditionally(copyTo, http.Header{"If-None-Match": {"*"}}, func(r request) error { return h.call(ctx, r, &result) }); err != nil {
		return source.Entry{}, err
	}
	if result.XMLName.Local == "Error" {
		return source.Entry{}, model.Unavailable.Errorf("the store could not copy the object: %.60s", result.Code)
	}
	entry, err := h.Stat(ctx, to)
	if err != nil {
		return source.Entry{}, err
	}
	// A guard of its own checks the object again, and repeats only this step.
	if err := remote.NewCheckedWriter(h, h.Pacer).Remove(ctx, old.Path, old.Version); err != nil {
		return source.Entry{}, model.KindOf(err).Errorf("%s was copied to %s, but not removed: %w", old.Path, to, err)
	}
	return entry, nil
}

// Tidy has nothing to do: an object appears whole or not at all.
func (*host) Tidy(context.Context, string) error { return nil }

func (h *host) inherit(ctx context.Context, old source.Entry, lists ...[]string) (http.Header, error) {
	res, err := h.head(ctx, old.Path)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	for _, names := range lists {
		for _, name := range names {
			if value := res.Header.Get(name); value != "" {
				header.Set(name, value)
			}
		}
	}
	return header, nil
}

// conditionally sends r with the conditions, or without to a store that says it has none.
func conditionally(r request, conditions http.Header, send func(request) error) error {
	guarded := r
	guarded.header = conditions
	maps.Copy(conditions, r.header)
	if err := send(guarded); !errors.Is(err, errUnsupported) {
		return err
	}
	return send(r)
}

// ifMatch returns a condition on an entry's ETag, or none if it has no ETag.
func ifMatch(name string, e source.Entry) http.Header {
	if etag(e) == "" {
		return http.Header{}
	}
	return http.Header{name: {`"` + etag(e) + `"`}}
}

// etag returns the last part of a version that object.entry made.
func etag(e source.Entry) string {
	parts := strings.SplitN(e.Version, " ", 3)
	return parts[len(parts)-1]
}
