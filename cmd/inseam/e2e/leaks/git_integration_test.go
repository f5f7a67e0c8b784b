//go:build integration

package leaks

import (
	"os/exec"
	"path/filepath"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.org"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
}

func TestACheckoutFromBeforeARuleShowsNothing(t *testing.T) {
	makeFolder := func(t *testing.T) string {
		dir := inseamtest.Folder(t, "notes", map[string]string{"a.md": "a"})
		git(t, dir, "init", "-b", "main")
		git(t, dir, "add", ".")
		git(t, dir, "commit", "-m", "first")
		git(t, dir, "branch", "old")
		inseamtest.WriteFile(t, filepath.Join(dir, ".gitignore"), "*.private\n*.tmp\n")
		git(t, dir, "add", ".")
		git(t, dir, "commit", "-m", "rules")
		inseamtest.WriteFile(t, filepath.Join(dir, "a.private"), "a heron")
		inseamtest.WriteFile(t, filepath.Join(dir, "b.tmp"), "b")
		return dir
	}
	onServerAndDevice(t, makeFolder, func(t *testing.T, s served, dir string) {
		expect := func(want string) {
			t.Helper()
			s.site.Must("host", "sync", "notes")
			checkListed(t, s.agent, want)
		}
		git(t, dir, "checkout", "old")
		inseamtest.WriteFile(t, filepath.Join(dir, "new.private"), "an egret")
		expect("a.md")
		s.restart(func() {})
		expect("a.md")

		git(t, dir, "checkout", "main")
		expect(".gitignore a.md")
		s.restart(func() { git(t, dir, "checkout", "old") })
		expect("a.md")

		git(t, dir, "checkout", "main")
		expect(".gitignore a.md")
		inseamtest.WriteFile(t, filepath.Join(dir, ".gitignore"), "*.private\n")
		git(t, dir, "commit", "-am", "a person removes a rule")
		expect(".gitignore a.md b.tmp")

		git(t, dir, "checkout", "old")
		inseamtest.WriteFile(t, filepath.Join(dir, ".inseamignore"), "!new.private\n")
		expect(".inseamignore a.md b.tmp new.private")
	})
}
