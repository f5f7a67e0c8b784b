package folder

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

func TestConformance(t *testing.T) {
	var allow sourcetest.Allowances
	if runtime.GOOS != "linux" {
		allow.Names = sourcetest.OddNames[9:]
	}
	if runtime.GOOS == "windows" {
		allow.Names = append([]string{"a#b?.md"}, allow.Names...)
	}
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
		dir := filepath.Join(t.TempDir(), "root")
		sourcetest.Must(t, os.Mkdir(dir, 0o777))
		f, err := New(dir, "")
		sourcetest.Must(t, err)
		return sourcetest.OnDisk(t, f, dir)
	}, allow)
}

func TestTheDataDirectoryIsNeverShown(t *testing.T) {
	root := t.TempDir()
	data := filepath.Join(root, "data")
	sourcetest.Must(t, os.Mkdir(data, 0o777))
	sourcetest.Must(t, os.WriteFile(filepath.Join(data, "secret"), []byte("x"), 0o666))
	f, err := New(root, data)
	sourcetest.Must(t, err)
	if e, err := f.Stat(t.Context(), "data"); err != nil || !e.Excluded {
		t.Errorf("Stat = %+v, %v; want it excluded", e, err)
	}
	_, readErr := f.Open(t.Context(), "data/secret")
	_, writeErr := f.Write(t.Context(), "data/new", nil, "")
	if !errors.Is(readErr, model.Forbidden) || !errors.Is(writeErr, model.Forbidden) {
		t.Errorf("Open gives %v and Write %v, want both forbidden", readErr, writeErr)
	}
	if _, err := New(filepath.Join(data, "inner"), data); !errors.Is(err, model.Invalid) {
		t.Errorf("a root within the data directory gives %v", err)
	}
}

func TestHostsWithinAHostMayLeaveInAnyOrder(t *testing.T) {
	root := t.TempDir()
	var h hub
	var outer, a, b watch
	add := func(w *watch, names ...string) {
		for _, name := range names {
			sourcetest.Must(t, os.MkdirAll(filepath.Join(root, name), 0o777))
			sourcetest.Must(t, h.add(filepath.Join(root, name), listener{w, name}))
		}
	}
	add(&outer, "", "a", "b")
	add(&a, "a")
	add(&b, "b")
	h.leave(&outer)
	add(&outer, "", "c", "b")
	h.leave(&a)
	h.leave(&b)
	h.mu.Lock()
	h.remove(filepath.Join(root, "b"))
	told := h.removeTree(root)
	h.mu.Unlock()
	if len(told) != 2 || len(h.folders) != 0 {
		t.Errorf("%d listeners were told and %d folders are left, want the root's and c's, and none", len(told), len(h.folders))
	}
	h.leave(&outer)
}

func TestFewFoldersStayOpenHoweverManyAreRead(t *testing.T) {
	f, err := New(t.TempDir(), "")
	sourcetest.Must(t, err)
	defer f.Close()
	for i := range 3 * maxRecent {
		sourcetest.Must(t, os.Mkdir(filepath.Join(f.root, strconv.Itoa(i)), 0o777))
	}
	for i := range 3 * maxRecent {
		sourcetest.Must(t, f.use(&f.recent, strconv.Itoa(i), func(*os.Root) error { return nil }))
		f.recent.mu.RLock()
		open := len(f.recent.open)
		f.recent.mu.RUnlock()
		if open > maxRecent {
			t.Fatalf("%d folders are open", open)
		}
	}
}

func TestLostEventsAndMissingWatchesAskForARescan(t *testing.T) {
	for name, breakWatch := range map[string]func(*Folder){
		"overflow":       func(*Folder) { notifier.deliverLoss() },
		"out of watches": func(f *Folder) { f.watch.add(f.root, "cannot-be-watched") },
	} {
		t.Run(name, func(t *testing.T) {
			f, err := New(t.TempDir(), "")
			sourcetest.Must(t, err)
			ctx, changes := t.Context(), make(chan string, 8)
			// A listing before the watch starts is itself a reason to rescan.
			_, err = sourcetest.Walk(ctx, f)
			sourcetest.Must(t, err)
			defer f.Watch(func(path string) { changes <- path })()
			<-changes
			_, err = sourcetest.Walk(ctx, f)
			sourcetest.Must(t, err)

			breakWatch(f)
			select {
			case path := <-changes:
				if path != "" {
					t.Errorf("changed(%q), want the whole host", path)
				}
			case <-time.After(time.Minute):
				t.Fatal("no rescan was asked for")
			}
		})
	}
}

func TestAFileOpensWhileAnEditorSavesItByRenaming(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows renames nothing over an open file")
	}
	root := t.TempDir()
	save := func() error {
		temp := filepath.Join(root, "a.tmp")
		return errors.Join(os.WriteFile(temp, []byte("saved"), 0o666), os.Rename(temp, filepath.Join(root, "a.md")))
	}
	sourcetest.Must(t, save())
	f, err := New(root, "")
	sourcetest.Must(t, err)
	defer func() { _ = f.Close() }()
	saved := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 500 && err == nil; i++ {
			err = save()
		}
		saved <- err
	}()
	for len(saved) == 0 {
		file, err := f.Open(t.Context(), "a.md")
		if err != nil {
			t.Error(err)
			break
		}
		sourcetest.Must(t, file.Close())
	}
	sourcetest.Must(t, <-saved)
}
