package leaks

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func onDisk(t *testing.T, dir, value string) (found bool) {
	t.Helper()
	err := filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(name)
			found = found || bytes.Contains(data, []byte(value))
		}
		if errors.Is(err, fs.ErrNotExist) && name != dir { // A running server removes files.
			return nil
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// The sample was made by the release that wrote format 1. Its folder is gone.
func TestAStoreOfFormat1IsMaskedBeforeItIsServed(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader(filepath.Join("testdata", "unmasked-1.zip"))
	if err != nil {
		t.Fatal(err)
	}
	site := inseamtest.New(t)
	if err := errors.Join(os.CopyFS(site.Data, archive), archive.Close()); err != nil {
		t.Fatal(err)
	}
	if !onDisk(t, site.Data, "oldyamlvalue7") {
		t.Fatal("the search of the disk is blind")
	}
	server := site.Serve()
	agent := server.Agent("test", "--scopes", "search,read,write")
	inseamtest.Expect(t, agent.Must("grep", args{"pattern": `old\w+value7`}), "matches.*.address", "")
	inseamtest.Expect(t, agent.Must("read", args{"address": "notes/config.yml"}), "text", "user: ann\npassword: [secret]\n")
	inseamtest.Expect(t, agent.Must("read", args{"address": "notes/page.html", "raw": true}), "text", "<html><p>A heron. Password: [secret]</p></html>")
	inseamtest.Expect(t, agent.Must("get", args{"address": "notes/mail.eml"}), "record.title", "Password: [secret]")
	inseamtest.Expect(t, agent.Must("search", args{"q": "stork"}), "hits.*.address", inseamtest.At("plain.md"))
	inseamtest.Expect(t, agent.Must("search", args{"q": "type:mail from:a"}), "hits.*.meta.from", "a@example.org")
	agent.Fails("not_found", "get", args{"address": "notes/.zhistory"})
	version := agent.Must("get", args{"address": "pad/app.yml"}).Get("record.versions.*.etag")
	for _, raw := range []bool{false, true} {
		inseamtest.Expect(t, agent.Must("read", args{"address": "pad/app.yml", "version": version, "raw": raw}), "text", "password: [secret]\n")
	}
	agent.Must("edit", args{"address": "pad/app.yml", "restore": version})
	if got := signIn(t, server)("/download?address=pad/app.yml"); got != "password: oldversionvalue7\n" {
		t.Errorf("the restored version is %q", got)
	}
	site.Must("verify")
	server.Stop()
	for _, kind := range []string{"yaml", "page", "mail", "shell", "wide"} {
		if onDisk(t, site.Data, "old"+kind+"value7") {
			t.Errorf("the %s password is still on the disk", kind)
		}
	}
}

func TestAFolderStaysInItsNetwork(t *testing.T) {
	t.Parallel()
	server, _, _ := inseamtest.Served(t, map[string]string{"diary.md": "private"})
	site := server.Site
	for _, name := range []string{"owner", "second"} {
		addAdmin(t, site, name)
	}
	site.Must("network", "add", "club")
	for _, network := range []string{"home", "club"} {
		site.Must("member", "add", "second", "--owner", "--network", network)
	}
	for _, network := range []string{"home", "club"} {
		site.Must("member", "remove", "owner", "--network", network, "--user", "second")
		server.Restart()
		inseamtest.Expect(t, site.JSON("host", "list", "--network", "club", "--user", "second"), "hosts.*.id", "pad")
		inseamtest.Expect(t, site.JSON("host", "list", "--network", "home", "--user", "second"), "hosts.*.id", "notes pad")
	}
}
