package members

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/extract/extracttest"
)

var deeds = []string{"deeds/plot.txt", "the plot by the heron pond\n", "orchard.md", "# Orchard\n"}

func TestEveryKindOfArchiveGivesTheSameMembers(t *testing.T) {
	archives := files{
		"a.zip": zipped(deeds...), "a.tar": tarred(deeds...), "a.7z": fixture("plain.7z"), "a.tar.bz2": fixture("plain.tar.bz2"),
		"a.tgz": compressed("gz", tarred(deeds...)), "a.tar.xz": compressed("xz", tarred(deeds...)), "a.tar.zst": compressed("zst", tarred(deeds...)),
		"a.zip.gz": compressed("gz", zipped(deeds...)), "UNNAMED": compressed("gz", tarred(deeds...)),
	}
	s := newScene(t, archives)
	for name := range archives {
		plot := name + "!/deeds/plot.txt"
		s.lists(name+"!", plot, name+"!/orchard.md")
		inseamtest.Expect(t, s.get(plot), "record.modified", "2019-05-04T10:00:00Z", "record.depth", "text")
		if got := s.read(plot) + s.read(name); got != deeds[1]+"deeds/plot.txt\t27\t2019-05-04\norchard.md\t10\t2019-05-04\tOrchard\n" {
			t.Errorf("%s and its member read %q", name, got)
		}
	}
	if got := s.Must("grep", args{"pattern": "heron"}).Strings("matches.*.address"); len(got) != len(archives) {
		t.Errorf("grep finds %q", got)
	}
}

func TestAPolicyInsideAZipTakesOneSmallCallWithTheHostOff(t *testing.T) {
	const picture = "\x00\x01\x02 no text"
	policy := strings.Repeat("General terms apply to the holder.\n\n", 300) + "The excess for water damage is 450 euros.\n"
	s := newScene(t, files{"papers.zip": zipped("old.tgz", compressed("gz", tarred("insurance/policy.txt", policy, "seal.bin", picture)))})
	const inner = "notes/papers.zip!/old.tgz!/"
	inseamtest.Expect(t, s.Must("read", args{"address": inner + "seal.bin"}), "base64", base64.StdEncoding.EncodeToString([]byte(picture)))

	check(os.Rename(s.dir, s.dir+"-away"))
	s.server.Site.Run("host", "sync", "notes")
	reply := s.Must("search", args{"q": "insurance policy excess for water damage"})
	if len(reply.Text) > 5000 || !strings.Contains(reply.Get("hits.0.snippet"), "450 euros") || !strings.HasSuffix(reply.Get("hits.0.address"), inner+"insurance/policy.txt") {
		t.Errorf("%d bytes: %s", len(reply.Text), reply.Text)
	}
	for tool, a := range map[string]args{
		"read": {"address": "notes/papers.zip"}, "get": {"address": inner + "insurance/policy.txt"}, "grep": {"pattern": "450 euros"},
		"list": {"prefix": inner}, "changes": {},
	} {
		if got := s.Must(tool, a).Text; !strings.Contains(got, "insurance/policy.txt") {
			t.Errorf("%s gives %s", tool, got)
		}
	}
}

func TestMembersFollowTheirFile(t *testing.T) {
	s := newScene(t, files{"in/a.zip": zipped(deeds...), "other.txt": "stays"})
	id := s.get("in/a.zip!/deeds/plot.txt").Get("record.id")
	isAt := func(file string) {
		t.Helper()
		s.finds("heron", file+"!/deeds/plot.txt")
		inseamtest.Expect(t, s.get(file+"!/deeds/plot.txt"), "record.id", id)
	}
	s.save("in/a.zip", zipped("first.txt", "new", deeds[0], deeds[1]))
	s.lists("in/", "in/a.zip", "in/a.zip!/deeds/plot.txt", "in/a.zip!/first.txt")
	isAt("in/a.zip")
	s.rename("in/a.zip", "in/b.zip")
	isAt("in/b.zip")
	s.Must("move", args{"address": "notes/in/b.zip", "to": "notes/in/c.zip"})
	isAt("in/c.zip")
	s.Must("move", args{"address": "notes/in", "to": "notes/out"})
	s.sync()
	isAt("out/c.zip")
	if got := s.read("in/a.zip!/deeds/plot.txt"); got != deeds[1] {
		t.Errorf("the first address reads %q", got)
	}

	member := "notes/out/c.zip!/first.txt"
	s.Fails("forbidden", "write", args{"address": member, "content": "x"})
	s.Fails("forbidden", "write", args{"address": "notes/out/c.zip!/new.txt", "content": "x"})
	s.Fails("forbidden", "edit", args{"address": member, "append": "x"})
	s.Fails("forbidden", "delete", args{"address": member})
	s.Fails("forbidden", "move", args{"address": member, "to": "notes/first.txt"})
	s.Fails("forbidden", "move", args{"address": "notes/out/c.zip!", "to": "notes/unpacked"})
	s.Fails("forbidden", "move", args{"address": "notes/other.txt", "to": "notes/out/c.zip!/other.txt"})

	etag := s.get("out/c.zip").Get("record.etag")
	s.Must("delete", args{"address": "notes/out/c.zip"})
	s.lists("out/")
	s.Must("edit", args{"address": "notes/out/c.zip", "restore": etag})
	s.sync()
	isAt("out/c.zip")
	s.save("out/c.zip", "only text now")
	s.lists("out/", "out/c.zip")
}

func TestDeletingOneLargeArchiveIsNoMassDeletion(t *testing.T) {
	var many []string
	for i := range 60 {
		many = append(many, fmt.Sprintf("%d.txt", i), "text")
	}
	s := newScene(t, files{"many.zip": zipped(many...), "Wow!/a.txt": "in a folder", "Wow": "a file"})
	check(os.Remove(filepath.Join(s.dir, "many.zip")))
	check(os.Remove(filepath.Join(s.dir, "Wow")))
	s.sync()
	s.lists("", "Wow!/a.txt")
}

func TestABadArchiveGivesAReasonAndWhatCanBeRead(t *testing.T) {
	var long strings.Builder
	for i := range 4000 {
		fmt.Fprintln(&long, i*i)
	}
	pairs := []string{"first.txt", "readable", "second.txt", long.String()}
	deep := zipped("bottom.txt", "unreached")
	for range 4 {
		deep = zipped("in.zip", deep, "beside.txt", "readable")
	}
	var claims bytes.Buffer
	w := zip.NewWriter(&claims)
	must(w.CreateRaw(&zip.FileHeader{Name: "huge.txt", Method: zip.Deflate, UncompressedSize64: 1 << 40}))
	must(w.CreateRaw(&zip.FileHeader{Name: "locked.txt", Flags: 1}))
	must(must(w.Create("first.txt")).Write([]byte("readable")))
	check(w.Close())
	half := func(s string) string { return s[:len(s)/2] }
	zeros := compressed("gz", strings.Repeat("\x00", 8<<20))
	s := newScene(t, files{
		"cut.zip": half(zipped(pairs...)), "cut.tar": half(tarred(pairs...)), "cut.tgz": half(compressed("gz", tarred(pairs...))),
		"cut.7z": half(fixture("plain.7z")), "locked.7z": fixture("locked.7z"), "sealed.7z": fixture("sealed.7z"),
		"deep.zip": deep, "claims.zip": claims.String(),
		"bomb.tgz": compressed("gz", tarred("first.txt", "readable")[:1024]+sizedHeader("zeros", 1<<33)) + strings.Repeat(zeros, 1000),
	})
	for _, name := range []string{"cut.zip", "cut.tar", "cut.tgz", "claims.zip", "bomb.tgz"} {
		if got := s.read(name + "!/first.txt"); got != "readable" {
			t.Errorf("%s has %q", name, got)
		}
	}
	for path, reason := range map[string]string{
		"cut.zip": "failed: the archive is cut short", "cut.tar": "failed: the archive is cut short", "cut.tgz": "failed: the archive is cut short",
		"cut.zip!/second.txt": "failed: it is cut short", "cut.7z": "failed:", "locked.7z": "encrypted:", "locked.7z!/deeds/plot.txt": "encrypted:", "sealed.7z": "encrypted:",
		"deep.zip": "too-large:", "deep.zip" + strings.Repeat("!/in.zip", 4): "too-large: archives are opened 4 deep",
		"claims.zip": "too-large: 2 of its members", "claims.zip!/huge.txt": "too-large:", "claims.zip!/locked.txt": "encrypted:", "bomb.tgz": "too-large: it unpacks",
	} {
		s.hasReason(path, reason)
	}
	s.finds("unreached")
	s.get("deep.zip" + strings.Repeat("!/in.zip", 3) + "!/beside.txt")
}

func TestOddNamesBecomePathsAndNeverFiles(t *testing.T) {
	s := newScene(t, files{"a.zip": zipped(
		"../../outside.txt", "1", "/rooted.txt", "2", `dos\path.txt`, "3", "twice.txt", "4", "twice.txt", "5", "caf\x82.txt", "6",
		"__MACOSX/._twice.txt", "7", "folder/", "", strings.Repeat("n", 5000), "8",
	)})
	s.lists("a.zip!", "a.zip!/(2)/twice.txt", "a.zip!/café.txt", "a.zip!/dos/path.txt", "a.zip!/outside.txt", "a.zip!/rooted.txt", "a.zip!/twice.txt")
	s.hasReason("a.zip", "too-large: a member's path")
	check(filepath.WalkDir(filepath.Dir(filepath.Dir(s.dir)), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".txt") {
			t.Errorf("%s is on the disk", path)
		}
		return nil
	}))
}

func TestExportsWorkAsTheyAre(t *testing.T) {
	word := extracttest.Zip("[Content_Types].xml", "<Types/>", "word/document.xml",
		`<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>Gutter repair quote</w:t></w:r></w:p></w:body></w:document>`)
	const page = "Export-1f2e-Part-1.zip!/Team wiki 0f1e2d3c4b5a69788796a5b4c3d2e1f0/"
	s := newScene(t, files{
		"takeout-001.zip": zipped(
			"Takeout/archive_browser.html", "<html><body>Your archive</body></html>",
			"Takeout/Mail/All mail Including Spam and Trash.mbox", strings.ReplaceAll(message(3, "Lease", "The boiler is serviced in May.")+message(4, "Keys", "Two."), "\n", "\r\n"),
			"Takeout/Drive/House/Quote.docx", string(word),
			"Takeout/Keep/Shopping.json", `{"title":"Shopping","textContent":"cr\u00e8me fra\u00eeche"}`,
			"Takeout/Chrome/Passwords.csv", "name,url,username,password\nbank,https://bank.example,me,swordfish\n"),
		"Acme Slack export.zip": zipped("users.json", `[{"id":"U1","name":"ada"}]`, "general/", "",
			"general/2024-03-05.json", `[{"type":"message","user":"U1","text":"The offsite is in\nLjubljana","ts":"1709640000.000100"}]`),
		"notion.zip": zipped("Export-1f2e-Part-1.zip", zipped(
			page[24:]+"Onboarding 11aa.md", "# Onboarding\n\nCollect your lanyard first.\n", page[24:]+"Tasks 22bb_all.csv", "\ufeffName,Status\nRenew domain,Doing\n")),
	})
	s.finds("gutter", "takeout-001.zip!/Takeout/Drive/House/Quote.docx")
	s.finds("fraîche", "takeout-001.zip!/Takeout/Keep/Shopping.json")
	s.finds("swordfish")
	s.finds("ljubljana", "Acme Slack export.zip!/general/2024-03-05.json")
	s.finds("lanyard", "notion.zip!/"+page+"Onboarding 11aa.md")
	s.finds("renew", "notion.zip!/"+page+"Tasks 22bb_all.csv")
	if hits := s.Must("search", args{"q": "boiler"}); hits.Get("hits.*.title") != "Lease" || !strings.Contains(hits.Text, "Trash.mbox!/2024-03-03-") {
		t.Errorf("the mail is not found: %s", hits.Text)
	}
}
