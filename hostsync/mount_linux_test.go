//go:build integration

package hostsync

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"inseam/hostsync/write"
	"inseam/storage/model"
)

func TestAVanishedMountDeletesNothing(t *testing.T) {
	f := newFixture(t, numbered("plain", 5))
	f.must(os.Mkdir(f.path("disk"), 0o777))
	f.must(syscall.Mount("none", f.path("disk"), "tmpfs", 0, "size=1m"))
	t.Cleanup(func() { _ = syscall.Unmount(f.path("disk"), syscall.MNT_DETACH) })
	f.put(numbered("disk/d", 2))
	f.sync()

	f.must(syscall.Unmount(f.path("disk"), syscall.MNT_DETACH))
	f.must(f.Refresh(t.Context(), f.host.ID, "disk/d/0.md"))
	f.restart()
	f.sync()
	f.expect(merged(numbered("plain", 5), numbered("disk/d", 2)))
	if reason := f.status().Reason; !strings.Contains(reason, "mounted") {
		t.Errorf("reason = %q", reason)
	}
	f.must(f.Confirm(t.Context(), f.host.ID))
	f.expect(numbered("plain", 5))
}

func TestAnotherSpellingReachesNoIgnoredFile(t *testing.T) {
	f := newFixture(t, nil)
	run := func(program string, args ...string) string {
		output, err := exec.Command(program, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", program, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	image := filepath.Join(t.TempDir(), "disk")
	f.must(os.WriteFile(image, make([]byte, 8<<20), 0o600))
	run("mkfs.exfat", image)
	device := run("losetup", "--find", "--show", image)
	t.Cleanup(func() { run("losetup", "--detach", device) })
	run("mount.exfat-fuse", device, f.root)
	t.Cleanup(func() { _ = syscall.Unmount(f.root, syscall.MNT_DETACH) })

	shown := files{".gitignore": "secret.md\nPrivate/\nтайна", "Open/a.md": "a"}
	hidden := files{"secret.md": "s", "Private/b.md": "b", "тайна": "t"}
	f.put(merged(shown, hidden))
	f.sync()
	for _, path := range []string{"SECRET.md", "PRIVATE/b.md", "ТАЙНА"} {
		_, err := f.Change(t.Context(), f.at(path), write.Append{Text: "more"})
		f.fails(err, model.Conflict, "")
		_, err = f.Change(t.Context(), f.at(path), write.Move{To: "shown.md"})
		f.fails(err, model.NotFound, "")
	}
	f.write("Open/a.md", "new")
	f.expect(merged(shown, files{"Open/a.md": "new"}))
	for path, text := range hidden {
		if f.onDisk(path) != text {
			t.Errorf("%s was changed", path)
		}
	}
}
