//go:build integration

package store

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestARealFullDiskStopsOnlyWhatNeedsRoom(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("none", disk, "tmpfs", 0, "size=200m"); err != nil {
		t.Fatalf("this test mounts a tmpfs, and so needs root: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	site := inseamtest.New(t)
	site.Data = filepath.Join(disk, "data")
	root := inseamtest.Folder(t, "notes", map[string]string{"a.md": "aardvark"})
	server := site.Serve("--writable", root)
	site.Must("host", "sync", "notes")
	agent := server.Agent("test", "--scopes", "search,read,write")
	agent.Must("write", inseamtest.Args{"address": "pad/kept.md", "content": "kestrel"})

	filler, err := os.Create(filepath.Join(disk, "filler"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.CopyN(filler, rand.Reader, 200<<20); err == nil {
		t.Fatal("the disk is not full")
	}
	inseamtest.WriteFile(t, filepath.Join(root, "b.md"), "bandicoot")
	whileFull := func() {
		t.Helper()
		for _, address := range []string{"notes/a.md", "pad/kept.md"} {
			if text := agent.Fails("unavailable", "write", inseamtest.Args{"address": address, "content": "lost"}); !strings.Contains(text, "disk is nearly full") {
				t.Errorf("a write says %q", text)
			}
		}
		inseamtest.Eventually(t, "the host's state", func() bool {
			return strings.Contains(agent.Must("hosts", nil).Get("hosts.0.reason"), "disk is nearly full")
		})
		if len(agent.Search("aardvark kestrel")) != 2 || agent.Must("read", inseamtest.Args{"address": "pad/kept.md"}).Get("text") != "kestrel" {
			t.Error("search or read stopped")
		}
	}
	whileFull()
	server.Stop()
	if outcome := site.Run("list"); outcome.Code == 0 || !strings.Contains(outcome.Stderr, "disk is nearly full") {
		t.Errorf("opening with no room at all gives %+v", outcome)
	}
	size, _ := filler.Seek(0, io.SeekCurrent)
	if err := filler.Truncate(size - 8<<20); err != nil {
		t.Fatal(err)
	}
	server.Restart()
	whileFull()

	if err := filler.Truncate(0); err != nil || filler.Close() != nil {
		t.Fatal(err)
	}
	inseamtest.Eventually(t, "the sync going on", func() bool { return len(agent.Search("bandicoot")) == 1 })
	agent.Must("write", inseamtest.Args{"address": "notes/a.md", "content": "room again"})
	site.Must("verify")
}

func TestTruncatedFiles(t *testing.T) {
	for _, c := range []struct {
		pattern string
		// killed leaves the last changes in the log; refused says that only a backup helps.
		killed, refused bool
	}{
		{pattern: "index/*/*.zap"},
		{pattern: "index/*/root.bolt"},
		{pattern: "store/*.vlog"},
		{pattern: "store/*.mem", killed: true},
		{pattern: "store/*.sst", refused: true},
		{pattern: "store/MANIFEST", refused: true},
	} {
		t.Run(c.pattern, func(t *testing.T) {
			content := map[string]string{}
			for i := range 200 {
				content[fmt.Sprintf("%d.md", i)] = fmt.Sprintf("note%d %s", i, rand.Text())
			}
			root, site := inseamtest.Folder(t, "notes", content), inseamtest.New(t)
			server := site.Serve(root)
			agent := server.Agent("test")
			if c.killed {
				server.Restart()
				inseamtest.WriteFile(t, filepath.Join(root, "7.md"), "note7 again")
			}
			site.Must("host", "sync", "notes")
			if c.killed {
				server.Kill()
			} else {
				server.Stop()
			}
			truncate(t, filepath.Join(site.Data, c.pattern))
			if c.refused {
				tables, _ := filepath.Glob(filepath.Join(site.Data, "store/*.sst"))
				outcome := site.Run("serve", "--listen", "127.0.0.1:0")
				left, _ := filepath.Glob(filepath.Join(site.Data, "store/*.sst"))
				if outcome.Code == 0 || !strings.Contains(outcome.Stderr, "inseam restore") || strings.Contains(outcome.Stderr, "goroutine") || len(left) != len(tables) {
					t.Errorf("serve gives %+v, and leaves %d of %d tables", outcome, len(left), len(tables))
				}
				return
			}
			if !c.killed {
				// The index must come back from the store alone.
				if err := os.Rename(root, root+".away"); err != nil {
					t.Fatal(err)
				}
			}
			server.Restart()
			inseamtest.Eventually(t, "full coverage", func() bool {
				hosts := agent.Must("hosts", nil)
				return hosts.Get("hosts.0.coverage") == "1" && hosts.Get("hosts.0.state") != "syncing"
			})
			if hits := agent.Search("note7"); len(hits) == 0 || hits[0] != "inseam://home/notes/7.md" {
				t.Errorf("hits = %v", hits)
			}
			site.Must("verify")
		})
	}
}

// truncate cuts the files that match pattern to half of what they hold.
func truncate(t *testing.T, pattern string) {
	names, _ := filepath.Glob(pattern)
	if len(names) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err == nil {
			err = os.Truncate(name, int64(len(strings.TrimRight(string(data), "\x00"))/2))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
