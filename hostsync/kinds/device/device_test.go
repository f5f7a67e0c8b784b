package device

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/kinds/folder"
	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
	"inseam/storage/wait"
)

// pair is both ends of a link, which comes back when it breaks. The server's end
// dials, so that the wire measures and cuts what comes from the device.
type pair struct {
	*linked
	sourcetest.Host
	t       *testing.T
	wire    sourcetest.Wire
	stopped atomic.Bool
}

func newPair(t *testing.T, writable bool, excluded ...string) *pair {
	dir := filepath.Join(t.TempDir(), "root")
	sourcetest.Must(t, os.MkdirAll(dir, 0o777))
	rules, err := exclude.New(nil, excluded)
	sourcetest.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	sourcetest.Must(t, err)
	p := &pair{linked: &linked{hub: NewHub(), host: 1}, t: t}
	var ends sync.WaitGroup
	t.Cleanup(func() { listener.Close(); ends.Wait() })
	ends.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			disk, _ := folder.New(dir, filepath.Join(dir, "data"))
			_ = (&share{folder: disk, rules: rules, writable: writable}).serve(t.Context(), conn)
			disk.Close()
		}
	})
	ends.Go(func() {
		for wait.For(t.Context(), time.Millisecond) == nil {
			if conn, err := p.wire.Dial(t.Context(), "tcp", listener.Addr().String()); err == nil {
				_ = p.hub.Attach(t.Context(), p.host, conn)
			}
		}
	})
	p.Host = sourcetest.OnDisk(t, p, dir)
	p.Cut = p.wire.Cut
	p.Stop = func() func() {
		p.stopped.Store(true)
		start := p.wire.Stop()
		return func() { start(); p.stopped.Store(false) }
	}
	p.awaitLink()
	return p
}

func (p *pair) awaitLink() {
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	for !p.stopped.Load() {
		if _, err := p.Stat(ctx, ""); !errors.Is(err, errOff) || wait.For(ctx, time.Millisecond) != nil {
			return
		}
	}
}

// List waits for the link to be back, as a worker does by its watcher.
func (p *pair) List(ctx context.Context, req source.Request) (source.Listing, error) {
	p.awaitLink()
	return p.linked.List(ctx, req)
}

func (p *pair) Remove(ctx context.Context, path, version string) error {
	return p.linked.Remove(ctx, path, version)
}

func (p *pair) walk() map[string]source.Entry {
	entries, err := sourcetest.Walk(p.t.Context(), p)
	sourcetest.Must(p.t, err)
	return entries
}

// version is a file's true one, which the device may never tell.
func (p *pair) version(path string) string {
	disk, _ := folder.New(p.Dir, "")
	e, _ := disk.Stat(p.t.Context(), path)
	return e.Version
}

func TestConformance(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host { return newPair(t, true).Host }, sourcetest.Allowances{})
}

func TestNoCallReachesWhatTheDeviceHides(t *testing.T) {
	p, ctx := newPair(t, true, "journal/"), t.Context()
	hidden := []string{".env", ".git/config", "sub/.ssh/config", "journal/a.md", "sub/ignored.md", "data/links/x/credentials.json", "key.txt", "later.md", "sub/é.md"}
	files := sourcetest.Files{"a.md": "a", "sub/.gitignore": "ignored*\né*\n"}
	for _, path := range hidden {
		files[path] = "weasel"
	}
	files["key.txt"] = "-----BEGIN OPENSSH PRIVATE KEY-----\nweasel"
	p.Put(files)
	p.walk()
	p.Put(sourcetest.Files{".inseamignore": "later.md\n"})

	for _, path := range append(hidden, "../root/.env", "/.env", "sub//ignored.md", "./.env", "sub/../.env", "sub/ignored.md/", "sub/\uefc3\uefa9.md") {
		for _, offset := range []int64{0, 36} {
			f := &file{source: p.linked, path: path, asked: offset}
			f.ask(opRead, 6, offset > 0)
			if _, err := f.open(ctx); err == nil {
				t.Errorf("%s reads as %q", path, f.last.data)
			}
		}
		if e, err := p.Stat(ctx, path); err == nil && path != "key.txt" && (e.Skip == "" || e.Size != 0 || e.Version != "") {
			t.Errorf("%s shows as %+v", path, e)
		}
		_, write := p.Write(ctx, path, []byte("x"), p.version(path))
		_, moveOut := p.Move(ctx, path, "out.md", p.version(path))
		_, moveIn := p.Move(ctx, "a.md", path, p.version("a.md"))
		if remove := p.Remove(ctx, path, p.version(path)); write == nil || moveOut == nil || moveIn == nil || remove == nil {
			t.Errorf("%s: write %v, move out %v, move in %v, remove %v", path, write, moveOut, moveIn, remove)
		}
	}
	for _, path := range []string{"sub/.gitignore", "new/.InseamIgnore", ".gitignore/x", "journal/new.md", ".GIT/hooks/pre-commit"} {
		_, write := p.Write(ctx, path, nil, p.version(path))
		if _, move := p.Move(ctx, "a.md", path, p.version("a.md")); !errors.Is(write, model.Forbidden) || !errors.Is(move, model.Forbidden) {
			t.Errorf("%s: write %v, move %v", path, write, move)
		}
	}
	for _, dir := range []string{"journal", ".git", "sub/.ssh"} {
		listing, err := p.List(ctx, source.Request{Under: []string{dir}})
		sourcetest.Must(t, err)
		if entries, err := listing.ReadDir(ctx, dir); err == nil || len(entries) > 0 {
			t.Errorf("%s lists as %v", dir, entries)
		}
	}
	there, _ := p.Stat(ctx, "journal/a.md")
	if absent, _ := p.Stat(ctx, "journal/b.md"); there.Skip != absent.Skip || there.Dir != absent.Dir {
		t.Errorf("what exists in an excluded folder shows: %+v, %+v", there, absent)
	}
	if _, err := p.Open(ctx, "key.txt"); !errors.Is(err, exclude.ErrPrivateKey) {
		t.Errorf("a private key gives %v", err)
	}
	for path, want := range files {
		if got, err := os.ReadFile(filepath.Join(p.Dir, path)); string(got) != want {
			t.Errorf("%s holds %q (%v)", path, got, err)
		}
	}
}

func TestAReadOnlyDeviceRefusesEveryChange(t *testing.T) {
	p, ctx := newPair(t, false), t.Context()
	p.Put(sourcetest.Files{"a.md": "a"})
	_, create := p.Write(ctx, "b.md", nil, "")
	_, replace := p.Write(ctx, "a.md", nil, p.version("a.md"))
	_, move := p.Move(ctx, "a.md", "b.md", p.version("a.md"))
	for i, err := range []error{create, replace, move, p.Remove(ctx, "a.md", p.version("a.md")), p.Tidy(ctx, "a.md")} {
		if !errors.Is(err, model.Forbidden) {
			t.Errorf("change %d gives %v", i, err)
		}
	}
}

func TestAnUnchangedRescanSendsNoListing(t *testing.T) {
	p, files := newPair(t, true), sourcetest.Files{}
	for i := range 300 {
		files[fmt.Sprintf("d%d/%d.md", i%7, i)] = "text"
	}
	p.Put(files)
	list := func(since string) source.Listing {
		listing, err := p.linked.List(t.Context(), source.Request{Since: since})
		sourcetest.Must(t, err)
		return listing
	}
	cursor := list("").Cursor
	again := list(cursor)
	if _, err := again.ReadDir(t.Context(), ""); !again.Unchanged || err == nil {
		t.Errorf("an unchanged rescan gives %+v", again)
	}
	// The server may have catalogued this file, so its going is a change.
	p.Put(sourcetest.Files{"brief.md": "text"})
	_, err := p.Stat(t.Context(), "brief.md")
	sourcetest.Must(t, err)
	p.Host.Remove("brief.md")
	if list(cursor).Unchanged {
		t.Error("a file that came and went is hidden by the cursor")
	}
}

func TestOfALargePhotoNoBytesComeUntilTheyAreRead(t *testing.T) {
	p, photo := newPair(t, false), make([]byte, 2*source.HeadSize)
	_, _ = rand.Read(photo[copy(photo, "\x89PNG\r\n\x1a\n"):])
	p.Put(sourcetest.Files{"a.png": string(photo)})
	r, err := p.Open(t.Context(), "a.png")
	sourcetest.Must(t, err)
	want := source.Head{Mime: "image/png", Sum: sha256.Sum256(photo[:source.HeadSize])}
	if head := r.(source.Headed).Head(); head == nil || *head != want || p.wire.Received() > 1000 {
		t.Errorf("the head is %v, after %d bytes", head, p.wire.Received())
	}
	if got, err := io.ReadAll(r); !bytes.Equal(got, photo) {
		t.Errorf("read %d bytes (%v)", len(got), err)
	}
}

func TestFilesOfEverySizeArriveWhole(t *testing.T) {
	p, ctx := newPair(t, false), t.Context()
	text := strings.Repeat("0123456789abcde", 400_000)
	for _, size := range []int{0, 1, chunkSize - 1, chunkSize, chunkSize + 1, headBytes, headBytes + 1, len(text)} {
		p.Put(sourcetest.Files{"a.txt": text[:size]})
		for _, listed := range []int{0, size, size + 100} {
			for _, offset := range []int{0, size / 3} {
				r, err := p.Prefetch(source.Entry{Path: "a.txt", Size: int64(listed)})(ctx)
				sourcetest.Must(t, err)
				_, err = r.(io.Seeker).Seek(int64(offset), io.SeekStart)
				sourcetest.Must(t, err)
				if got, err := io.ReadAll(r); string(got) != text[offset:size] {
					t.Errorf("%d bytes listed as %d, from %d: got %d (%v)", size, listed, offset, len(got), err)
				}
			}
		}
	}
	r, err := p.Open(ctx, "a.txt")
	sourcetest.Must(t, err)
	_, err = io.CopyN(io.Discard, r, 1<<20+1)
	if asked := r.(*file).asked; err != nil || asked > headBytes {
		t.Errorf("reading the head asked for %d bytes (%v)", asked, err)
	}
	sourcetest.Must(t, os.Chtimes(filepath.Join(p.Dir, "a.txt"), time.Time{}, time.Unix(1, 0)))
	if _, err := io.ReadAll(r); !errors.Is(err, errRewritten) {
		t.Errorf("a file that was saved while it was read gives %v", err)
	}
}

func TestAFileThatGrowsIsReadOnButNotALargerOneInItsPlace(t *testing.T) {
	p := newPair(t, false)
	path, old := filepath.Join(p.Dir, "a.log"), strings.Repeat("old line\n", 300_000)
	readAcross := func(change func()) (string, error) {
		p.Put(sourcetest.Files{"a.log": old})
		sourcetest.Must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		r, err := p.Open(t.Context(), "a.log")
		sourcetest.Must(t, err)
		change()
		text, err := io.ReadAll(r)
		return string(text), err
	}
	text, err := readAcross(func() {
		log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		sourcetest.Must(t, err)
		_, err = log.WriteString("more\n")
		sourcetest.Must(t, errors.Join(err, log.Close()))
	})
	if text != old+"more\n" || err != nil {
		t.Errorf("a log that grew gives %d bytes (%v)", len(text), err)
	}
	_, err = readAcross(func() { sourcetest.Must(t, os.WriteFile(path, []byte("a title\n"+old), 0o666)) })
	if !errors.Is(err, errRewritten) {
		t.Errorf("a file that was saved in place while it was read gives %v", err)
	}
	if runtime.GOOS == "windows" {
		return // It gives a new file the old one's time of creation, by which we know a file.
	}
	_, err = readAcross(func() {
		sourcetest.Must(t, os.WriteFile(path+".new", []byte("OLD"+old[len("OLD"):]+"more\n"), 0o666))
		sourcetest.Must(t, os.Rename(path+".new", path))
	})
	if !errors.Is(err, errRewritten) {
		t.Errorf("a file that was replaced while it was read gives %v", err)
	}
}
