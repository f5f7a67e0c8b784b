package hostsync

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"inseam/hostsync/kinds/folder"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/hostsync/write"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

func TestMain(m *testing.M) {
	extract.RunWorker()
	os.Exit(m.Run())
}

type files = map[string]string

// instantIndex stands for an index with no lag: these tests look at the catalog.
type instantIndex struct{}

func (instantIndex) Wait(context.Context, model.NetworkID, uint64) error { return nil }

// fixture is a store with one folder host, whose calls a test can intercept.
type fixture struct {
	*testing.T
	*Syncer
	data, root string
	host       *model.Host
	stop       func()

	skew, free atomic.Int64
	// before, if set, runs before each call of the source, and may fail it.
	before atomic.Pointer[func(call, path string) error]
}

func newFixture(t *testing.T, content files, configure ...func(*model.Host)) *fixture {
	t.Helper()
	dir := t.TempDir()
	f := &fixture{T: t, data: filepath.Join(dir, "data"), root: filepath.Join(dir, "root")}
	f.free.Store(1 << 40)
	f.must(os.Mkdir(f.root, 0o777))
	f.put(content)
	f.open()
	t.Cleanup(func() { f.stop() })
	f.host = f.add("notes", f.root, configure...)
	f.sync()
	return f
}

func (f *fixture) add(name, root string, configure ...func(*model.Host)) *model.Host {
	f.Helper()
	host := model.Host{Network: f.store.Directory().Networks()[0].ID, Name: name, Kind: "probed", Location: root, Writable: true, Trusted: true}
	for _, apply := range configure {
		apply(&host)
	}
	added, err := f.Add(f.Context(), host, nil)
	f.must(err)
	return added
}

func (f *fixture) open() {
	store, err := storage.Open(f.data, storage.Options{
		Create:    true,
		Now:       func() time.Time { return time.Now().Add(time.Duration(f.skew.Load())) },
		FreeSpace: func(string) (uint64, error) { return uint64(f.free.Load()), nil },
	})
	f.must(err)
	pool := extract.NewPool(extract.Config{})
	kind := folder.Kind
	kind.Name, kind.Open = "probed", func(c source.Config) (source.Source, error) {
		inner, err := folder.New(c.Location, c.DataDir)
		p := probed{inner, f, c.Options["serial"] != ""}
		if c.Options["flat"] != "" {
			return flat{p, p, p}, err
		}
		return p, err
	}
	kind.Settings = []source.Setting{{Name: "flat"}, {Name: "serial"}}
	syncer := New(store, pool, Options{Index: instantIndex{}, Kinds: []source.Kind{kind}, PadQuota: 1 << 20})
	f.Syncer, f.stop = syncer, func() {
		syncer.Close()
		pool.Close()
		f.free.Store(1 << 40)
		report, err := store.Verify(context.Background())
		f.must(errors.Join(err, store.Close()))
		if len(report.Faults) > 0 {
			f.Errorf("the store has faults: %q", report.Faults)
		}
	}
}

func (f *fixture) restart() {
	f.stop()
	f.open()
}

// watch makes the syncer work by itself, and waits until it has looked once.
func (f *fixture) watch() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	syncer, stop := f.Syncer, f.stop
	running.Go(func() { _ = syncer.Run(ctx) })
	f.stop = func() { cancel(); running.Wait(); stop() }
	since := f.store.Now()
	f.eventually("the first pass", func() bool { return f.status().SyncedAt.After(since) && f.status().State == status.Online })
}

type probed struct {
	*folder.Folder
	f *fixture
	// serial has its files fetched one at a time.
	serial bool
}

func (p probed) Traits() source.Traits {
	traits := p.Folder.Traits()
	if p.serial {
		traits.Parallel = 1
	}
	return traits
}

func (p probed) hook(call, path string) error {
	if before := p.f.before.Load(); before != nil {
		return (*before)(call, path)
	}
	return nil
}

func (p probed) List(ctx context.Context, req source.Request) (source.Listing, error) {
	listing, err := p.Folder.List(ctx, req)
	readDir := listing.ReadDir
	listing.ReadDir = func(ctx context.Context, dir string) ([]source.Entry, error) {
		entries, err := readDir(ctx, dir)
		if hookErr := p.hook("listed", dir); hookErr != nil {
			return nil, hookErr
		}
		for i, e := range entries {
			if p.hook("archived", e.Path) != nil {
				entries[i].Skip, entries[i].Archived = "archived", true
			}
		}
		return entries, err
	}
	return listing, err
}

func (p probed) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	if err := p.hook("open", path); err != nil {
		return nil, err
	}
	file, err := p.Folder.Open(ctx, path)
	if err == nil {
		err = p.hook("opened", path)
	}
	return file, err
}

func (p probed) Write(ctx context.Context, path string, data []byte, version string) (source.Entry, error) {
	if err := p.hook("write", path); err != nil {
		return source.Entry{}, err
	}
	return p.Folder.Write(ctx, path, data, version)
}

// flat is a probed source that cannot rename a folder, and moves a file as S3 does.
type flat struct {
	source.Source
	source.Writer
	probed probed
}

func (s flat) Move(ctx context.Context, from, to, version string) (source.Entry, error) {
	if err := s.probed.hook("copy", from); err != nil {
		return source.Entry{}, err
	}
	e, err := s.Write(ctx, to, []byte(s.probed.f.onDisk(from)), "")
	if err == nil {
		err = s.probed.hook("copied", from)
	}
	if err != nil {
		return e, err
	}
	return e, s.Remove(ctx, from, version)
}

// on runs do at each such call of the source, in place of any earlier hook.
func (f *fixture) on(call, path string, do func() error) {
	f.before.Store(new(func(c, p string) error {
		if c == call && p == path {
			return do()
		}
		return nil
	}))
}

// once runs do at the next such call only.
func (f *fixture) once(call, path string, do func()) {
	f.on(call, path, func() error { f.before.Store(nil); do(); return nil })
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

func (f *fixture) put(content files) {
	f.Helper()
	for name, text := range content {
		f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
		f.must(os.WriteFile(f.path(name), []byte(text), 0o666))
	}
}

func (f *fixture) onDisk(name string) string {
	f.Helper()
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

func (f *fixture) sync() {
	f.Helper()
	f.must(f.Sync(f.Context(), f.host.ID))
}

func (f *fixture) status() status.Status { return f.Status(f.host.ID) }
func (f *fixture) at(path string) write.Target {
	return write.Target{Host: f.host.ID, Path: path, By: "agent"}
}
func (f *fixture) counts() storage.Counts { return f.store.Counts(model.Space{Host: f.host.ID}) }
func (f *fixture) rename(from, to string) { f.Helper(); f.must(os.Rename(f.path(from), f.path(to))) }
func (f *fixture) removeAll(name string)  { f.Helper(); f.must(os.RemoveAll(f.path(name))) }
func (f *fixture) coverage() float64      { return f.status().Coverage(f.counts(), 0) }
func (f *fixture) has(content files) bool { return maps.Equal(f.catalog(), content) }
func (f *fixture) write(path, text string) write.Outcome {
	f.Helper()
	out, err := f.Change(f.Context(), f.at(path), write.Content{Data: []byte(text), Text: true})
	f.must(err)
	return out
}

func look[T any](f *fixture, read func(*storage.View) (T, error)) T {
	f.Helper()
	value, err := storage.Look(f.store, read)
	f.must(err)
	return value
}

func (f *fixture) record(path string) *model.Record {
	return look(f, func(v *storage.View) (*model.Record, error) { return v.RecordAt(f.host.ID, path) })
}

func (f *fixture) forward(path string) *model.Forward {
	return look(f, func(v *storage.View) (*model.Forward, error) { return v.ForwardAt(f.host.ID, path) })
}

// versions returns the earlier bytes at path, newest first.
func (f *fixture) versions(path string) []string {
	return look(f, func(v *storage.View) (texts []string, err error) {
		versions, err := v.Versions(f.host.ID, path, 0)
		for _, version := range versions {
			data, readErr := v.BlobBytes(version.Source)
			texts, err = append(texts, string(data)), errors.Join(err, readErr)
		}
		return texts, err
	})
}

// catalog returns each record's text, or else its reason's first word.
func (f *fixture) catalog() files {
	return look(f, func(v *storage.View) (files, error) {
		content := files{}
		var readErr error
		err := v.Records(f.host.Network, 0, func(r *model.Record) bool {
			text := []byte(strings.Split(r.Reason, ":")[0])
			if r.HasText() {
				text, readErr = v.BlobBytes(r.Text)
			}
			if r.Host == f.host.ID {
				content[r.Path] = string(text)
			}
			return readErr == nil
		})
		return content, errors.Join(err, readErr)
	})
}

func (f *fixture) expect(content files) {
	f.Helper()
	if got := f.catalog(); !maps.Equal(got, content) {
		f.Fatalf("the catalog has %.900q, want %.900q", sorted(got), sorted(content))
	}
}

func sorted(content files) string {
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(content)) {
		lines = append(lines, path+"="+content[path])
	}
	return strings.Join(lines, " ")
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("%s never came; status %+v, catalog %.900q", what, f.status(), sorted(f.catalog()))
		}
	}
}

func (f *fixture) fails(err error, kind model.ErrorKind, mention string) {
	f.Helper()
	if err == nil || model.KindOf(err) != kind || !strings.Contains(err.Error(), mention) {
		f.Errorf("error = %v, want %s with %q", err, kind, mention)
	}
}

func (instantIndex) WaitRecord(context.Context, model.NetworkID, uint64, model.RecordID) error {
	return nil
}
