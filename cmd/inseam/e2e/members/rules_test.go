package members

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/extract/secret/secrettest"
)

func TestMembersObeyEveryRule(t *testing.T) {
	s := newScene(t, files{".inseamignore": "diary.txt\n", "a.zip": zipped(
		"open.txt", "plain", "diary.txt", "hush", ".env", "hush", ".ssh/config", "hush", "node_modules/x/a.js", "hush",
		"renamed.txt", "-----BEGIN RSA PRIVATE KEY-----\nhush\n", "tax/2020.txt", "levy", "inner.zip", zipped("run.log", "trace"),
	)})
	all := []string{"a.zip", "a.zip!/inner.zip", "a.zip!/inner.zip!/run.log", "a.zip!/open.txt", "a.zip!/tax/2020.txt"}
	s.lists("a.zip", all...)
	s.finds("hush")
	s.Fails("forbidden", "move", args{"address": "notes/a.zip", "to": "notes/b.zip"})

	s.save(".inseamignore", "diary.txt\na.zip!/tax/\ninner.zip\n")
	s.lists("a.zip", "a.zip", "a.zip!/open.txt")
	if told := s.read("a.zip") + s.Must("changes", nil).Text; strings.Contains(told, "tax/") || strings.Contains(told, "run.log") {
		t.Errorf("a hidden member is named: %s", told)
	}
	s.save(".inseamignore", "diary.txt\n")
	inseamtest.Eventually(t, "the members are back", func() bool { return len(s.Search("levy OR trace")) == 2 })

	s.save("gone.zip", zipped("former.txt", "past"))
	check(os.Remove(filepath.Join(s.dir, "gone.zip")))
	s.sync()
	check(os.Rename(s.dir, s.dir+"-away"))
	s.server.Site.Must("host", "set", "notes", "--exclude", "*.log", "--exclude", "gone.zip")
	s.finds("trace")
	s.Fails("not_found", "get", args{"address": "notes/gone.zip!/former.txt"})
	s.server.Site.Must("host", "set", "notes", "--exclude", "*.zip")
	s.lists("a.zip")
}

func TestAnArchivesOwnIgnoreFilesHold(t *testing.T) {
	project := []string{
		"app/local.yml", "hush", "app/out/a.txt", "hush", "app/in.zip", zipped("local.yml", "hush"), "app/docs/local.yml", "shown", "local.yml", "shown",
		"app/docs/.gitignore", "!local.yml\n", "app/.gitignore", "local.yml\n/out\n",
	}
	s := newScene(t, files{"a.zip": zipped(project...), "a.tgz": compressed("gz", tarred(project...))})
	s.finds("hush")
	for _, shown := range []string{"a.tgz!/app/docs/local.yml", "a.tgz!/local.yml", "a.zip!/app/docs/local.yml", "a.zip!/local.yml"} {
		s.get(shown)
	}
	s.Must("move", args{"address": "notes/a.zip", "to": "notes/b.zip"})
}

func TestAnIncludedArchiveIncludesItsMembers(t *testing.T) {
	s := newScene(t, files{"a.zip": zipped(deeds...), "b.txt": "heron"})
	s.server.Site.Must("host", "set", "notes", "--include", "*.zip")
	s.sync()
	s.finds("heron", "a.zip!/deeds/plot.txt")
	s.server.Site.Must("host", "set", "notes", "--exclude", "*!/")
	s.lists("", "a.zip")
}

func TestMembersKeepToAPadFoldersQuota(t *testing.T) {
	t.Parallel()
	agent := inseamtest.New(t).Serve("--pad-quota", "100000").Agent("test")
	file, text := agent.Must("hosts", nil).Get("padFolder")+"a.zip", strings.Repeat("heron ", 10_000)
	agent.Must("write", args{"address": file, "contentBase64": secrettest.Base64(zipped("a.txt", text, "b.txt", text))})
	inseamtest.Eventually(t, "the second member is refused", func() bool {
		return strings.Contains(agent.Must("get", args{"address": file}).Get("record.reason"), "quota")
	})
	inseamtest.Expect(t, agent.Must("list", args{"prefix": file + "!/"}), "entries.*.size", "60000")
}

func TestSecretsInMembersAreMasked(t *testing.T) {
	text := "deploy with " + secrettest.Token("a") + "\n"
	s := newScene(t, files{"a.zip": zipped("deploy.md", text), "in.mbox": message(1, "Deploy", text)})
	addresses := s.Search("deploy")
	tells := func() (count int) {
		for _, address := range append(addresses, "notes/a.zip", "notes/in.mbox") {
			told := s.Call("read", args{"address": address}).Text + s.Call("read", args{"address": address, "raw": true}).Text
			count += min(strings.Count(told, secrettest.Token("a")), 1)
		}
		return count
	}
	if len(addresses) != 2 || tells() > 0 || s.read("a.zip!/deploy.md") != "deploy with [secret]\n" {
		t.Errorf("%q: the secret is told %d times", addresses, tells())
	}
	s.Fails("forbidden", "read", args{"address": "notes/in.mbox", "raw": true})
	s.server.Site.Must("host", "set", "notes", "--show-secrets")
	s.sync()
	if got := s.read("a.zip!/deploy.md"); got != text {
		t.Errorf("with secrets shown it reads %q", got)
	}
	s.server.Site.Must("host", "set", "notes", "--show-secrets=false")
	if tells() > 0 {
		t.Error("the secret stays")
	}
}
