package webdav

import (
	"crypto/rand"
	"encoding/xml"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/webdav"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

func serve(t *testing.T, handler http.Handler) source.Source {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, server.URL, nil, new(sourcetest.Wire)))
}

// conforms runs the suite on a server that serves the folder top.
func conforms(t *testing.T, top, origin string, settings sourcetest.Settings) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
		name, wire := rand.Text(), new(sourcetest.Wire)
		dir := filepath.Join(top, name)
		sourcetest.Must(t, os.Mkdir(dir, 0o777))
		cfg := sourcetest.Config(t, Kind, origin+"/"+name, settings, wire)
		return sourcetest.OnDisk(t, sourcetest.Open(t, Kind, cfg), dir).Over(wire)
	}, sourcetest.Allowances{CoarseVersions: true, OpaqueLinks: true, NoModes: true, Names: []string{sourcetest.Backslash}})
}

// Go's server, which is rclone's too, ignores If-Match and refuses every ETag in If.
func TestConformsWithoutConditions(t *testing.T) {
	top := t.TempDir()
	server := httptest.NewServer(&webdav.Handler{FileSystem: webdav.Dir(top), LockSystem: webdav.NewMemLS()})
	defer server.Close()
	conforms(t, top, server.URL, nil)
}

func answer(href, props string) string {
	return "<d:response><d:href>" + href + "</d:href><d:propstat><d:prop>" + props +
		"</d:prop><d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response>"
}

const (
	start  = `<d:multistatus xmlns:d="DAV:">`
	end    = "</d:multistatus>\n"
	folder = "<d:resourcetype><d:collection/></d:resourcetype>"
	file   = "<d:resourcetype/><d:getcontentlength>3</d:getcontentlength>"

	cutShort = "<d:response><d:href>/</d:href><d:status>HTTP/1.1 507 Insufficient Storage</d:status></d:response>"
	untyped  = "<d:response><d:href>/a</d:href><d:propstat><d:prop><d:getetag>1</d:getetag></d:prop><d:status>HTTP/1.1 200 OK</d:status></d:propstat>" +
		"<d:propstat><d:prop><d:resourcetype/></d:prop><d:status>HTTP/1.1 500 Failed</d:status></d:propstat></d:response>"
)

// listings maps answers to the one file in them, or to "" where they prove nothing.
var listings = map[string]string{
	start + answer("/behind/proxy/", folder) + answer("/behind/proxy/a%20b", file) + end:                                   "a b",
	start + answer("https://example.org/d/50%#", file) + answer("https://example.org/d", folder) + end:                     "50%#",
	start + answer("/", folder) + answer("/a", file) + answer("/a", file) + end:                                            "a",
	start + answer("/", folder) + answer("/a", file):                                                                       "",
	start + answer("/", folder) + answer("/a", file) + end + "Internal Server Error":                                       "",
	start + answer("/d/", folder) + answer("/d/%2e%2e", file) + end:                                                        "",
	start + answer("/d/", folder) + answer("/other/a", file) + end:                                                         "",
	start + answer("/", folder) + "<d:response><d:href>/a</d:href><d:status>HTTP/1.1 500 No</d:status></d:response>" + end: "",

	start + answer("/", folder) + answer("/a", file) + cutShort + end: "",
	start + answer("/", folder) + untyped + end:                       "",

	start + end:            "",
	"<html>Sign in</html>": "",
}

func TestOnlyWholeListingsCount(t *testing.T) {
	for body, want := range listings {
		src := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusMultiStatus)
			_, _ = io.WriteString(w, body)
		}))
		entries, err := sourcetest.Walk(t.Context(), src)
		if want == "" && (err == nil || model.KindOf(err) != model.Unavailable) || want != "" && (len(entries) != 1 || entries[want].Size != 3) {
			t.Errorf("%s\ngives %v (%v), want %q", body, entries, err, want)
		}
	}
}

func FuzzListing(f *testing.F) {
	for body := range listings {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		responses, _ := decode(strings.NewReader(body))
		_, children, _ := arrange("d", responses)
		for _, child := range children {
			if !remote.IsSegment(strings.TrimPrefix(child.Path, "d/")) {
				t.Errorf("%q is not in the folder", child.Path)
			}
		}
	})
}

func TestFilesWithIDsAreWrittenInPlace(t *testing.T) {
	files := webdav.NewMemFS()
	root, err := files.OpenFile(t.Context(), "/", os.O_RDONLY, 0)
	sourcetest.Must(t, err)
	id := webdav.Property{XMLName: xml.Name{Space: "http://owncloud.org/ns", Local: "fileid"}, InnerXML: []byte("7")}
	_, err = root.(webdav.DeadPropsHolder).Patch([]webdav.Proppatch{{Props: []webdav.Property{id}}})
	sourcetest.Must(t, err)
	var changes []string
	dav := &webdav.Handler{FileSystem: files, LockSystem: webdav.NewMemLS()}
	writer := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != "PROPFIND" {
			changes = append(changes, r.Method+" "+r.URL.Path+" "+r.Header.Get("If-None-Match")+r.Header.Get("If-Match"))
		}
		dav.ServeHTTP(w, r)
	})).(source.Writer)
	first, err := writer.Write(t.Context(), "a.md", []byte("one"), "")
	sourcetest.Must(t, err)
	_, err = writer.Write(t.Context(), "a.md", []byte("and two"), first.Version)
	sourcetest.Must(t, err)
	if want := []string{"PUT /a.md *", `PUT /a.md "` + first.Version + `"`}; !slices.Equal(changes, want) {
		t.Errorf("sent %q, want %q", changes, want)
	}
}
