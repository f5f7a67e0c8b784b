package members

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"inseam/cmd/inseam/inseamtest"
)

type (
	args  = inseamtest.Args
	files = map[string]string
)

var packedAt = time.Date(2019, 5, 4, 10, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// zipped packs pairs of a name and its content.
func zipped(pairs ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(pairs, 2) {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: pair[0], Method: zip.Deflate, Modified: packedAt})), pair[1]))
	}
	check(w.Close())
	return out.String()
}

func tarred(pairs ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for pair := range slices.Chunk(pairs, 2) {
		check(w.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1])), ModTime: packedAt, Mode: 0o600}))
		must(io.WriteString(w, pair[1]))
	}
	check(w.Close())
	return out.String()
}

func compressed(how, content string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch how {
	case "gz":
		w = gzip.NewWriter(&out)
	case "xz":
		w = must(xz.NewWriter(&out))
	default:
		w = must(zstd.NewWriter(&out))
	}
	must(io.WriteString(w, content))
	check(w.Close())
	return out.String()
}

func fixture(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// message is one in an mbox, of a day in March 2024.
func message(day int, subject, body string) string {
	return fmt.Sprintf("From a@example.org Mon Jan  1 10:00:00 2024\nMessage-ID: <%d.%x@example.org>\nFrom: landlord@example.org\n"+
		"Date: %d Mar 2024 09:30:00 +0000\nSubject: %s\n\n%s\n\n", day, subject, day, subject, body)
}

// scene is a server with the folder notes, and an agent that may do everything.
type scene struct {
	*testing.T
	*inseamtest.Agent
	server *inseamtest.Server
	dir    string
}

func newScene(t *testing.T, content files) *scene {
	t.Parallel()
	dir := inseamtest.Folder(t, "notes", content)
	server := inseamtest.New(t).Serve("--writable", dir)
	s := &scene{t, server.Agent("test", "--scopes", "search,read,write"), server, dir}
	s.sync()
	return s
}

func (s *scene) sync() { s.Helper(); s.server.Site.Must("host", "sync", "notes") }

func (s *scene) save(name, content string) {
	inseamtest.WriteFile(s, filepath.Join(s.dir, name), content)
	s.sync()
}

func (s *scene) rename(from, to string) {
	check(os.Rename(filepath.Join(s.dir, from), filepath.Join(s.dir, to)))
	s.sync()
}

func paths(addresses []string) string {
	return strings.ReplaceAll(strings.Join(addresses, "|"), "inseam://home/notes/", "")
}

// lists checks all paths under a prefix.
func (s *scene) lists(prefix string, want ...string) {
	s.Helper()
	if got := paths(s.Must("list", args{"prefix": "notes/" + prefix}).Strings("entries.*.address")); got != strings.Join(want, "|") {
		s.Errorf("%q lists %s, want %s", prefix, got, strings.Join(want, "|"))
	}
}

func (s *scene) finds(q string, want ...string) {
	s.Helper()
	if got := paths(slices.Sorted(slices.Values(s.Search(q)))); got != strings.Join(want, "|") {
		s.Errorf("%q finds %s, want %s", q, got, strings.Join(want, "|"))
	}
}

func (s *scene) get(path string) inseamtest.Result {
	s.Helper()
	return s.Must("get", args{"address": "notes/" + path})
}

func (s *scene) read(path string) string {
	s.Helper()
	return s.Must("read", args{"address": "notes/" + path}).Get("text")
}

func (s *scene) hasReason(path, start string) {
	s.Helper()
	if got := s.get(path).Get("record.reason"); !strings.HasPrefix(got, start) {
		s.Errorf("%s has the reason %q, want %q", path, got, start)
	}
}

// sizedHeader is the start of a tar archive's member.
func sizedHeader(name string, size int64) string {
	var out bytes.Buffer
	check(tar.NewWriter(&out).WriteHeader(&tar.Header{Name: name, Size: size, Format: tar.FormatGNU}))
	return out.String()
}
