package webdav

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/webdav"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

// paged gives next's listings size entries at a time, each with a Link to the rest.
func paged(next http.Handler, size *int) http.HandlerFunc {
	entry := regexp.MustCompile(`(?s)<D:response>.*?</D:response>`)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Depth") != "1" {
			next.ServeHTTP(w, r)
			return
		}
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		from, _ := strconv.Atoi(r.URL.Query().Get("from"))
		entries := slices.Sorted(slices.Values(entry.FindAllString(whole.Body.String(), -1)))[from:]
		if len(entries) > *size {
			entries = entries[:*size]
			w.Header().Set("Link", fmt.Sprintf(`<?from=0>; rel=first, <?from=%d>; rel="next"`, from+*size))
		}
		w.WriteHeader(whole.Code)
		_, _ = io.WriteString(w, `<D:multistatus xmlns:D="DAV:">`+strings.Join(entries, "")+"</D:multistatus>")
	}
}

func TestCopesWithFaults(t *testing.T) {
	sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
		dir, wire, size := t.TempDir(), new(sourcetest.Wire), 1000
		front := sourcetest.NewFront(t, paged(&webdav.Handler{FileSystem: webdav.Dir(dir), LockSystem: webdav.NewMemLS()}, &size))
		host := sourcetest.OnDisk(t, sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, front.URL, nil, wire)), dir).Over(wire).Behind(front)
		host.SmallPages = func() { size = 3 }
		return host
	}, sourcetest.Allowances{})
}

func TestAPageThatCannotBeFollowedProvesNothing(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the credential's origin was left") }))
	defer elsewhere.Close()
	for _, next := range []string{"/", "?gone", elsewhere.URL} {
		_, err := sourcetest.Walk(t.Context(), serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery == "gone" {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Link", "<"+next+`>; rel="next"`)
			w.WriteHeader(http.StatusMultiStatus)
			_, _ = io.WriteString(w, start+answer("/", folder)+answer("/a", file)+end)
		})))
		if !errors.Is(err, model.Unavailable) || !strings.Contains(err.Error(), "incomplete") {
			t.Errorf("a next page at %s gives %v", next, err)
		}
	}
}

func TestADeniedChildFailsAlone(t *testing.T) {
	const denied = "<d:response><d:href>%s</d:href><d:status>HTTP/1.1 403 Forbidden</d:status></d:response>"
	src := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.WriteHeader(http.StatusMultiStatus)
		_, _ = io.WriteString(w, start+answer("/", folder)+answer("/a.md", file)+fmt.Sprintf(denied+denied, "/b.md", "/v1.0/")+end)
	}))
	listing, err := src.List(t.Context(), source.Request{})
	sourcetest.Must(t, err)
	entries, err := listing.ReadDir(t.Context(), "")
	if err != nil || len(entries) != 3 || entries[1].Dir || !entries[2].Dir {
		t.Fatalf("listed %v (%v)", entries, err)
	}
	_, fileErr := sourcetest.Read(t.Context(), src, "b.md")
	_, folderErr := listing.ReadDir(t.Context(), "v1.0")
	if !errors.Is(fileErr, model.Forbidden) || !errors.Is(folderErr, model.Forbidden) {
		t.Errorf("the file gives %v, and the folder %v", fileErr, folderErr)
	}
}
