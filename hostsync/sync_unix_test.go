//go:build unix

package hostsync

import (
	"os"
	"syscall"
	"testing"

	"inseam/hostsync/write"
	"inseam/storage/model"
)

func TestPipesAndLinksAreSkippedAndNeverWrittenThrough(t *testing.T) {
	f := newFixture(t, files{"a.md": "a", ".git/config": "git's"})
	outside := t.TempDir()
	f.must(os.WriteFile(outside+"/secret.md", []byte("secret"), 0o666))
	f.must(syscall.Mkfifo(f.path("pipe.txt"), 0o666))
	for link, target := range map[string]string{"loop": "loop", "out": outside, "out.md": outside + "/secret.md", "inner": ".git"} {
		f.must(os.Symlink(target, f.path(link)))
	}
	f.sync()
	f.expect(files{"a.md": "a"})
	for _, path := range []string{"pipe.txt", "out.md", "out/secret.md", "out/new.md", "inner/config", "inner/hooks/pre-commit"} {
		_, err := f.Change(t.Context(), f.at(path), write.Content{Data: []byte("x")})
		f.fails(err, model.Forbidden, "")
	}
	if left, _ := os.ReadDir(outside); len(left) != 1 || f.onDisk("out.md") != "secret" || f.onDisk(".git/config") != "git's" {
		t.Error("a write went through a link")
	}
}
