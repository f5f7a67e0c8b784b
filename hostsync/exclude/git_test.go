//go:build integration

package exclude

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"inseam/hostsync/kinds/folder"
)

// TestAFolderWithinARepositoryIsJudgedAsByGit draws rules for each place that git
// reads them from, and compares with git check-ignore.
func TestAFolderWithinARepositoryIsJudgedAsByGit(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	write := func(name, text string) {
		t.Helper()
		name = filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := exec.Command("git", "init", "-q", filepath.Join(home, "repo")).Run(); err != nil {
		t.Fatal(err)
	}
	write(".gitconfig", "[includeIf \"gitdir:~/repo/\"]\n\tpath = more\n")
	write("more", "[core]\n\texcludesFile = ~/global\n")
	paths := strings.Fields("a.log a.txt b.txt out/a.txt out/b.log src/a.txt src/out/b.txt src/deep/a.log")
	for _, p := range paths {
		write("repo/mid/app/"+p, "")
	}
	pool := strings.Fields(`*.log !*.log a.txt !a.txt /a.txt out/ !out/ /out app/b.txt /mid/app/src mid/*/a.txt **/deep src/*.txt
		app/**/b.* !b.* /b.txt app/out/* mid/app/out/a.txt`)
	root := filepath.Join(home, "repo/mid/app")
	src, err := folder.New(root, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	random, ignored := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 150 {
		for _, name := range strings.Fields("global repo/.git/info/exclude repo/.gitignore repo/mid/.gitignore repo/mid/app/.gitignore") {
			write(name, pool[random.IntN(len(pool))]+"\n"+pool[random.IntN(len(pool))]+"\n")
		}
		git := exec.Command("git", append([]string{"check-ignore"}, paths...)...)
		git.Dir = root
		out, _ := git.Output() // It fails when nothing is ignored.
		rules, _ := Open(nil, nil, root, "")
		survey := NewSurvey(src, rules)
		for _, p := range paths {
			want := strings.Contains("\n"+string(out), "\n"+p+"\n")
			if reason, err := survey.Check(t.Context(), p); err != nil || want != (reason != "") {
				t.Fatalf("round %d: git ignores %s: %v; we say %q, %v", round, p, want, reason, err)
			}
			if want {
				ignored++
			}
		}
	}
	if ignored == 0 {
		t.Error("git ignored nothing")
	}
}
