package sourcetest

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Those of OddNames that some hosts cannot have.
const (
	NotUTF8    = "caf\xe9.md"
	Backslash  = `back\slash.md`
	Decomposed = "Zu\u0308rich.md"
)

// OddNames must each be a document of its own.
var OddNames = []string{
	"🦊.md", "[a].md", "50%.md", "%41.md", "A.md", "a#b?.md", "my file.md", "my-file.md", "my+file.md",
	Decomposed, "Z\u00fcrich.md", NotUTF8, "\uef80.md", "-rf.md", "a&b<c>'\".md", "a:b;c=d*.md",
	Backslash, " spaces .md", "odd %20#? folder/ü.md",
}

// severalPages is more than any host's page of 1,000 entries.
const severalPages = 1100

var readChecks = []check{
	{"lists nested folders and reads their files", checkTree},
	{"lists a folder of several pages", checkPages},
	{"keeps odd names apart", checkOddNames},
	{"versions follow the bytes", checkVersions},
	{"a cursor hides no change", checkCursor},
	{"a missing file is not found", checkMissing},
	{"a lost root proves no absence", checkLostRoot},
	{"a stopped host is unavailable and comes back", checkStopped},
	{"a cut download fails", checkCut},
	{"a cancelled call does no harm", checkCancel},
	{"links are not followed", checkLinks},
	{"calls overlap", checkOverlap},
}

// text returns contents that any host stores unchanged, a mail server too.
func text(body string) string { return "Subject: note\r\n\r\n" + body + "\r\n" }

// bulk returns about size bytes of text that hardly compresses.
func bulk(size int) string {
	var out strings.Builder
	random, line := rand.NewChaCha8([32]byte{}), make([]byte, 57)
	for out.Len() < size {
		_, _ = random.Read(line) // never fails
		out.WriteString(base64.StdEncoding.EncodeToString(line) + "\r\n")
	}
	return text(out.String())
}

func (s *session) oddFiles() Files {
	files := Files{}
	for i, name := range OddNames {
		if !slices.Contains(s.allow.Names, name) {
			files[name] = text(fmt.Sprint("odd ", i))
		}
	}
	return files
}

func checkTree(s *session) {
	files := Files{"top.md": text("top"), "a/one.md": text("one"), "a/b/c/deep.md": text("deep"), "ab/big.txt": bulk(1 << 20)}
	if !s.allow.NoEmptyFiles {
		files["a/empty.txt"] = ""
	}
	s.Put(files)
	s.holds(files)
	for _, dir := range []string{"", "a", "a/b"} {
		if entry, err := s.Source.Stat(s.ctx, dir); err != nil || !entry.Dir || entry.Path != dir {
			s.Errorf("Stat of folder %q = %+v, %v", dir, entry, err)
		}
	}
	listing, err := s.Source.List(s.ctx, source.Request{Under: []string{"a"}})
	s.must(err)
	under, err := walk(s.ctx, listing, "a")
	s.must(err)
	if want := len(files) - 2; len(under) != want {
		s.Errorf("under a: %v, want %d files", under, want)
	}
}

func checkPages(s *session) {
	files := Files{"z.md": text("last")}
	for i := range severalPages {
		files[fmt.Sprintf("many/%04d.md", i)] = text(fmt.Sprint(i))
	}
	s.Put(files)
	listed := s.list()
	for name := range files {
		if _, found := listed[s.path(name)]; !found {
			s.Fatalf("%q is not among the %d listed", name, len(listed))
		}
	}
	if len(listed) != len(files) {
		s.Errorf("%d listed, want %d", len(listed), len(files))
	}
}

func checkOddNames(s *session) {
	files := s.oddFiles()
	s.Put(files)
	s.holds(files)
}

func checkVersions(s *session) {
	s.Put(Files{"a.md": text("first"), "same.md": text("same"), "gone.md": text("gone")})
	s.list()
	seen, same := []string{s.stat("a.md").Version}, s.stat("same.md").Version
	rewrites := []string{"second", "SECOND"}
	if s.allow.CoarseVersions {
		rewrites = rewrites[:1]
	}
	s.Remove("gone.md")
	for _, body := range rewrites {
		s.Put(Files{"a.md": text(body)})
		s.holds(Files{"a.md": text(body), "same.md": text("same")})
		version := s.stat("a.md").Version
		if slices.Contains(seen, version) {
			s.Errorf("version %q is still that of earlier bytes", version)
		}
		seen = append(seen, version)
	}
	if now := s.stat("same.md").Version; now != same {
		s.Errorf("an untouched file went from version %q to %q", same, now)
	}
}

func checkCursor(s *session) {
	s.Put(Files{"a.md": text("a"), "d/b.md": text("b")})
	for what, change := range map[string]func(){
		"an addition": func() { s.Put(Files{"d/new.md": text("new")}) },
		"an edit":     func() { s.Put(Files{"a.md": text("longer")}) },
		"a removal":   func() { s.Remove("d/b.md") },
	} {
		before, err := s.Source.List(s.ctx, source.Request{})
		s.must(err)
		if before.Unchanged {
			s.Fatal("a listing without a cursor is Unchanged")
		}
		_, err = walk(s.ctx, before, "")
		s.must(err)
		change()
		after, err := s.Source.List(s.ctx, source.Request{Since: before.Cursor})
		s.must(err)
		if after.Unchanged {
			s.Errorf("Unchanged after %s", what)
		}
	}
}

func checkMissing(s *session) {
	s.Put(Files{"a.md": text("a"), "d/gone.md": text("gone"), "d/stays.md": text("stays")})
	gone := s.path("d/gone.md")
	s.list()
	s.Remove("d/gone.md")
	s.list()
	for _, path := range []string{gone, "never.md", "no/such/folder.md", s.path("a.md") + "/below.md"} {
		_, err := s.Source.Stat(s.ctx, path)
		s.fails("Stat "+path, err, model.NotFound)
		_, err = Read(s.ctx, s.Source, path)
		s.fails("Open "+path, err, model.NotFound)
	}
	if got, err := Read(s.ctx, s.Source, "d"); err == nil {
		s.Errorf("a folder opens as %.60q", got)
	}
}

// outage checks that no answer of a host that cannot be asked deletes path. A
// source may still answer from what it has stored.
func (s *session) outage(path, want string) error {
	s.Helper()
	_, listErr := Walk(s.ctx, s.Source)
	s.provesNothing("listing", listErr)
	if _, err := s.Source.Stat(s.ctx, path); err != nil {
		s.provesNothing("Stat", err)
	}
	if got, err := Read(s.ctx, s.Source, path); err != nil || got != want {
		s.provesNothing("Open", err)
	}
	if s.writer != nil {
		_, err := s.writer.Write(s.ctx, "new/file.md", []byte("x"), "")
		s.provesNothing("Write", err)
		s.provesNothing("Remove", s.writer.Remove(s.ctx, path, "1"))
		_, err = s.writer.Move(s.ctx, path, "moved.md", "1")
		s.provesNothing("Move", err)
	}
	return listErr
}

func checkLostRoot(s *session) {
	if s.LoseRoot == nil {
		return
	}
	s.Put(Files{"d/a.md": text("a")})
	path := s.path("d/a.md")
	s.list()
	s.LoseRoot()
	_ = s.outage(path, text("a"))
	_, err := Walk(s.ctx, s.Source)
	s.provesNothing("listing after a write was tried", err)
}

func checkStopped(s *session) {
	if s.Stop == nil {
		return
	}
	files := Files{"d/a.md": text("a")}
	s.Put(files)
	s.holds(files)
	start := s.Stop()
	s.fails("listing", s.outage(s.path("d/a.md"), text("a")), model.Unavailable)
	start()
	s.holds(files)
	s.Stop()()
	s.holds(files) // a connection that died while idle fails no call
}

func checkCut(s *session) {
	if s.Cut == nil {
		return
	}
	s.Put(Files{"small.md": text("small")})
	s.list()
	files := Files{"small.md": text("small"), "big.txt": bulk(2 << 20)}
	s.Put(Files{"big.txt": files["big.txt"]})
	s.Cut(500 << 10)
	_, err := Walk(s.ctx, s.Source) // some kinds download as they list
	got := ""
	if err == nil {
		got, err = Read(s.ctx, s.Source, s.path("big.txt"))
	}
	if err != nil || got != files["big.txt"] { // it may have started again
		s.fails("a cut download", err, model.Unavailable)
	}
	s.holds(files)
}

func checkCancel(s *session) {
	files := Files{"big.txt": bulk(1 << 20)}
	s.Put(files)
	s.list()
	for range s.Source.Traits().Parallel + 1 {
		ctx, cancel := context.WithCancel(s.ctx)
		r, err := s.Source.Open(ctx, s.path("big.txt"))
		s.must(err)
		_, err = io.ReadFull(r, make([]byte, 10))
		s.must(err)
		_ = r.Close() // closing early may report the unread rest
		cancel()
		if _, err := s.Source.Stat(ctx, s.path("big.txt")); err != nil {
			s.provesNothing("a cancelled Stat", err)
		}
		if entries, err := Walk(ctx, s.Source); err != nil || len(entries) != 1 {
			s.provesNothing("a cancelled listing", err)
		}
	}
	s.holds(files)
}

// plantLinks makes links to a file and a folder outside the root, and a loop.
// It returns the folder outside.
func (s *session) plantLinks() string {
	outside := s.Dir + "-outside"
	s.must(os.Mkdir(outside, 0o777))
	s.Cleanup(func() { _ = os.RemoveAll(outside) })
	s.must(os.WriteFile(filepath.Join(outside, "secret.md"), []byte("secret"), 0o666))
	s.must(os.Symlink(filepath.Join(outside, "secret.md"), filepath.Join(s.Dir, "file-link.md")))
	s.must(os.Symlink(outside, filepath.Join(s.Dir, "dir-link")))
	s.must(os.Symlink("loop", filepath.Join(s.Dir, "loop")))
	return outside
}

func checkLinks(s *session) {
	if s.Dir == "" || s.allow.OpaqueLinks {
		return
	}
	s.plantLinks()
	files := Files{"a.md": text("a")}
	s.Put(files)
	s.holds(files)
	if entry := s.list()["file-link.md"]; entry.Skip == "" {
		s.Errorf("a link is listed as %+v, want a reason to skip it", entry)
	}
	for _, path := range []string{"file-link.md", "dir-link/secret.md", "loop"} {
		if got, err := Read(s.ctx, s.Source, path); err == nil {
			s.Errorf("%s opens as %q", path, got)
		}
		if entry, err := s.Source.Stat(s.ctx, path); err == nil && entry.Skip == "" {
			s.Errorf("Stat %s = %+v, want a failure or a reason to skip it", path, entry)
		}
	}
}

func checkOverlap(s *session) {
	files := Files{}
	for i := range 12 {
		files[fmt.Sprintf("d%d/%d.md", i%3, i)] = bulk(40<<10 + i*100)
	}
	s.Put(files)
	s.list()
	var all sync.WaitGroup
	for name, want := range files {
		path := s.path(name)
		all.Go(func() {
			if got, err := Read(s.ctx, s.Source, path); err != nil || got != want {
				s.Errorf("%s: %d bytes (%v), want %d", name, len(got), err, len(want))
			}
			if entries, err := Walk(s.ctx, s.Source); err != nil || len(entries) != len(files) {
				s.Errorf("%d listed (%v), want %d", len(entries), err, len(files))
			}
		})
	}
	all.Wait()
}
