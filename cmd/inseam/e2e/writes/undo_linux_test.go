package writes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"inseam/cmd/inseam/inseamtest"
)

// describe returns all that a file has besides its bytes and time.
func (s *scene) describe(p string, attributes bool) (string, time.Time) {
	s.Helper()
	info, err := os.Stat(s.path(p))
	s.must(err)
	value := make([]byte, 100)
	n, _ := unix.Getxattr(s.path(p), "user.tag", value)
	if !attributes {
		n = 0
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%v %d:%d %q", info.Mode(), stat.Uid, stat.Gid, value[:max(n, 0)]), info.ModTime()
}

func TestUndoRestoresAFileAsItWas(t *testing.T) {
	modes := map[string]fs.FileMode{"private.md": 0o600, "run.sh": 0o755, "group.sh": 0o775 | fs.ModeSetgid}
	onEachDisk(t, files{"private.md": "one", "run.sh": "one", "group.sh": "one"}, func(s *scene, kind string) {
		then := time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)
		owner := 1234
		if kind == "sftp" {
			owner = -1 // That server may not open another user's private file.
		}
		for name, mode := range modes {
			_ = os.Chown(s.path(name), owner, 5678)                          // as root
			_ = unix.Setxattr(s.path(name), "user.tag", []byte("r\xffd"), 0) // on most disks
			s.must(errors.Join(os.Chmod(s.path(name), mode), os.Chtimes(s.path(name), then, then)))
			want, _ := s.describe(name, kind != "sftp")
			for _, call := range []struct {
				tool string
				args args
			}{{"edit", args{"append": " two"}}, {"edit", args{"find": "one", "replace": "two"}}, {"write", args{"content": "two"}}, {"delete", args{}}} {
				call.args["address"] = "notes/" + name
				id := s.change(call.tool, call.args)
				if call.tool != "delete" {
					if got, _ := s.describe(name, kind != "sftp"); got != want {
						s.Errorf("after %v it is %s, want %s", call, got, want)
					}
				}
				s.undo(id)
				if got, at := s.describe(name, kind != "sftp"); got != want || !at.Equal(then) || s.onDisk(name) != "one" {
					s.Errorf("after undoing %v it is %s of %v, want %s", call, got, at, want)
				}
			}
		}

		id := s.change("write", args{"address": "notes/run.sh", "content": "two"})
		s.must(os.Chmod(s.path("run.sh"), 0o600))
		s.undo(id)
		if got, _ := s.describe("run.sh", false); !strings.HasPrefix(got, "-rw------- ") {
			s.Errorf("an undo widened the mode that a person had narrowed: %s", got)
		}

		s.must(os.Chmod(s.path("run.sh"), 0o444))
		s.Fails("forbidden", "write", args{"address": "notes/run.sh", "content": "two"})
		s.Fails("forbidden", "edit", args{"address": "notes/run.sh", "append": "two"})
		s.Fails("forbidden", "delete", args{"address": "notes/run.sh"})
	})
}

func TestUndoRemovesOnlyTheFoldersThatAChangeMade(t *testing.T) {
	onEachDisk(t, files{"a.md": "a"}, func(s *scene, _ string) {
		s.must(os.Mkdir(s.path("empty"), 0o777))
		s.undo(s.change("write", args{"address": "notes/empty/x/y/new.md", "content": "new"}))
		s.undo(s.change("move", args{"address": "notes/a.md", "to": "notes/p/q/a.md"}))
		s.expectTree("a.md empty")

		id := s.change("edit", args{"address": "notes/x/y/new.md", "append": "new"})
		s.put("x/.env", "A=1")
		s.undo(id)
		s.expectTree("a.md empty x x/.env")
	})
}

func TestChangesToALargeBinaryAreUndoneInTurn(t *testing.T) {
	picture := inseamtest.Picture + strings.Repeat("\x00\x01\x02\x03\x04", 1<<20)
	onEachDisk(t, files{"a.png": picture}, func(s *scene, _ string) {
		ids := []string{
			s.change("move", args{"address": "notes/a.png", "to": "notes/b.png"}),
			s.change("move", args{"address": "notes/b.png", "to": "notes/c.bin"}),
			s.change("delete", args{"address": "notes/c.bin"}),
		}
		for i := range ids {
			s.sync()
			s.undo(ids[len(ids)-1-i])
		}
		s.expectTree("a.png")
		if s.onDisk("a.png") != picture {
			s.Error("the bytes differ")
		}
	})
}

func TestAVersionOutlastsARuleThatHidesIt(t *testing.T) {
	onEachDisk(t, files{"only.md": "the only copy", "other.md": "other"}, func(s *scene, _ string) {
		etag := s.Must("get", args{"address": "notes/only.md"}).Get("record.etag")
		for _, rule := range []struct{ hide, show func() }{
			{func() { s.put(".inseamignore", "only.md") }, func() { s.must(os.Remove(s.path(".inseamignore"))) }},
			{func() { s.run("host", "set", "notes", "--include", "*.mdd") }, func() { s.run("host", "set", "notes", "--include", "*") }},
		} {
			id := s.change("delete", args{"address": "notes/only.md"})
			rule.hide()
			s.sync()
			s.Fails("not_found", "get", args{"address": "notes/only.md"})
			s.Fails("not_found", "read", args{"address": "notes/only.md", "version": etag})
			if r := s.Call("edit", args{"address": "notes/only.md", "restore": etag}); !r.IsError {
				s.Errorf("a hidden version was restored: %s", r.Text)
			}
			rule.show()
			s.sync()
			if got := s.Must("get", args{"address": "notes/only.md"}); !strings.Contains(got.Text, etag) {
				s.Errorf("get lists no version: %s", got.Text)
			}
			s.undo(id)
			if s.onDisk("only.md") != "the only copy" {
				s.Error("the bytes differ")
			}
		}
	})
}

func TestNothingIsUndoneIntoAnotherLocation(t *testing.T) {
	t.Parallel()
	s := newScene(t, "folder", files{"a.md": "a", "b.md": "b"})
	id, first := s.change("delete", args{"address": "notes/a.md"}), s.dir
	s.dir = inseamtest.Folder(t, "elsewhere", files{"b.md": "b"})
	s.run("host", "set", "notes", "--location", s.dir)
	s.sync()
	if text := s.tryUndo(id); !strings.Contains(text, "location has changed") {
		t.Errorf("the page gives no reason: %s", text)
	}
	s.expectTree("b.md")

	s.dir = first
	s.run("host", "set", "notes", "--location", s.dir)
	s.sync()
	s.undo(id)
	s.expectTree("a.md b.md")
}
