//go:build integration

package git

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// repository is a host whose every change is committed.
func repository(t *testing.T, src source.Source, dir string) sourcetest.Host {
	disk := sourcetest.OnDisk(t, src, dir)
	host := disk
	host.Put = func(files sourcetest.Files) { disk.Put(files); servers.Commit(t, dir) }
	host.Remove = func(name string) { disk.Remove(name); servers.Commit(t, dir) }
	return host
}

func conforms(t *testing.T, server *servers.Server, locate func(name, dir string) string) {
	t.Parallel()
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
		name, dir := server.NewRoot(t)
		wire := new(sourcetest.Wire)
		cfg := sourcetest.Config(t, Kind, locate(name, dir), server.Settings, wire)
		if cfg.Trusted = cfg.Location == dir; cfg.Trusted {
			return repository(t, sourcetest.Open(t, Kind, cfg), dir)
		}
		return repository(t, sourcetest.Open(t, Kind, cfg), dir).Over(wire)
	}, sourcetest.Allowances{})
}

func TestConformsOverHTTP(t *testing.T) {
	server := servers.GitHTTP(t)
	conforms(t, server, func(name, _ string) string { return "http://" + server.Address + "/moved/" + name })
}

func TestConformsOverSSH(t *testing.T) {
	server := servers.OpenSSH(t)
	conforms(t, server, func(_, dir string) string { return "ssh://" + server.Address + dir })
}

func TestConformsOnDisk(t *testing.T) {
	conforms(t, &servers.Server{Dir: t.TempDir()}, func(_, dir string) string { return dir })
}

func noise(lines int) string {
	var out strings.Builder
	for range lines {
		out.WriteString(rand.Text() + "\n")
	}
	return out.String()
}

func TestDownloadsOnlyChangesAndForgetsWhatWasDeleted(t *testing.T) {
	server, wire := servers.GitHTTP(t), new(sourcetest.Wire)
	name, dir := server.NewRoot(t)
	cfg := sourcetest.Config(t, Kind, "http://"+server.Address+"/"+name, server.Settings, wire)
	repo := repository(t, sourcetest.Open(t, Kind, cfg), dir)
	files := sourcetest.Files{"d/big.txt": noise(10000), "edited.txt": noise(5000), "deleted.txt": noise(10)}
	repo.Put(sourcetest.Files{"history.txt": noise(50000)})
	repo.Remove("history.txt")
	repo.Put(files)
	cursor := ""
	syncs := func(what string, limit int64, unchanged bool) {
		t.Helper()
		before := wire.Received()
		listing, err := repo.Source.List(t.Context(), source.Request{Since: cursor})
		sourcetest.Must(t, err)
		cursor = listing.Cursor
		if head := servers.Run(t, "git", "-C", dir, "rev-parse", "HEAD"); listing.Revision != head || listing.Unchanged != unchanged {
			t.Errorf("%s: %+v, at %s", what, listing, head)
		}
		for path, want := range files {
			if got, err := sourcetest.Read(t.Context(), repo.Source, path); got != want {
				t.Errorf("%s: %s differs (%v)", what, path, err)
			}
		}
		if got := wire.Received() - before; got > limit {
			t.Errorf("%s took %d bytes, want at most %d", what, got, limit)
		}
	}
	syncs("the first sync", 400_000, false)
	syncs("no change", 2000, true)

	deleted, err := repo.Source.Stat(t.Context(), "deleted.txt")
	sourcetest.Must(t, err)
	delete(files, "deleted.txt")
	repo.Remove("deleted.txt")
	for i := range 3 {
		files["edited.txt"] += fmt.Sprintln("edit", i)
		sourcetest.OnDisk(t, nil, dir).Put(files)
		servers.Commit(t, dir, []string{"-q", "--amend", "-q"}[i])
		syncs("an edit", 5000, false)
	}

	blobs := filepath.Join(cfg.CacheDir, "git", "blob")
	if _, err := os.Stat(filepath.Join(blobs, deleted.Version)); err == nil {
		t.Error("the deleted file is still on our disk")
	}
	repo.Source = sourcetest.Open(t, Kind, cfg)
	syncs("a restart", 2000, true)

	sourcetest.Must(t, os.Truncate(filepath.Join(blobs, blobID(files["edited.txt"]).String()), 100))
	if _, err := sourcetest.Read(t.Context(), repo.Source, "edited.txt"); !errors.Is(err, model.Unavailable) {
		t.Errorf("a damaged cache gives %v", err)
	}
	syncs("after damage", 400_000, true)

	// A change to a trimmed file costs no whole fetch, unless the file is opened.
	trimmed := files["edited.txt"]
	delete(files, "edited.txt")
	sourcetest.Must(t, repo.Source.(source.Cacher).Trim(t.Context(), func(path, _ string) bool { return path != "edited.txt" }))
	if e, err := repo.Source.Stat(t.Context(), "edited.txt"); err != nil || e.Size != int64(len(trimmed)) {
		t.Errorf("a trimmed file is %+v (%v)", e, err)
	}
	repo.Put(sourcetest.Files{"edited.txt": trimmed + "more\n"})
	syncs("an edit of a trimmed file", 5000, false)
	if left, _ := os.ReadDir(blobs); len(left) != 1 {
		t.Errorf("the cache has %v", left)
	}
	files["edited.txt"] = trimmed + "more\n"
	syncs("opening it", 400_000, true)
}

func TestAFileTooLargeForItsTextIsFetchedAndChangedInLittleMemory(t *testing.T) {
	const size = extract.MaxBytes + 1
	dir := t.TempDir()
	cfg := sourcetest.Config(t, Kind, dir, nil, new(sourcetest.Wire))
	cfg.Trusted = true
	src := sourcetest.Open(t, Kind, cfg)
	for _, start := range []string{"first", "second"} { // which comes as a delta
		sourcetest.OnDisk(t, nil, dir).Put(sourcetest.Files{"small.md": start, "huge.log": start})
		sourcetest.Must(t, os.Truncate(filepath.Join(dir, "huge.log"), size))
		servers.Commit(t, dir)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		entries, err := sourcetest.Walk(t.Context(), src)
		sourcetest.Must(t, err)
		huge, err := src.Open(t.Context(), "huge.log")
		sourcetest.Must(t, err)
		head, err := io.ReadAll(io.LimitReader(huge, int64(len(start))))
		sourcetest.Must(t, errors.Join(err, huge.Close()))
		runtime.ReadMemStats(&after)
		if small, _ := sourcetest.Read(t.Context(), src, "small.md"); small != start || string(head) != start || entries["huge.log"].Size != size {
			t.Errorf("read %q and %q of %v", small, head, entries)
		}
		if took := after.TotalAlloc - before.TotalAlloc; took > 16<<20 {
			t.Errorf("the %s commit took %d MiB", start, took>>20)
		}
	}
}

func TestBranchesTagsAndFailures(t *testing.T) {
	server, ssh := servers.GitHTTP(t), servers.OpenSSH(t)
	name, dir := server.NewRoot(t)
	location := "http://" + server.Address + "/" + name
	config := func(location string, settings sourcetest.Settings) source.Config {
		return sourcetest.Config(t, Kind, location, settings, new(sourcetest.Wire))
	}
	servers.Run(t, "git", "init", "-q", "-b", "main", dir)
	sourcetest.Refused(t, Kind, config(location, server.Settings), model.Unavailable, "no commits")

	repo := repository(t, nil, dir)
	repo.Put(sourcetest.Files{"a.md": "old"})
	servers.Run(t, "git", "-C", dir, "branch", "release/1")
	repo.Put(sourcetest.Files{"a.md": "tagged"})
	servers.Run(t, "git", "-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.org", "tag", "-a", "-m", "v1", "v1")
	repo.Put(sourcetest.Files{"a.md": "new"})
	for branch, want := range map[string]string{"": "new", "main": "new", "release/1": "old", "v1": "tagged", "refs/tags/v1": "tagged"} {
		for location, settings := range map[string]sourcetest.Settings{location: server.Settings, "ssh://" + ssh.Address + dir: ssh.Settings} {
			src := sourcetest.Open(t, Kind, config(location, settings.With("branch", branch)))
			if got, err := sourcetest.Read(t.Context(), src, "a.md"); got != want {
				t.Errorf("branch %q of %s holds %q (%v)", branch, location, got, err)
			}
		}
	}

	sourcetest.Refused(t, Kind, config(location, server.Settings.With("branch", "mian")), model.Unavailable, "no branch mian; set the option branch to one such as main, release/1")
	sourcetest.Refused(t, Kind, config(location, server.Settings.With("password", "hunter2")), model.Forbidden, "refused the credential")
	sourcetest.Refused(t, Kind, config(location, nil), model.Forbidden, "private")
	sourcetest.Refused(t, Kind, config(location+"-absent", server.Settings), model.Unavailable, "no repository")
	sourcetest.Refused(t, Kind, config("ssh://"+ssh.Address+dir+"/it's absent", ssh.Settings), model.Unavailable, "it's absent' does not appear to be a git repository")
	sourcetest.Refused(t, Kind, config("http://hunter2@"+server.Address, nil), model.Invalid, "token")
	sourcetest.Refused(t, Kind, config(dir, nil), model.Forbidden, "admin")
	sourcetest.Refused(t, Kind, config("file://"+dir, nil), model.Forbidden, "admin")
}

func TestCopesWithFaults(t *testing.T) {
	t.Parallel()
	server := servers.GitHTTP(t)
	sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
		name, dir := server.NewRoot(t)
		front, wire := sourcetest.NewFront(t, sourcetest.Relay(t, "http://"+server.Address)), new(sourcetest.Wire)
		src := sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, front.URL+"/"+name, server.Settings, wire))
		return repository(t, src, dir).Over(wire).Behind(front)
	}, sourcetest.Allowances{})
}
