package members

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// link makes a folder named laptop a host, through a device.
func (s *scene) link(dir string) {
	const password = "a long enough password"
	site := s.server.Site
	site.Feed(password, "user", "add", "owner", "--admin", "--password-stdin")
	device := inseamtest.New(s).Start("link", s.server.URL+"/mcp", "--name", "laptop", "--writable", dir)
	check(inseamtest.Decide(device.Await(`(http\S+/activate\S+)\s`), "owner", password, "approve"))
	inseamtest.Eventually(s, "the device is synced", func() bool { return site.Run("host", "sync", "laptop").Code == 0 })
}

func TestADevicesArchivesGiveWhatAFoldersDo(t *testing.T) {
	project := []string{"app/.env", "hush", "app/out.txt", "hush", "app/.gitignore", "out.*", "app/a.md", "# One", "app/a.md", "# Two", "__MACOSX/._a.md", "x"}
	half := func(s string) string { return s[:len(s)/2] }
	deep := zipped("bottom.txt", "unreached")
	for range 4 {
		deep = zipped("in.zip", deep, "beside.txt", "readable")
	}
	content := files{
		"a.zip": zipped(project...), "a.tar.xz": compressed("xz", tarred(project...)), "deep.zip": deep,
		"nest.tar": tarred(".env", "hush", "a.7z", fixture("plain.7z"), "locked.7z", fixture("locked.7z"), "in.mbox", message(1, "Pond", "heron"), "b.tar.zst", compressed("zst", tarred(project...))),
		"cut.zip":  half(zipped(deeds...)), "cut.7z": half(fixture("plain.7z")), "sealed.7z": fixture("sealed.7z"), "cut.mbox.gz": compressed("gz", message(1, "Pond", "heron"))[:140],
	}
	s := newScene(t, content)
	s.link(inseamtest.Folder(t, "laptop", content))
	describe := func(host string) (all []string) {
		for _, address := range s.Must("list", args{"prefix": host + "/", "limit": 200}).Strings("entries.*.address") {
			_, path, _ := strings.Cut(address, "/"+host+"/")
			r := s.Must("get", args{"address": address})
			all = append(all, strings.Join([]string{path, r.Get("record.mime"), r.Get("record.size"), r.Get("record.title"), r.Get("record.reason")}, " "))
		}
		return all
	}
	if got, want := describe("laptop"), describe("notes"); len(want) < 30 || !slices.Equal(got, want) {
		t.Errorf("the device gives\n%s\nand the folder\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestADeviceSendsOnlyTheMembersThatItsRulesShow(t *testing.T) {
	s := newScene(t, nil)
	site := s.server.Site
	project := zipped(".env", "heron", "in.tgz", compressed("gz", tarred("id_rsa", "heron", "long.txt", strings.Repeat("a quiet pond\n", 800_000)+"heron")))
	dir := inseamtest.Folder(t, "laptop", files{
		".inseamignore": "diary.txt\n", "a.zip": zipped("diary.txt", "heron", deeds[0], deeds[1]), "in.mbox": message(1, "Pond", "heron"),
		"project.zip": project, "clean.zip": zipped("a.txt", "otter"), "cut.tar": tarred("a.txt", "badger", "b.txt", strings.Repeat("b", 4000))[:2000],
	})
	s.link(dir)
	herons := func(want int) {
		t.Helper()
		if got := s.Search("heron"); len(got) != want {
			t.Errorf("it finds %q, want %d", got, want)
		}
	}
	herons(3)
	inseamtest.Expect(t, s.Must("read", args{"address": "laptop/cut.tar!/a.txt", "raw": true}), "text", "badger")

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
