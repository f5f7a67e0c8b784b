package members

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestADeviceSendsOnlyTheMembersThatItsRulesShow(t *testing.T) {
	s := newScene(t, nil)
	const password = "a long enough password"
	site := s.server.Site
	site.Feed(password, "user", "add", "owner", "--admin", "--password-stdin")
	project := zipped(".env", "heron", "in.tgz", compressed("gz", tarred("id_rsa", "heron", "long.txt", strings.Repeat("a quiet pond\n", 800_000)+"heron")))
	dir := inseamtest.Folder(t, "laptop", files{
		".inseamignore": "diary.txt\n", "a.zip": zipped("diary.txt", "heron", deeds[0], deeds[1]), "in.mbox": message(1, "Pond", "heron"),
		"project.zip": project, "clean.zip": zipped("a.txt", "otter"), "cut.tar": tarred("a.txt", "badger", "b.txt", strings.Repeat("b", 4000))[:2000],
	})
	device := inseamtest.New(t).Start("link", s.server.URL+"/mcp", "--name", "laptop", "--writable", dir)
	check(inseamtest.Decide(device.Await(`(http\S+/activate\S+)\s`), "owner", password, "approve"))
	inseamtest.Eventually(t, "the device is synced", func() bool { return site.Run("host", "sync", "laptop").Code == 0 })
	herons := func(want int) {
		t.Helper()
		if got := s.Search("heron"); len(got) != want {
			t.Errorf("it finds %q, want %d", got, want)
		}
	}
	herons(3)
	inseamtest.Expect(t, s.Must("read", args{"address": "laptop/cut.tar!/a.txt", "raw": true}), "text", "badger")
	if reason := s.Must("get", args{"address": "laptop/cut.tar"}).Get("record.reason"); !strings.Contains(reason, "cut short") {
		t.Errorf("a cut archive has the reason %q", reason)
	}

	// A delete would keep a version of all the bytes.
	for _, name := range []string{"a.zip", "project.zip"} {
		if text := s.Fails("forbidden", "delete", args{"address": "laptop/" + name}); !strings.Contains(text, "stay on the device") {
			t.Errorf("deleting %s says %q", name, text)
		}
	}
	s.Must("delete", args{"address": "laptop/clean.zip"})
	s.Fails("forbidden", "move", args{"address": "laptop/a.zip", "to": "laptop/b.zip"})
	s.Fails("forbidden", "move", args{"address": "laptop/project.zip", "to": "laptop/project.docx"})
	s.Must("move", args{"address": "laptop/project.zip", "to": "laptop/old.zip"})
	check(os.Rename(filepath.Join(dir, "old.zip"), filepath.Join(dir, "older.zip")))
	site.Must("host", "set", "laptop", "--keep-originals")
	site.Must("host", "sync", "laptop")
	if got := s.Search("heron"); !slices.ContainsFunc(got, func(a string) bool { return strings.HasSuffix(a, "/older.zip!/in.tgz!/long.txt") }) {
		t.Errorf("after two moves it finds %q", got)
	}

	for rules, want := range map[string]int{"diary.txt\ndeeds/\n": 2, "# none\n": 4} {
		inseamtest.WriteFile(t, filepath.Join(dir, ".inseamignore"), rules)
		site.Must("host", "sync", "laptop")
		herons(want)
	}
	site.Must("verify")
}
