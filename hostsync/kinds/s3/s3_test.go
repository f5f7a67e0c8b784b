package s3

import (
	"encoding/xml"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

func serve(t *testing.T, handler http.HandlerFunc) source.Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return sourcetest.Config(t, Kind, server.URL+"/docs", sourcetest.Settings{"access_key": "KEYID", "secret_key": "hunter2"}, new(sourcetest.Wire))
}

func listing(truncated string, keys ...string) string {
	body := "<ListBucketResult><EncodingType>url</EncodingType>" + truncated
	for _, key := range keys {
		body += "<Contents><Key>" + key + `</Key><ETag>"1"</ETag><Size>1</Size></Contents>`
	}
	return body + "</ListBucketResult>"
}

func TestLearnsTheRegionAndSkipsKeysThatAreNoPaths(t *testing.T) {
	cfg := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		_, _ = io.WriteString(w, listing("", "a+b%2B.md", "marker/", "../up", "x//y", "/top", `a%5Cb`))
	})
	entries, err := sourcetest.Walk(t.Context(), sourcetest.Open(t, Kind, cfg))
	if len(entries) != 5 {
		t.Fatalf("listed %v (%v)", entries, err)
	}
	for path, entry := range entries {
		if (entry.Skip == "") != (path == "a b+.md") {
			t.Errorf("listed %+v", entry)
		}
	}
}

func TestAFailedPageFailsTheListing(t *testing.T) {
	more := "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"
	for _, second := range []struct {
		status      int
		body, cause string
		kind        model.ErrorKind
	}{
		{500, "<Error><Code>InternalError</Code></Error>", "InternalError", model.Unavailable},
		{400, "<Error><Code>ExpiredToken</Code><Message>hunter2</Message></Error>", "expired", model.Forbidden},
		{200, listing("", "b")[:60], "cut short", model.Unavailable},
		{200, "<html></html>", "not from an S3 store", model.Unavailable},
		{200, listing(more, "a"), "ListObjectsV2", model.Unavailable},
	} {
		sourcetest.Refused(t, Kind, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("continuation-token") == "" {
				_, _ = io.WriteString(w, listing(more, "a"))
				return
			}
			w.WriteHeader(second.status)
			_, _ = io.WriteString(w, second.body)
		}), second.kind, second.cause)
	}
}

func TestAddingAHostAsksForOnePageAndRefusesAnEmptyPrefix(t *testing.T) {
	cfg := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("prefix") == "mistyped/" {
			_, _ = io.WriteString(w, listing(""))
		} else {
			_, _ = io.WriteString(w, listing("<IsTruncated>true</IsTruncated>", "a"))
		}
	})
	cfg.Host = 0
	_, err := sourcetest.Walk(t.Context(), sourcetest.Open(t, Kind, cfg))
	sourcetest.Must(t, err)
	cfg.Location += "/mistyped"
	sourcetest.Refused(t, Kind, cfg, model.Unavailable, "nothing below mistyped/")
}

func TestWritesToAStoreWithoutConditions(t *testing.T) {
	var stored http.Header
	etag := `"old"`
	cfg := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodHead:
			w.Header().Set("ETag", etag)
			w.Header().Set("Content-Length", "1")
			w.Header().Set("Last-Modified", "Thu, 01 Jan 1970 00:00:07 GMT")
			w.Header().Set("X-Amz-Server-Side-Encryption", "aws:kms")
		case r.Header.Get("If-Match") != "":
			w.WriteHeader(http.StatusNotImplemented)
		default:
			stored, etag = r.Header, `"new"`
			w.Header().Set("ETag", etag)
		}
	})
	entry, err := sourcetest.Open(t, Kind, cfg).(source.Writer).Write(t.Context(), "a.md", []byte("a"), "1 7 old")
	if entry.Version != "1 7 new" || stored.Get("X-Amz-Server-Side-Encryption") != "aws:kms" {
		t.Errorf("wrote %+v (%v) with %v", entry, err, stored)
	}
}

func TestLocationsAsPeopleHaveThem(t *testing.T) {
	byHost := sourcetest.Settings{"addressing": "host", "endpoint": "https://store.example.org"}
	for _, c := range []struct {
		location string
		options  sourcetest.Settings
		want     string
	}{
		{"s3://docs/a/", nil, "https://docs.s3.us-east-1.amazonaws.com a/"},
		{"s3://docs.example", sourcetest.Settings{"region": "cn-north-1"}, "https://s3.cn-north-1.amazonaws.com.cn/docs.example "},
		{"https://docs.s3.eu-west-1.amazonaws.com/a/b", nil, "https://docs.s3.eu-west-1.amazonaws.com a/b/"},
		{"https://docs.s3.amazonaws.com", nil, "https://docs.s3.us-east-1.amazonaws.com "},
		{"https://s3-us-gov-west-1.amazonaws.com/docs/a", nil, "https://docs.s3.us-gov-west-1.amazonaws.com a/"},
		{"https://store.example.org/docs/a", nil, "https://store.example.org/docs a/"},
		{"https://docs.store.example.org/a", byHost, "https://docs.store.example.org a/"},
		{"s3://docs/a", byHost, "https://docs.store.example.org a/"},
	} {
		h := sourcetest.Open(t, Kind, source.Config{Location: c.location, Options: c.options}).(*host) // which does not connect
		if got := h.bucketURL(h.region) + " " + h.prefix; got != c.want {
			t.Errorf("%s is at %s, want %s", c.location, got, c.want)
		}
	}
}

func FuzzListing(f *testing.F) {
	f.Add("<ListBucketResult><Contents><Key>p/a/../b</Key></Contents><Contents><Key>p/a b</Key><Size>1</Size></Contents></ListBucketResult>")
	f.Fuzz(func(t *testing.T, body string) {
		var p page
		_ = xml.Unmarshal([]byte(body), &p)
		h := &host{place: place{prefix: "p/"}}
		for _, o := range p.Contents {
			if entry, ok := h.describe(o); ok && entry.Skip == "" && (h.key(entry.Path) != o.Key || path.Clean(o.Key) != o.Key) {
				t.Errorf("the key %q has the path %q", o.Key, entry.Path)
			}
		}
	})
}
