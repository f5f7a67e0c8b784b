package hostsync

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"inseam/hostsync/write"
	"inseam/storage/model"
)

func newFlatFixture(t *testing.T) *fixture {
	return newFixture(t, inFolder("old"), func(h *model.Host) { h.Options = map[string]string{"flat": "true"} })
}

func inFolder(dir string) files {
	return files{dir + "/a.md": "a", dir + "/b.md": "b", dir + "/deep/c.md": "c"}
}

func TestAFolderMoveThatACrashCutIsFinished(t *testing.T) {
	for _, call := range []string{"copy", "copied"} {
		f := newFlatFixture(t)
		f.once(call, "old/b.md", runtime.Goexit)
		var moving sync.WaitGroup
		moving.Go(func() { _, _ = f.Change(t.Context(), f.at("old"), write.Move{To: "new"}) })
		moving.Wait()
		if f.record("new/a.md") == nil || f.record("old/deep/c.md") == nil {
			t.Fatalf("the folder is not split: %s", sorted(f.catalog()))
		}
		f.restart()
		f.put(files{"old/later.md": "stays"})
		f.watch()
		want := inFolder("new")
		want["old/later.md"] = "stays"
		f.eventually("the whole folder", func() bool { return f.has(want) })
	}
}

func TestAFolderMoveThatAnOutageCutGoesBack(t *testing.T) {
	f := newFlatFixture(t)
	off := false
	f.before.Store(new(func(call, path string) error {
		if off = off || call == "copied" && path == "old/b.md"; off && call != "archived" {
			return errors.New("off")
		}
		return nil
	}))
	_, err := f.Change(t.Context(), f.at("old"), write.Move{To: "new"})
	f.fails(err, model.Unavailable, "goes back to old")
	f.before.Store(nil)
	f.restart()
	f.sync()
	f.expect(inFolder("old"))
}

func TestAFolderThatDoesNotFitAPadFolderStaysWhole(t *testing.T) {
	f := newFixture(t, nil)
	f.host = f.store.Directory().HostNamed(f.host.Network, model.Pad)
	f.write("d/a.md", "a")
	_, err := f.Change(t.Context(), f.at("d/b.bin"), write.Content{Data: make([]byte, 2<<20)})
	f.must(err)
	_, err = f.Change(t.Context(), f.at("d"), write.Move{To: "agents/a/d"})
	f.fails(err, model.TooLarge, "do not fit")
	f.sync()
	if f.record("d/a.md") == nil || f.record("agents/a/d/a.md") != nil {
		t.Errorf("the pad has %.200s", sorted(f.catalog()))
	}
}
