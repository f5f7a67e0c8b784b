package sourcetest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

var writeChecks = []check{
	{"writes create, replace and remove", checkWrites},
	{"writes take odd names", checkOddWrites},
	{"a stale version changes nothing", checkConflicts},
	{"one of many writers wins", checkRace},
	{"moves never overwrite", checkMoves},
	{"a file and a folder do not replace each other", checkClashes},
	{"a write keeps the mode", checkMode},
	{"writes do not go through links", checkLinkWrites},
	{"tidy removes only the leftover", checkTidy},
}

// write checks that a Write succeeds and describes its result rightly.
func (s *session) write(name, data, version string) string {
	s.Helper()
	entry, err := s.writer.Write(s.ctx, s.path(name), []byte(data), version)
	s.must(err)
	return s.describes(entry, name, data)
}

func (s *session) describes(entry source.Entry, name, data string) (version string) {
	s.Helper()
	if now := s.stat(name); entry.Path != now.Path || entry.Version != now.Version || entry.Size != int64(len(data)) {
		s.Errorf("the result is %+v, but Stat gives %+v", entry, now)
	}
	return entry.Version
}

func checkWrites(s *session) {
	const name = "new/deep/a.md"
	version := ""
	for _, data := range []string{"first", "FIRST", "", bulk(1 << 20), "\x00\xff\r\n"} {
		next := s.write(name, data, version)
		if next == version {
			s.Errorf("writing %.20q kept version %q", data, version)
		}
		version = next
		s.holds(Files{name: data})
	}
	s.write("other.md", "other", "")
	s.must(s.writer.Remove(s.ctx, name, version))
	s.holds(Files{"other.md": "other"})
	s.fails("removing twice", s.writer.Remove(s.ctx, name, version), model.NotFound, model.Conflict)
}

func checkOddWrites(s *session) {
	moved := Files{}
	for name, data := range s.oddFiles() {
		to := "to %/" + name
		entry, err := s.writer.Move(s.ctx, s.path(name), s.path(to), s.write(name, data, ""))
		s.must(err)
		s.describes(entry, to, data)
		moved[to] = data
	}
	if slices.Contains(s.allow.Names, Backslash) {
		_, err := s.writer.Write(s.ctx, `..\above.md`, []byte("x"), "")
		s.fails("a backslash, which the host may take for a separator", err, model.Forbidden, model.Invalid)
	}
	s.holds(moved)
}

func checkConflicts(s *session) {
	stale := s.write("a.md", "ours", "")
	s.Put(Files{"a.md": "theirs, later"})
	_, err := s.writer.Write(s.ctx, "a.md", []byte("lost"), stale)
	s.fails("Write", err, model.Conflict)
	_, err = s.writer.Write(s.ctx, "a.md", []byte("lost"), "")
	s.fails("creating what exists", err, model.Conflict)
	_, err = s.writer.Write(s.ctx, "absent.md", []byte("lost"), stale)
	s.fails("replacing what is absent", err, model.Conflict, model.NotFound)
	s.fails("Remove", s.writer.Remove(s.ctx, "a.md", stale), model.Conflict)
	_, err = s.writer.Move(s.ctx, "a.md", "b.md", stale)
	s.fails("Move", err, model.Conflict)
	s.holds(Files{"a.md": "theirs, later"})
}

func checkRace(s *session) {
	version := ""
	for round := range 2 { // to create, then to replace
		var all sync.WaitGroup
		won := make(chan string, 8)
		for i := range cap(won) {
			all.Go(func() {
				data := fmt.Sprintf("round %d, writer %d", round, i)
				if _, err := s.writer.Write(s.ctx, "d/a.md", []byte(data), version); err != nil {
					s.fails("a loser", err, model.Conflict)
				} else {
					won <- data
				}
			})
		}
		all.Wait()
		if len(won) != 1 {
			s.Fatalf("%d writers won", len(won))
		}
		s.holds(Files{"d/a.md": <-won})
		version = s.stat("d/a.md").Version
	}
}

func checkMoves(s *session) {
	s.Put(Files{"a.md": "a", "taken.md": "taken"})
	version := s.stat("a.md").Version
	_, err := s.writer.Move(s.ctx, "a.md", "taken.md", version)
	s.fails("moving onto a file", err, model.Conflict)
	_, err = s.writer.Move(s.ctx, "absent.md", "b.md", version)
	s.fails("moving what is absent", err, model.NotFound, model.Conflict)
	s.holds(Files{"a.md": "a", "taken.md": "taken"})
	entry, err := s.writer.Move(s.ctx, "a.md", "new/deep/b.md", s.stat("a.md").Version)
	s.must(err)
	s.describes(entry, "new/deep/b.md", "a")
	s.holds(Files{"new/deep/b.md": "a", "taken.md": "taken"})
}

func checkClashes(s *session) {
	files := Files{"a.md": "a", "d/b.md": "b"}
	s.Put(files)
	refusals := []model.ErrorKind{model.Conflict, model.Invalid, model.NotFound, model.Forbidden}
	s.fails("removing a folder", s.writer.Remove(s.ctx, "d", s.stat("d").Version), refusals...)
	_, err := s.writer.Move(s.ctx, "d", "e", s.stat("d").Version)
	s.fails("moving a folder", err, refusals...)
	if !s.allow.SharedNames {
		_, err = s.writer.Write(s.ctx, "d", []byte("x"), "")
		s.fails("writing over a folder", err, refusals...)
		_, err = s.writer.Write(s.ctx, "a.md/below.md", []byte("x"), "")
		s.fails("writing below a file", err, refusals...)
		_, err = s.writer.Move(s.ctx, "a.md", "d", s.stat("a.md").Version)
		s.fails("moving onto a folder", err, refusals...)
	}
	s.holds(files)
}

func checkMode(s *session) {
	if s.Dir == "" || s.allow.NoModes || runtime.GOOS == "windows" {
		return
	}
	s.Put(Files{"run.sh": "old"})
	file := filepath.Join(s.Dir, "run.sh")
	s.must(os.Chmod(file, 0o750))
	s.write("run.sh", "newer", s.stat("run.sh").Version)
	info, err := os.Stat(file)
	s.must(err)
	if info.Mode().Perm() != 0o750 {
		s.Errorf("mode = %v", info.Mode())
	}
}

func checkLinkWrites(s *session) {
	if s.Dir == "" || s.allow.OpaqueLinks {
		return
	}
	outside := s.plantLinks()
	s.Put(Files{"a.md": "a"})
	for _, path := range []string{"file-link.md", "dir-link/secret.md", "dir-link/new.md", "dir-link/sub/new.md"} {
		entry, _ := s.Source.Stat(s.ctx, path) // whatever version it admits to
		_, writeErr := s.writer.Write(s.ctx, path, []byte("x"), entry.Version)
		_, moveErr := s.writer.Move(s.ctx, "a.md", path, s.stat("a.md").Version)
		if writeErr == nil || moveErr == nil {
			s.Fatalf("%s: Write gives %v and Move %v, want both refused", path, writeErr, moveErr)
		}
		if strings.Contains(path, "/") && s.writer.Remove(s.ctx, path, entry.Version) == nil {
			s.Fatalf("%s was removed", path)
		}
	}
	// Nor through a link that waits where the write is staged.
	s.must(os.Symlink(filepath.Join(outside, "secret.md"), filepath.Join(s.Dir, source.TempPath("staged.md"))))
	_, _ = s.writer.Write(s.ctx, "staged.md", []byte("x"), "")
	left, err := os.ReadDir(outside)
	s.must(err)
	if data, err := os.ReadFile(filepath.Join(outside, "secret.md")); len(left) != 1 || string(data) != "secret" {
		s.Errorf("outside the root: %v, holding %q (%v)", left, data, err)
	}
}

func checkTidy(s *session) {
	files := Files{"d/a.md": "a"}
	s.Put(files)
	s.must(s.writer.Tidy(s.ctx, "d/a.md"))
	s.must(s.writer.Tidy(s.ctx, "no/such/folder.md"))
	if s.Dir != "" {
		leftover := Files{source.TempPath("d/a.md"): "half a wri"}
		s.Put(leftover)
		s.must(s.writer.Tidy(s.ctx, "d/a.md"))
		if left, err := os.ReadDir(filepath.Join(s.Dir, "d")); len(left) != 1 {
			s.Errorf("after Tidy: %v (%v)", left, err)
		}
		s.Put(leftover) // and one that was never tidied blocks no write
		files["d/a.md"] = "new"
		s.write("d/a.md", "new", s.stat("d/a.md").Version)
	}
	s.holds(files)
}
