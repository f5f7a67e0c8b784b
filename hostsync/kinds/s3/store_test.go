package s3

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/sourcetest"
)

// store is the bucket "docs" in memory. It ignores conditions.
type store struct {
	mu       sync.Mutex
	objects  map[string]string
	modified map[string]time.Time
	clock    int64
	pageSize int
	// etag, if set, is that of every object.
	etag string
}

func (s *store) put(key, data string) {
	s.clock++
	s.objects[key], s.modified[key] = data, time.Unix(1e9+s.clock, 5e8).UTC()
}

func (s *store) etagOf(key string) string {
	return cmp.Or(s.etag, fmt.Sprintf(`"%x"`, md5.Sum([]byte(s.objects[key]))))
}

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	key := strings.TrimPrefix(r.URL.Path, "/docs/")
	data, found := s.objects[key]
	switch from := r.Header.Get("X-Amz-Copy-Source"); {
	case key == "":
		s.list(w, r.URL.Query())
	case from != "":
		s.put(key, s.objects[strings.TrimPrefix(from, "/docs/")])
		_, _ = io.WriteString(w, "<CopyObjectResult/>")
	case r.Method == http.MethodPut:
		s.put(key, string(body))
		w.Header().Set("ETag", s.etagOf(key))
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
	case !found:
		w.WriteHeader(http.StatusNotFound)
	default:
		w.Header().Set("ETag", s.etagOf(key))
		http.ServeContent(w, r, key, s.modified[key], strings.NewReader(data))
	}
}

func (s *store) list(w io.Writer, query url.Values) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(s.objects)), func(key string) bool {
		return !strings.HasPrefix(key, query.Get("prefix")) || key <= query.Get("continuation-token")
	})
	_, _ = io.WriteString(w, "<ListBucketResult>")
	if len(keys) > s.pageSize {
		keys = keys[:s.pageSize]
		_, _ = fmt.Fprintf(w, "<IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", keys[len(keys)-1])
	}
	for _, key := range keys {
		_, _ = fmt.Fprintf(w, "<Contents><Key>%s</Key><ETag>%s</ETag><Size>%d</Size><LastModified>%s</LastModified></Contents>",
			key, s.etagOf(key), len(s.objects[key]), s.modified[key].Format(time.RFC3339Nano))
	}
	_, _ = io.WriteString(w, "</ListBucketResult>")
}

func newStore() *store {
	return &store{objects: map[string]string{}, modified: map[string]time.Time{}, pageSize: 1000}
}

func (s *store) host(t *testing.T) sourcetest.Host {
	front, wire := sourcetest.NewFront(t, s), new(sourcetest.Wire)
	host := sourcetest.Host{
		Source: sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, front.URL+"/docs", nil, wire)),
		Put: func(files sourcetest.Files) {
			s.mu.Lock()
			defer s.mu.Unlock()
			for key, data := range files {
				s.put(key, data)
			}
		},
	}.Over(wire).Behind(front)
	host.SmallPages = func() { s.pageSize = 3 }
	return host
}

func TestCopesWithFaults(t *testing.T) {
	t.Run("no ETag", func(t *testing.T) {
		sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host { return newStore().host(t) }, sourcetest.Allowances{})
	})
	t.Run("one ETag for all", func(t *testing.T) {
		sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
			s := newStore()
			host := s.host(t)
			host.OmitMetadata = func() { s.etag = `"00000000000000000000000000000000-1"` }
			return host
		}, sourcetest.Allowances{})
	})
}

func TestSlowDownCostsOnePageAndNotTheListing(t *testing.T) {
	s, requests := newStore(), 0
	s.pageSize = 1
	for i := range 200 {
		s.put(fmt.Sprint(i), "x")
	}
	src := sourcetest.Open(t, Kind, serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests++
		if requests%50 == 0 {
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
			return
		}
		s.ServeHTTP(w, r)
	}))
	entries, err := sourcetest.Walk(remote.Background(t.Context()), src)
	if len(entries) != 200 || requests != 204 {
		t.Errorf("%d listed in %d requests (%v)", len(entries), requests, err)
	}
}

func TestReadsGzipEncodedObjects(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, "plain text")
	sourcetest.Must(t, packer.Close())
	stored := map[string]string{"a.md": packed.String(), "a.log.gz": packed.String(), "mislabelled.md": "plain text", "damaged.md": packed.String()[:20]}
	src := sourcetest.Open(t, Kind, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(w, stored[strings.TrimPrefix(r.URL.Path, "/docs/")])
	}))
	for path, want := range map[string]string{"a.md": "plain text", "a.log.gz": packed.String(), "mislabelled.md": "plain text"} {
		if got, err := sourcetest.Read(t.Context(), src, path); err != nil || got != want {
			t.Errorf("%s gives %q (%v)", path, got, err)
		}
	}
	if _, err := sourcetest.Read(t.Context(), src, "damaged.md"); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("half an encoding gives %v", err)
	}
}

func TestOnlyRestoredArchivesAreRead(t *testing.T) {
	entries, err := sourcetest.Walk(t.Context(), sourcetest.Open(t, Kind, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "<ListBucketResult>")
		for key, status := range map[string]string{
			"restored":  "<IsRestoreInProgress>false</IsRestoreInProgress><RestoreExpiryDate>2099-01-01T00:00:00.000Z</RestoreExpiryDate>",
			"restoring": "<IsRestoreInProgress>true</IsRestoreInProgress>",
		} {
			if r.Header.Get("X-Amz-Optional-Object-Attributes") != "RestoreStatus" {
				status = ""
			}
			_, _ = fmt.Fprintf(w, "<Contents><Key>%s</Key><StorageClass>GLACIER</StorageClass><RestoreStatus>%s</RestoreStatus></Contents>", key, status)
		}
		_, _ = io.WriteString(w, "</ListBucketResult>")
	})))
	if len(entries) != 2 || entries["restored"].Skip != "" || !entries["restoring"].Archived {
		t.Errorf("listed %v (%v)", entries, err)
	}
}
