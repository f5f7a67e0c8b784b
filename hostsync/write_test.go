package hostsync

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"inseam/hostsync/source"
	"inseam/hostsync/write"
	"inseam/storage"
	"inseam/storage/model"
)

func (f *fixture) expectVersions(path string, want ...string) {
	f.Helper()
	if got := f.versions(path); !slices.Equal(got, want) {
		f.Errorf("the versions of %s are %.200q, want %.200q", path, got, want)
	}
}

func TestEveryChangeCanBeUndone(t *testing.T) {
	f := newFixture(t, nil)
	first := f.write("new/a.md", "one")
	second := f.write("new/a.md", "two")
	if !first.Created || second.Created || second.Before != first.Record.ETag() || !second.Searchable {
		t.Errorf("outcomes: %+v, %+v", first, second)
	}
	_, err := f.Change(t.Context(), f.at("new/a.md"), write.Move{To: "b.html"})
	f.must(err)
	_, err = f.Change(t.Context(), f.at("b.html"), write.Delete{})
	f.must(err)
	f.expect(files{})

	restored, err := f.Change(t.Context(), f.at("b.html"), write.Restore{ETag: first.Record.ETag()})
	f.must(err)
	if f.onDisk("b.html") != "one" || restored.Record.ID != first.Record.ID {
		t.Errorf("restored %+v", restored.Record)
	}
	f.expectVersions("b.html", "two")
	f.skew.Store(int64(model.VersionLife + time.Minute))
	_, err = f.Change(t.Context(), f.at("b.html"), write.Restore{ETag: second.Record.ETag()})
	f.fails(err, model.NotFound, "no earlier version")
}

func TestALargeBinaryIsKeptUnderTheETagThatWasSeen(t *testing.T) {
	big := png + strings.Repeat("\x00\x01", source.HeadSize)
	f := newFixture(t, files{"big.png": big})
	etag := f.record("big.png").ETag()
	_, err := f.Change(t.Context(), f.at("big.png"), write.Content{Data: []byte("text"), Text: true})
	f.fails(err, model.Invalid, "image/png")
	_, err = f.Change(t.Context(), f.at("big.png"), write.Delete{})
	f.must(err)
	restored, err := f.Change(t.Context(), f.at("big.png"), write.Restore{ETag: etag})
	f.must(err)
	now := time.Now()
	f.must(os.Chtimes(f.path("big.png"), now, now))
	f.sync()
	if f.onDisk("big.png") != big || f.record("big.png").ETag() != restored.Record.ETag() {
		t.Error("the bytes or the etag differ")
	}
}

func TestFindMustMatchOnce(t *testing.T) {
	f := newFixture(t, files{"a.md": "one two two aaa"})
	for find, mention := range map[string]string{"two": "2 times", "three": "0 times", "aa": "2 times"} {
		_, err := f.Change(t.Context(), f.at("a.md"), write.Replace{Find: find, With: "x"})
		f.fails(err, model.Conflict, mention)
	}
	f.expectVersions("a.md")
	if f.onDisk("a.md") != "one two two aaa" {
		t.Error("the file was touched")
	}
}

func TestAnEditChangesOnlyItsText(t *testing.T) {
	utf16 := func(s string) string {
		out := "\xff\xfe"
		for _, r := range s {
			out += string([]byte{byte(r), byte(r >> 8)})
		}
		return out
	}
	for name, save := range map[string]func(string) string{
		"LF":           func(s string) string { return s },
		"CRLF":         strings.NewReplacer("\n", "\r\n").Replace,
		"CR":           strings.NewReplacer("\n", "\r").Replace,
		"marked UTF-8": func(s string) string { return "\ufeff" + s },
		"Windows-1252": strings.NewReplacer("ü", "\xfc", "ö", "\xf6", "ä", "\xe4", "\n", "\r\n").Replace,
		"UTF-16":       utf16,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"run.sh": save("Grüsse aus Zürich\nund aus Köln\nfür später\n")})
			f.must(os.Chmod(f.path("run.sh"), 0o750))
			mode := func() os.FileMode { info, _ := os.Stat(f.path("run.sh")); return info.Mode() }
			was := mode()
			_, err := f.Change(t.Context(), f.at("run.sh"), write.Replace{Find: "Zürich\nund", With: "Düren\noder"})
			f.must(err)
			_, err = f.Change(t.Context(), f.at("run.sh"), write.Append{Text: "schön\n"})
			f.must(err)
			if got, want := f.onDisk("run.sh"), save("Grüsse aus Düren\noder aus Köln\nfür später\nschön\n"); got != want || mode() != was {
				t.Errorf("the file is %q with mode %v, want %q", got, mode(), want)
			}
		})
	}
}

func TestAPersonsUnsyncedSaveIsNeverLost(t *testing.T) {
	f := newFixture(t, files{"a.md": "synced"})
	stale := f.at("a.md")
	stale.IfMatch = f.record("a.md").ETag()
	f.put(files{"a.md": "a person's"})
	_, err := f.Change(t.Context(), stale, write.Content{Data: []byte("x")})
	f.fails(err, model.Conflict, f.record("a.md").ETag())

	f.put(files{"a.md": "a person's second"})
	f.write("a.md", "the agent's")
	f.once("write", "a.md", func() { f.put(files{"a.md": "saved in the middle of it"}) })
	f.write("a.md", "the agent's second")
	f.expectVersions("a.md", "saved in the middle of it", "a person's second")
}

func TestTwentyWritersAtOnce(t *testing.T) {
	f := newFixture(t, files{"a.md": "a"})
	f.watch()
	match := f.at("a.md")
	match.IfMatch = f.record("a.md").ETag()
	var all sync.WaitGroup
	var matched, created atomic.Int32
	count := func(wins *atomic.Int32, target write.Target, content write.Content) {
		if _, err := f.Change(t.Context(), target, content); err == nil {
			wins.Add(1)
		} else {
			f.fails(err, model.Conflict, "etag")
		}
	}
	for i := range 20 {
		line := fmt.Sprintf("line %d\n", i)
		all.Go(func() { count(&matched, match, write.Content{Data: []byte(line)}) })
		all.Go(func() { count(&created, f.at("b.md"), write.Content{Data: []byte(line), IfAbsent: true}) })
		all.Go(func() {
			if _, err := f.Change(t.Context(), f.at("log.md"), write.Append{Text: line}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	lines := slices.Compact(slices.Sorted(strings.Lines(f.onDisk("log.md"))))
	if matched.Load() != 1 || created.Load() != 1 || len(lines) != 20 {
		t.Errorf("%d matched, %d created, and the log has %q", matched.Load(), created.Load(), lines)
	}
}

func TestRefusedWritesChangeNothing(t *testing.T) {
	f := newFixture(t, files{"d/a.md": "a", ".gitignore": "x"})
	for path, kind := range map[string]model.ErrorKind{
		".git/hooks/pre-commit": model.Forbidden, ".GIT/config": model.Forbidden, ".gitignore": model.Forbidden,
		"d/.InseamIgnore": model.Forbidden, "d/.gitignore/a": model.Forbidden, "../above.md": model.Invalid,
		"\uefc3\uefa9.md": model.Invalid, "d": model.Conflict, "d/a.md/b": model.Conflict,
		strings.Repeat("n", 300): model.Invalid, strings.Repeat("n/", 2048) + "n": model.TooLarge,
	} {
		_, err := f.Change(t.Context(), f.at(path), write.Content{Data: []byte("x")})
		f.fails(err, kind, "")
	}
	_, err := f.Change(t.Context(), f.at("big"), write.Content{Data: make([]byte, write.MaxWrite+1)})
	f.fails(err, model.TooLarge, "16 MiB")
	_, err = f.Change(t.Context(), f.at(".gitignore"), write.Delete{})
	f.fails(err, model.Forbidden, "person")
	f.must(os.WriteFile(f.path("huge.bin"), nil, 0o666))
	f.must(os.Truncate(f.path("huge.bin"), 300<<20))
	_, err = f.Change(t.Context(), f.at("huge.bin"), write.Delete{})
	f.fails(err, model.TooLarge, "version")
	if left, _ := os.ReadDir(f.root); len(left) != 3 {
		t.Errorf("the root has %v", left)
	}
}

func TestAFolderThatIsNotSyncedYetMoves(t *testing.T) {
	f := newFixture(t, files{"a.md": "a"})
	f.put(files{"new/deep/b.md": "b"})
	out, err := f.Change(t.Context(), f.at("new"), write.Move{To: "moved"})
	f.must(err)
	if out.Moved != 1 {
		t.Errorf("moved %d documents", out.Moved)
	}
	f.expect(files{"a.md": "a", "moved/deep/b.md": "b"})
}

func TestAFolderWithTheNameOfAnIgnoreFileFreezesNothing(t *testing.T) {
	f := newFixture(t, files{".gitignore/go.txt": "template"})
	f.write("a.md", "a")
	f.expect(files{".gitignore/go.txt": "template", "a.md": "a"})
}

func TestAnInterruptedWriteKeepsItsVersionAndIsTidied(t *testing.T) {
	f := newFixture(t, files{"a.md": "old"})
	f.on("write", "a.md", func() error {
		f.put(files{source.TempPath("a.md"): "half"})
		return errors.New("cut")
	})
	_, err := f.Change(t.Context(), f.at("a.md"), write.Content{Data: []byte("new")})
	f.fails(err, model.Unavailable, "cut")
	f.restart()
	f.sync()
	f.expectVersions("a.md", "old")
	intents, err := storage.Look(f.store, func(v *storage.View) (keys []string, err error) {
		err = intentTable.Each(v, "", func(key string, _ struct{}) bool { keys = append(keys, key); return true })
		return keys, err
	})
	if left, _ := os.ReadDir(f.root); err != nil || len(left) != 1 || len(intents) > 0 {
		t.Errorf("left %v, with intents %v (%v)", left, intents, err)
	}
}

func TestAGivenTypeOutlastsRescans(t *testing.T) {
	f := newFixture(t, nil)
	_, err := f.Change(t.Context(), f.at("note"), write.Content{Data: []byte("# Title"), Mime: "Text/Markdown; charset=utf-8"})
	f.must(err)
	f.put(files{"note": "# Edited"})
	f.sync()
	if f.record("note").Mime != "text/markdown" || f.record("note").Title != "Edited" {
		t.Errorf("record = %+v", f.record("note"))
	}
}

func TestTextNeverReplacesABinaryWhoeverNamedItsType(t *testing.T) {
	f := newFixture(t, nil)
	_, err := f.Change(t.Context(), f.at("a.png"), write.Content{Data: []byte(png), Mime: "image/png"})
	f.must(err)
	_, err = f.Change(t.Context(), f.at("a.png"), write.Content{Data: []byte("text"), Text: true})
	f.fails(err, model.Invalid, "destroy")
	_, err = f.Change(t.Context(), f.at("state"), write.Content{Data: []byte("one"), Text: true, Mime: "application/x-state"})
	f.must(err)
	f.write("state", "two")
}

func TestAPadFolderHasAQuotaThatCountsVersions(t *testing.T) {
	f := newFixture(t, nil)
	f.host = f.store.Directory().HostNamed(f.host.Network, model.Pad)
	third := func(c string) string { return strings.Repeat(c, 400<<10) }
	f.write("agents/a/n.md", third("1"))
	f.write("agents/a/n.md", third("2"))
	_, err := f.Change(t.Context(), f.at("agents/a/n.md"), write.Content{Data: []byte(third("3"))})
	f.fails(err, model.TooLarge, "versions included")
	f.write("agents/b/n.md", third("3"))

	f.skew.Store(int64(model.VersionLife + time.Minute))
	f.must(f.store.Sweep(t.Context()))
	f.write("agents/a/n.md", third("4"))
	f.restart()
	f.sync()
	f.expect(files{"agents/a/n.md": third("4"), "agents/b/n.md": third("3")})
}

func TestInterruptedDeletesAreNeverHeld(t *testing.T) {
	content := numbered("d", 30)
	f := newFixture(t, content)
	pad := f.store.Directory().HostNamed(f.host.Network, model.Pad)
	for path := range content {
		_, err := f.Change(t.Context(), write.Target{Host: pad.ID, Path: path}, write.Content{})
		f.must(err)
		f.removeAll(path)
		f.must(f.store.Commit(t.Context(), storage.Control, func(tx *storage.Tx) error {
			intentTable.Put(tx, storage.Key(f.host.ID)+"/"+path, struct{}{})
			tx.DeletePadFile(pad.ID, path)
			return nil
		}))
	}
	for _, f.host = range []*model.Host{f.host, pad} {
		f.sync()
		f.expect(files{})
	}
}

var intentTable = storage.NewTable[struct{}]("intent")
