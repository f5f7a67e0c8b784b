package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/indexer/meaning"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var sample = under("top", []file{{"docs/a.md", plain, []byte("a")}, {"inseam", executable, []byte("binary")}})

func TestTarballHasFoldersBeforeTheirFilesAndKeepsModes(t *testing.T) {
	r := tar.NewReader(must(gzip.NewReader(bytes.NewReader(must(tarball(sample, time.Unix(1e9, 0)))))))
	var got []string
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		got = append(got, fmt.Sprintf("%s %o %s", header.Name, header.Mode, must(io.ReadAll(r))))
	}
	if want := []string{"./top/ 755 ", "./top/docs/ 755 ", "./top/docs/a.md 644 a", "./top/inseam 755 binary"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestZipHoldsTheFiles(t *testing.T) {
	data := must(zipped(sample, time.Unix(1e9, 0)))
	archive := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	for _, f := range sample {
		if got := must(fs.ReadFile(archive, f.name)); !bytes.Equal(got, f.data) {
			t.Errorf("%s holds %q", f.name, got)
		}
	}
}

func TestNoticesCoverGoAndEachLinkedModule(t *testing.T) {
	text := string(must(notices(target{runtime.GOOS, runtime.GOARCH}, "github.com/klauspost/compress/zstd")))
	for _, want := range []string{"Go: LICENSE", "The PDFium Authors", "The FreeType Project LICENSE", "Klaus Post", "zstd/internal/xxhash/LICENSE.txt"} {
		if !strings.Contains(text, want) {
			t.Errorf("the notices lack %q", want)
		}
	}
	if _, err := moduleNotices("bare", []string{t.TempDir()}); err == nil {
		t.Error("a module without a licence was accepted")
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for want, args := range map[string][]string{
		`"plan9/386"`: {"--targets", "linux/amd64,plan9/386"},
		`"1.0 -X a"`:  {"--version", "1.0 -X a"},
		"one line":    {"--maintainer", "a\nDepends: b"},
		"the root":    {"--out", t.TempDir()},
	} {
		if err := run(args, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %s", args, err, want)
		}
	}
}

func TestTheNoticesNameTheDefaultModels(t *testing.T) {
	for _, name := range []string{meaning.DefaultEncoder, meaning.DefaultReranker} {
		if !strings.Contains(noticesHead, path.Base(name)) {
			t.Errorf("notices.txt does not give the licence of %s", name)
		}
	}
}
