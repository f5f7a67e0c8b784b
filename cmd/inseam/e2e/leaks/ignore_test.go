package leaks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
)

// listed returns the paths of the host notes.
func listed(agent *inseamtest.Agent) string {
	addresses := agent.Must("list", args{"prefix": "notes/"}).Get("entries.*.address")
	return strings.ReplaceAll(addresses, inseamtest.At(""), "")
}

func checkListed(t *testing.T, agent *inseamtest.Agent, want string) {
	t.Helper()
	if got := listed(agent); got != want {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestCredentialFilesAreSkipped(t *testing.T) {
	t.Parallel()
	files := map[string]string{"talk.key": "PK\x03\x04\x00\x00", "history.md": "a", "export.csv": "name,url,username,password\na,b,c,d\n"}
	for _, name := range []string{
		"Chrome Passwords.csv", "credentials (1).json", "client_secret_1.json", ".zhistory", "fish/fish_history",
		"terraform.tfstate.1700000000.backup", "terraform.tfstate.2024-05-01", "master.key",
	} {
		files[name] = "0123456789abcdef"
	}
	_, agent, _ := inseamtest.Served(t, files)
	checkListed(t, agent, "history.md talk.key")
}

func TestOuterIgnoreFilesApply(t *testing.T) {
	t.Parallel()
	for name, serve := range places {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := inseamtest.Folder(t, "home", map[string]string{
				".config/git/ignore": "global.txt", "repo/.git/info/exclude": "info.txt", "repo/.gitignore": "notes/\n/notes/outer.txt",
				"repo/notes/global.txt": "a", "repo/notes/info.txt": "b", "repo/notes/outer.txt": "c", "repo/notes/kept.txt": "d", "repo/notes/later.txt": "e",
			})
			s := serve(t, filepath.Join(home, "repo", "notes"), "XDG_CONFIG_HOME="+filepath.Join(home, ".config"), "GIT_CONFIG_GLOBAL="+filepath.Join(home, "none"))
			checkListed(t, s.agent, "kept.txt later.txt")
			inseamtest.WriteFile(t, filepath.Join(home, "repo/.git/info/exclude"), "info.txt\nlater.txt")
			inseamtest.Eventually(t, "the new rule hides", func() bool { return listed(s.agent) == "kept.txt" })
		})
	}
}

func TestAnIgnoreFileThatIsRenamedAwayForAMomentGoesOnHiding(t *testing.T) {
	makeFolder := func(t *testing.T) string {
		return inseamtest.Folder(t, "notes", map[string]string{".gitignore": "private.txt", "private.txt": "a heron"})
	}
	onServerAndDevice(t, makeFolder, func(t *testing.T, s served, dir string) {
		rules := filepath.Join(dir, ".gitignore")
		aside := filepath.Join(filepath.Dir(dir), "aside")
		for range 6 {
			for _, names := range [][2]string{{rules, aside}, {aside, rules}} {
				if err := os.Rename(names[0], names[1]); err != nil {
					t.Fatal(err)
				}
				for end := time.Now().Add(100 * time.Millisecond); time.Now().Before(end); {
					if slices.Contains(strings.Fields(listed(s.agent)), "private.txt") {
						t.Fatal("the ignored file is listed")
					}
				}
			}
		}
		inseamtest.WriteFile(t, rules, "other.txt")
		s.site.Must("host", "sync", "notes")
		checkListed(t, s.agent, ".gitignore private.txt")
	})
}
