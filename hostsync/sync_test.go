package hostsync

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"inseam/hostsync/scan"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/hostsync/write"
	"inseam/storage"
	"inseam/storage/model"
)

func numbered(dir string, n int) files {
	content := files{}
	for i := range n {
		content[fmt.Sprintf("%s/%d.md", dir, i)] = fmt.Sprintf("note %d of %s", i, dir)
	}
	return content
}

func merged(parts ...files) files {
	all := files{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01"

func TestTextIsKeptAndAllElseIsKnownByName(t *testing.T) {
	f := newFixture(t, files{
		"a.md": "# Title\r\nbody", "empty.txt": "", "latin.txt": "Z\xfcrich und K\xf6ln sind sch\xf6ne St\xe4dte", "pic.png": png,
		"big.png": png + strings.Repeat("\x00\x01", source.HeadSize), "broken.docx": "PK\x03\x04 nothing\x00\x00\x00",
	})
	f.expect(files{
		"a.md": "# Title\r\nbody", "empty.txt": "", "latin.txt": "Zürich und Köln sind schöne Städte",
		"pic.png": "no-text", "big.png": "no-text", "broken.docx": "failed",
	})
	if f.record("a.md").Name() != "Title" || f.record("big.png").Content() != "" || !f.record("pic.png").Source.IsZero() {
		t.Errorf("records: %+v, %+v, %+v", f.record("a.md"), f.record("big.png"), f.record("pic.png"))
	}
	if n := f.counts(); n.Indexed != 3 || n.NameOnly != 2 || n.Failed != 1 || f.coverage() != 0.75 {
		t.Errorf("counts %+v, coverage %v", n, f.coverage())
	}
}

func TestARescanAndARestartFetchNothing(t *testing.T) {
	f := newFixture(t, merged(numbered("d", 5), files{"broken.docx": "PK\x03\x04\x00\x00\x00"}))
	f.restart()
	f.before.Store(new(func(call, path string) error {
		if call == "open" {
			t.Errorf("%s was fetched again", path)
		}
		return nil
	}))
	f.sync()
	if s := f.status(); s.State != status.Online || !s.Listed {
		t.Errorf("status = %+v", s)
	}
}

func TestKeepOriginalsFollowsTheSetting(t *testing.T) {
	f := newFixture(t, files{"pic.png": png})
	for _, keep := range []bool{true, false} {
		host := *f.host
		host.KeepOriginals = keep
		_, err := f.Update(t.Context(), host, nil)
		f.must(err)
		f.sync()
		if kept := !f.record("pic.png").Source.IsZero(); kept != keep {
			t.Errorf("with the setting %v, the bytes are kept: %v", keep, kept)
		}
	}
}

func TestAMissingOrSwappedRootIsOffline(t *testing.T) {
	content := numbered("d", 3)
	f := newFixture(t, content)
	f.must(os.Rename(f.root, f.root+".away"))
	check := func(mention string) {
		t.Helper()
		f.fails(f.Sync(t.Context(), f.host.ID), model.Unavailable, mention)
		_, err := f.Change(t.Context(), f.at("new.md"), write.Content{})
		f.fails(err, model.Unavailable, "offline since")
		f.must(f.Refresh(t.Context(), f.host.ID, "d/0.md"))
		f.expect(content)
		if f.status().State != status.Offline || f.coverage() != 1 {
			t.Errorf("status = %+v", f.status())
		}
	}
	check("missing")
	f.restart()
	check("missing")
	f.must(os.Mkdir(f.root, 0o777))
	check("mounted")

	f.must(os.Remove(f.root))
	f.must(os.Rename(f.root+".away", f.root))
	f.write("new.md", "back")
	if f.status().State != status.Online {
		t.Errorf("status = %+v", f.status())
	}
}

func TestWhatCannotBeReadIsLeftAsItWas(t *testing.T) {
	content := merged(numbered("d", 3), files{".gitignore": "*.log", "d/.gitignore": "secret.md\n!kept.log", "d/kept.log": "k", "top.md": "top"})
	for _, c := range []struct {
		call, path string
		kind       model.ErrorKind
		state      status.State
	}{
		{"listed", "d", model.Forbidden, status.Online},
		{"listed", "d", model.Unavailable, status.Error},
		{"open", "d/.gitignore", model.Forbidden, status.Online},
	} {
		f := newFixture(t, content)
		f.on(c.call, c.path, func() error { return c.kind.Errorf("no way") })
		f.removeAll("d/0.md")
		f.put(files{"d/secret.md": "secret", "top.md": "edited"})
		if err := f.Sync(t.Context(), f.host.ID); (err != nil) != (c.state == status.Error) {
			t.Errorf("%v: Sync gives %v", c, err)
		}
		f.expect(merged(content, files{"top.md": "edited"}))
		if s := f.status(); s.State != c.state || !strings.Contains(s.Reason, "no way") {
			t.Errorf("%v: status = %+v", c, s)
		}
		f.before.Store(nil)
		f.sync()
		if f.record("d/0.md") != nil || f.status().Reason != "" {
			t.Errorf("%v: not caught up: %+v", c, f.status())
		}
	}
}

func TestAnExclusionReachesAFolderOnceItCanBeRead(t *testing.T) {
	f := newFixture(t, files{"d/a.log": "a", "d/b.md": "b"})
	_, err := f.Change(t.Context(), f.at("d/a.log"), write.Delete{})
	f.must(err)
	f.on("listed", "d", func() error { return model.Forbidden.Errorf("no way") })
	f.put(files{".gitignore": "*.log"})
	f.sync()
	f.before.Store(nil)
	f.sync()
	if len(f.versions("d/a.log")) > 0 || f.forward("d/a.log") != nil {
		t.Error("a version or a forward is left")
	}
}

func TestAFailedFetchKeepsTheTextAndLowersCoverage(t *testing.T) {
	f := newFixture(t, files{"a.md": "old", "b.md": "b"})
	f.put(files{"a.md": "newer", "gone.md": "x"})
	f.before.Store(new(func(call, path string) error {
		if call == "open" && path == "a.md" {
			return model.Forbidden.Errorf("permission denied")
		}
		if call == "open" && path == "gone.md" {
			f.removeAll(path)
		}
		return nil
	}))
	f.sync()
	f.expect(files{"a.md": "old", "b.md": "b"})
	if f.coverage() != 0.5 || f.status().Unread != 1 {
		t.Errorf("coverage %v, status %+v", f.coverage(), f.status())
	}
}

func TestAFetchThatSucceedsEndsTheTroubleOfTheOneBefore(t *testing.T) {
	f := newFixture(t, nil)
	w, err := f.worker(f.host.ID)
	f.must(err)
	f.put(files{"a.md": "a"})
	f.on("open", "a.md", func() error {
		f.before.Store(nil)
		return errors.Join(w.scanner.Scan(t.Context(), scan.Requested, "a.md"), model.Forbidden.Errorf("not yet"))
	})
	f.sync()
	f.expect(files{"a.md": "a"})
	if f.coverage() != 1 || f.status().Reason != "" {
		t.Errorf("coverage %v, status %+v", f.coverage(), f.status())
	}
}

func TestAFileThatVanishesBeforeItIsReadIsNoTrouble(t *testing.T) {
	f := newFixture(t, nil)
	f.put(files{"brief.md": "gone", "stays.md": "s"})
	f.once("open", "brief.md", func() { f.removeAll("brief.md") })
	f.sync()
	f.expect(files{"stays.md": "s"})
	if f.coverage() != 1 || f.status().Reason != "" {
		t.Errorf("coverage %v, status %+v", f.coverage(), f.status())
	}
}

func TestARenamedFolderKeepsItsIDs(t *testing.T) {
	for _, watched := range []bool{false, true} {
		f := newFixture(t, merged(numbered("old", 1000), files{"old/x/same": "twin", "old/y/same": "twin", "old/big.png": png + strings.Repeat("\x00", 2*source.HeadSize)}))
		before := map[string]*model.Record{}
		for _, name := range []string{"7.md", "x/same", "y/same", "big.png"} {
			before[name] = f.record("old/" + name)
		}
		if watched {
			f.watch()
		}
		f.rename("old", "new")
		if !watched {
			f.sync()
		}
		f.eventually("the move", func() bool { return !strings.Contains(sorted(f.catalog()), "old/") })
		for name, was := range before {
			if now := f.record("new/" + name); now.ID != was.ID || now.Text != was.Text || f.forward("old/"+name).MovedTo != "new/"+name {
				t.Errorf("%s was %+v, and is %+v", name, was, now)
			}
		}
		if n := f.counts(); n.Items() != 1003 || f.status().Held > 0 {
			t.Errorf("counts %+v, status %+v", n, f.status())
		}
		if watched {
			f.put(files{"new/x/later.md": "later"})
			f.eventually("a file in the moved folder", func() bool { return f.record("new/x/later.md") != nil })
		}
	}
}

func TestSavesAreSeenHoweverTheyAreMade(t *testing.T) {
	f := newFixture(t, files{"a.md": "first"})
	id := f.record("a.md").ID
	f.watch()

	f.put(files{"a.md.tmp": "by rename"})
	f.rename("a.md.tmp", "a.md")
	f.eventually("a save by rename", func() bool { return f.has(files{"a.md": "by rename"}) })

	info, err := os.Stat(f.path("a.md"))
	f.must(err)
	f.put(files{"a.md": "same size"})
	f.must(os.Chtimes(f.path("a.md"), info.ModTime(), info.ModTime()))
	f.put(files{"new/deep/b.md": "b"})
	f.eventually("a save that kept size and time", func() bool { return f.has(files{"a.md": "same size", "new/deep/b.md": "b"}) })

	f.removeAll("new")
	f.eventually("a deletion", func() bool { return f.has(files{"a.md": "same size"}) })
	if f.record("a.md").ID != id || len(f.versions("a.md")) > 0 {
		t.Error("a person's saves changed the id, or were kept as versions")
	}
}

func TestASaveThatSetsTheFileAsideKeepsItsID(t *testing.T) {
	f := newFixture(t, files{"a.md": "old"})
	id := f.record("a.md").ID
	f.rename("a.md", "a.md~")
	f.sync()
	f.put(files{"a.md": "new"})
	f.removeAll("a.md~")
	f.sync()
	f.expect(files{"a.md": "new"})
	if f.record("a.md").ID != id {
		t.Error("the id changed")
	}
}

func TestAReadSyncsAChangedFileFirst(t *testing.T) {
	f := newFixture(t, files{"a.md": "old", "b.md": "b"})
	f.put(files{"a.md": "newer"})
	f.removeAll("b.md")
	f.must(f.Refresh(t.Context(), f.host.ID, "a.md"))
	f.must(f.Refresh(t.Context(), f.host.ID, "b.md"))
	f.expect(files{"a.md": "newer"})
}

func TestAMassDeletionWaitsForAPerson(t *testing.T) {
	f := newFixture(t, merged(numbered("a", 15), numbered("b", 15), numbered("c", 10)))
	f.removeAll("a")
	f.sync()
	f.restart()
	f.removeAll("b") // 30 of 40 within ten minutes
	f.put(files{"added.md": "goes on"})
	held := merged(numbered("b", 15), numbered("c", 10), files{"added.md": "goes on"})
	for range 2 {
		f.fails(f.Sync(t.Context(), f.host.ID), model.Conflict, "15 documents")
		f.expect(held)
		f.skew.Add(int64(time.Hour))
		f.restart()
	}
	f.must(f.Confirm(t.Context(), f.host.ID))
	f.expect(merged(numbered("c", 10), files{"added.md": "goes on"}))
	f.fails(f.Confirm(t.Context(), f.host.ID), model.Invalid, "no deletion is held")
}

func TestARemovalOfTheRootThatPausesCostsNoText(t *testing.T) {
	content := merged(numbered("a", 25), numbered("b", 35))
	f := newFixture(t, content)
	w, err := f.worker(f.host.ID)
	f.must(err)
	f.removeAll("a")
	f.must(w.scanner.Scan(t.Context(), scan.Background, "a"))
	f.removeAll("")
	f.fails(f.Sync(t.Context(), f.host.ID), model.Unavailable, "missing")
	f.expect(content)
}

func TestAHoldEndsWhenTheFilesComeBack(t *testing.T) {
	f := newFixture(t, numbered("a", 60))
	f.watch()
	f.must(os.Rename(f.path("a"), f.root+".away"))
	f.eventually("the hold", func() bool { return f.status().State == status.Held })
	f.must(os.Remove(filepath.Join(f.root+".away", "0.md")))
	f.must(os.Rename(f.root+".away", f.path("a")))
	f.eventually("its end", func() bool { return f.status().State == status.Online && f.record("a/0.md") == nil })
}

func TestOnlyANewGitHeadExcusesAMassDeletion(t *testing.T) {
	f := newFixture(t, merged(numbered("a", 40), numbered("b", 30), files{".git/HEAD": "ref: refs/heads/main\n", ".git/refs/heads/main": "1111\n"}))
	f.removeAll("a")
	f.put(files{".git/HEAD": "2222\n"})
	f.sync()
	f.removeAll("b")
	f.removeAll(".git")
	f.fails(f.Sync(t.Context(), f.host.ID), model.Conflict, "30 documents")
}

func TestACheckoutIsNotHeldWhileEventsStillComeIn(t *testing.T) {
	f := newFixture(t, merged(numbered("a", 40), files{"b.md": "b", ".git/HEAD": "1111\n"}))
	w, err := f.worker(f.host.ID)
	f.must(err)
	f.removeAll("a")
	f.put(files{".git/HEAD": "2222\n"})
	f.once("listed", "", func() { w.schedule.Mark(".git/index") })
	f.must(w.scanner.Scan(t.Context(), scan.Background, "a"))
	f.sync()
	f.expect(files{"b.md": "b"})
}

func TestSecretsAndIgnoredFilesAreOutOfReach(t *testing.T) {
	shown := files{"build/plan.md": "plan", ".github/workflows/ci.yml": "on: push", ".gitignore": "*.log\r\nout/\r\n", "sub/.gitignore": "!keep.log\n!private.md", "sub/keep.log": "kept", ".inseamignore": "private.md"}
	hidden := files{".env": "A=1", "id_ed25519": "k", "a.log": "l", "out/x.md": "x", "sub/private.md": "p", "deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA"}
	f := newFixture(t, merged(shown, hidden))
	f.expect(shown)
	if n := f.status().Skipped; n != int64(len(hidden)) {
		t.Errorf("%d skipped", n)
	}
	for path, text := range hidden {
		_, err := f.Change(t.Context(), f.at(path), write.Content{Data: []byte("x")})
		f.fails(err, model.Forbidden, "")
		_, err = f.Change(t.Context(), f.at(path), write.Move{To: "shown.md"})
		f.fails(err, model.Forbidden, "")
		_, err = f.Change(t.Context(), f.at("build/plan.md"), write.Move{To: path})
		f.fails(err, model.Forbidden, "")
		if f.onDisk(path) != text {
			t.Errorf("%s was changed", path)
		}
	}
	f.restart()
	problems, err := f.Problems(f.host.ID, &model.Access{Hosts: map[model.HostID]model.Scopes{f.host.ID: model.Read}})
	f.must(err)
	if len(problems) != len(hidden) || problems[1] != (status.Problem{Path: "a.log", Outcome: status.Skipped, Reason: "named in .gitignore"}) {
		t.Errorf("problems = %v", problems)
	}
}

func TestKeysAndBackupsAreSkippedHoweverTheyAreSaved(t *testing.T) {
	shown := files{"todo.txt": "inseam backup\nwater the plants\n"}
	f := newFixture(t, shown)
	var backup strings.Builder
	f.must(f.store.Backup(t.Context(), &backup))
	wide := strings.Join(strings.Split("-----BEGIN OPENSSH PRIVATE KEY-----\r\nAAAA", ""), "\x00")
	f.put(files{"monday": backup.String(), "little": "\xff\xfe" + wide + "\x00", "big": "\xfe\xff\x00" + wide})
	f.sync()
	f.expect(shown)
}

func TestAPrivateKeyIsReadAgainOnlyOnceItChanges(t *testing.T) {
	f := newFixture(t, files{"deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA"})
	f.on("open", "deploy", func() error { t.Error("it was read again"); return nil })
	for range 2 {
		f.sync()
		if f.status().Skipped != 1 {
			t.Errorf("status %+v", f.status())
		}
		f.restart()
	}
	f.before.Store(nil)
	f.put(files{"deploy": "the key is in the vault"})
	f.sync()
	f.expect(files{"deploy": "the key is in the vault"})
}

func TestAnArchivedFileKeepsItsTextUntilItChanges(t *testing.T) {
	f := newFixture(t, files{"a.md": "read in time"})
	f.on("archived", "a.md", func() error { return model.Forbidden })
	f.sync()
	f.expect(files{"a.md": "read in time"})
	f.put(files{"a.md": "never read"})
	f.sync()
	f.expect(files{})
}

func TestFilesThatAlwaysFailHoldNoOthersBackForEver(t *testing.T) {
	f := newFixture(t, nil)
	f.before.Store(new(func(call, path string) error {
		if call == "open" && strings.HasSuffix(path, ".md") {
			return model.Unavailable.Errorf("HTTP 500")
		}
		return nil
	}))
	f.put(merged(numbered("bad", 3*16), files{"bad/below/good.txt": "listed after them"}))
	f.eventually("the good file", func() bool {
		_ = f.Sync(t.Context(), f.host.ID) // It fails for the bad ones.
		return len(f.catalog()) == 1
	})
}

func TestAnExclusionHidesVersionsTakesForwardsAndIsNeverHeld(t *testing.T) {
	for name, exclude := range map[string]func(*fixture){
		"by an ignore file saved as UTF-16": func(f *fixture) {
			f.put(files{".inseamignore": "\xff\xfed\x00/\x00\r\x00\n\x00.\x00*\x00"})
			f.sync()
		},
		"by a pattern, with the host off": func(f *fixture) {
			f.must(os.Rename(f.root, f.root+".away"))
			host := *f.host
			host.Exclude = []string{"d"}
			_, err := f.Update(f.Context(), host, nil)
			f.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, merged(numbered("d", 40), files{"stays.md": "s"}))
			f.write("d/0.md", "new")
			_, err := f.Change(t.Context(), f.at("d/1.md"), write.Delete{})
			f.must(err)
			exclude(f)
			f.expect(files{"stays.md": "s"})
			if len(f.versions("d/0.md"))+len(f.versions("d/1.md")) > 0 || f.forward("d/1.md") != nil || f.forward("d/2.md") != nil {
				t.Error("a version or a forward is left")
			}
		})
	}
}

func TestAHangingHostDelaysNoOther(t *testing.T) {
	f := newFixture(t, files{"a.md": "a"})
	release := make(chan struct{})
	defer close(release)
	var hanging atomic.Int32
	f.before.Store(new(func(call, path string) error {
		if call == "open" && strings.HasPrefix(path, "hang") {
			hanging.Add(1)
			<-release
		}
		return nil
	}))
	f.watch()
	other := t.TempDir()
	for _, name := range []string{"hang1.txt", "hang2.txt"} {
		f.must(os.WriteFile(filepath.Join(other, name), nil, 0o666))
		f.must(os.Truncate(filepath.Join(other, name), 96<<20))
	}
	stuck := f.add("stuck", other)
	f.eventually("the hang", func() bool { return hanging.Load() > 0 })
	large := strings.Repeat("large\n", 8*source.HeadSize)
	f.put(files{"large.txt": large})
	f.eventually("the other host's file", func() bool { r := f.record("large.txt"); return r != nil && r.Size == int64(len(large)) })
	if s := f.Status(stuck.ID); s.State != status.Syncing || s.Coverage(storage.Counts{}, 0) != 0 {
		t.Errorf("the hanging host's status = %+v", s)
	}
}

func TestAScanNeitherPrunesNorRevertsAWrite(t *testing.T) {
	f := newFixture(t, files{"a.md": "first", "b.md": "b"})
	f.once("listed", "", func() {
		f.write("new.md", "made during the listing")
		_, err := f.Change(t.Context(), f.at("b.md"), write.Delete{})
		f.must(err)
	})
	f.sync()
	f.put(files{"a.md": "a person's"})
	f.once("opened", "a.md", func() { f.write("a.md", "written during the fetch") })
	f.sync()
	f.restart() // which waits for the fetch to end
	f.expect(files{"a.md": "written during the fetch", "new.md": "made during the listing"})
}

func TestAFullDiskStopsSyncsAndWritesUntilThereIsRoom(t *testing.T) {
	f := newFixture(t, files{"a.md": "a"})
	f.watch()
	f.free.Store(60 << 20)
	f.put(files{"b.md": "b"})
	f.eventually("the error", func() bool { return f.status().State == status.Error })
	_, err := f.Change(t.Context(), f.at("a.md"), write.Content{Data: []byte("lost")})
	f.fails(err, model.Unavailable, "disk is nearly full")
	if f.onDisk("a.md") != "a" {
		t.Error("the file was changed")
	}
	f.free.Store(1 << 40)
	f.eventually("the sync", func() bool { return f.has(files{"a.md": "a", "b.md": "b"}) && f.status().State == status.Online })
}

func TestAFolderIsKnownAgainByItsRealPath(t *testing.T) {
	f := newFixture(t, files{"one/My Notes/a.md": "a", "two/My Notes/b.md": "b"})
	f.must(os.Symlink(f.path("one/My Notes"), f.path("link")))
	add := func(dir string) string {
		host, err := f.AddFolder(t.Context(), model.Host{Network: f.host.Network, Location: f.path(dir), Trusted: true})
		f.must(err)
		return host.Name
	}
	names := []string{add("one/My Notes"), add("two/My Notes"), add("link")}
	f.removeAll("one")
	if got := fmt.Sprint(append(names, add("one/My Notes"))); got != "[my-notes my-notes-2 my-notes my-notes]" {
		t.Errorf("ids = %s", got)
	}
	_, err := f.AddFolder(t.Context(), model.Host{Network: f.host.Network, Location: f.path("typo"), Trusted: true})
	f.fails(err, model.Unavailable, "missing")
	_, err = f.AddFolder(t.Context(), model.Host{Network: f.host.Network, Location: f.path("two")})
	f.fails(err, model.Forbidden, "admin")
}
