package leaks

import (
	"archive/zip"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"inseam/cmd/inseam/inseamtest"
	"inseam/indexer/extract/secret/secrettest"
)

type args = inseamtest.Args

var (
	password = secrettest.Password("p")
	token    = secrettest.Token("t")
	key      = secrettest.Key("k")
	keyLine  = secrettest.KeyLines("k")[0]
)

// withSecrets returns files that each have a secret, and the word heron.
func withSecrets() map[string]string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("; heron\r\npassword=" + password + "\r\n")
	return map[string]string{
		"account.json":       `{"project": "heron", "private_key": "` + strings.ReplaceAll(key, "\n", `\n`) + `"}`,
		"bundle.crt":         "heron\n" + secrettest.Armour("CERTIFICATE", []string{strings.Repeat("MIICert0", 8)}) + key,
		"office.ovpn":        "remote heron\n<key>\n" + key + "</key>\n",
		"below.txt":          "# heron\n" + key + "last line\n",
		"config.json":        `{"name": "heron", "password": "` + password + `"}`,
		"docker-compose.yml": "services:\n  heron:\n    environment:\n      - POSTGRES_PASSWORD=" + password + "\n",
		"secrets.yaml":       "name: heron\r\napi_key: " + password + "\r\n",
		"prod.tfvars":        "name = \"heron\"\ndb_password = \"" + password + "\"\n",
		"kubeconfig":         "name: heron\nclient-key-data: " + secrettest.Base64(key) + "\ntoken: " + password + "\n",
		"wg0.conf":           "# heron\nPrivateKey = " + keyLine[:43] + "=\n",
		".mcp.json":          `{"heron": {"env": {"GITHUB": "` + token + `"}}}`,
		"url.md":             "heron is at postgres://ann:" + password + "@db.example/x\n",
		"title.md":           "# Password: " + password + "\nheron\n",
		"heading.md":         "---\npassword: " + password + "\ntags: [" + token + "]\n---\n# heron\n## Use " + token + "\ntext\n",
		"sites.tsv":          "site\tlogin\tpassword\nheron\tann\t" + password + "\n",
		"secret.yaml":        "kind: Secret\nstringData:\n  heron: " + password + "\n",
		"app.yml.gz":         gzipped("name: heron\npassword: " + password + "\n"),
		"letter.rtf":         `{\rtf1 heron\par Pass{\b word}: ` + password + `\par}`,
		"letter.docx":        docx(`<w:p><w:r><w:t>heron. Pass</w:t></w:r><w:r><w:t>word: ` + password + `</w:t></w:r></w:p>`),
		"logins.xlsx":        xlsx("heron", "User,Password", "ann,"+password),
		"attached.eml":       mailWith("app.yml", "token: "+password+"\n"),
		"pgpass.eml":         mailWith(".pgpass", "db:5432:app:ann:"+password+"\n"),
		"app.plist":          "<dict><key>heron</key><true/>\n<key>Password</key>\n<string>" + password + "</string></dict>",
		"cluster.json":       `{"data": {"heron": "` + password + `"}, "kind": "Secret"}`,
		"typed.ts":           "const heronPassword: string = '" + password + "' // heron\n",
		"grid.txt":           "+---+---+\n| user | password |\n+---+---+\n| heron | " + password + " |\n+---+---+\n",
		"wide.ini":           wide,
		"page.html":          "<html><title>" + token + "</title><!-- " + token + " --><p>heron</p><p><b>Password:</b> " + password + "</p></html>",
		"split.html":         "<html><p>heron. Pass<b>word</b>: " + password + "</p></html>",
		"book.ipynb":         `{"nbformat": 4, "cells": [{"cell_type": "code", "source": ["heron = 1\n", "password = \"` + password + `\"\n"]}]}`,
		"mail.eml": "From: ann@example.org\nSubject: Password: " + password + "\nMessage-ID: <1@example.org>\nContent-Transfer-Encoding: base64\n\n" +
			secrettest.Base64("heron\n> "+strings.ReplaceAll(key, "\n", "\n> ")),
	}
}

// unmaskable are those of the files in whose bytes the secret cannot be masked.
var unmaskable = []string{"mail.eml", "split.html", "app.yml.gz", "letter.rtf", "letter.docx", "logins.xlsx", "attached.eml", "pgpass.eml"}

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // Writes to memory never fail.
	_ = w.Close()
	return packed.String()
}

// checkClean fails if a reply has a secret, in any form that a tool gives.
func checkClean(t *testing.T, r inseamtest.Result) {
	t.Helper()
	raw, _ := base64.StdEncoding.DecodeString(r.Get("base64"))
	all := r.Text + strings.ReplaceAll(string(raw), "\x00", "")
	for _, value := range []string{password, token[4:], keyLine[:40], secrettest.Base64(key)[60:100]} {
		if strings.Contains(all, value) {
			t.Errorf("a secret in %.600s", all)
		}
	}
}

func checkAllMasked(t *testing.T, agent *inseamtest.Agent) {
	t.Helper()
	files := withSecrets()
	for name := range files {
		address := "notes/" + name
		read := agent.Must("read", args{"address": address})
		if text := read.Get("text"); !strings.Contains(text, "heron") || !strings.Contains(text, "[secret]") {
			t.Errorf("%s reads as %q", name, text)
		}
		checkClean(t, read)
		raw := agent.Call("read", args{"address": address, "raw": true})
		if refused := strings.HasPrefix(raw.Text, "forbidden:"); refused != slices.Contains(unmaskable, name) {
			t.Errorf("%s, raw, gives %.200s", name, raw.Text)
		}
		checkClean(t, raw)
		described := agent.Must("get", args{"address": address})
		inseamtest.Expect(t, described, "record.content", "")
		checkClean(t, described)
	}
	found := agent.Must("search", args{"q": "heron", "topK": 50})
	if hits := found.Strings("hits.*.address"); len(hits) != len(files) {
		t.Errorf("the search finds %v", hits)
	}
	checkClean(t, found)
	checkClean(t, agent.Must("list", args{"prefix": "notes/"}))
	for _, value := range []string{password, token, keyLine[:40]} {
		inseamtest.Expect(t, agent.Must("grep", args{"pattern": value, "literal": true}), "matches.*.address", "")
		if hits := agent.Search(value); len(hits) > 0 {
			t.Errorf("a secret finds %v", hits)
		}
	}
}

func TestNoToolGivesASecret(t *testing.T) {
	t.Parallel()
	files := withSecrets()
	files["code.py"] = "token = next(tokens)\ndigest = \"" + strings.Repeat("9f86d081", 8) + "\"\n"
	files["blob.db"] = "\x00\x01\x02\x03\xff" + strings.Repeat("\x00", 100) + token + "\x00"
	_, agent, _ := inseamtest.Served(t, files)
	checkAllMasked(t, agent)
	inseamtest.Expect(t, agent.Must("read", args{"address": "notes/code.py"}), "text", files["code.py"])
	inseamtest.Expect(t, agent.Must("grep", args{"pattern": "last line"}), "matches.*.line", "8")
	agent.Fails("forbidden", "read", args{"address": "notes/blob.db", "offset": 115})
}

func TestALinkedDevicesSecretsAreMasked(t *testing.T) {
	t.Parallel()
	checkAllMasked(t, onDevice(t, inseamtest.Folder(t, "notes", withSecrets())).agent)
}

func TestAnArchivesBytesAreRefused(t *testing.T) {
	t.Parallel()
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(inseamtest.Folder(t, "app", map[string]string{".env": "A=" + password}))), w.Close()); err != nil {
		t.Fatal(err)
	}
	server, agent, _ := inseamtest.Served(t, map[string]string{"app.zip": archive.String(), "app.dat": archive.String(), "app.pptx": archive.String()})
	if refusal := agent.Fails("forbidden", "read", args{"address": "notes/app.pptx"}); !strings.Contains(refusal, "it has no text (") {
		t.Errorf("the refusal does not say why there is no text: %s", refusal)
	}
	agent.Fails("forbidden", "read", args{"address": "notes/app.dat", "raw": true})
	agent.Fails("forbidden", "read", args{"address": "notes/app.zip", "raw": true})
	server.Site.Must("host", "set", "notes", "--show-secrets")
	inseamtest.Expect(t, agent.Must("read", args{"address": "notes/app.zip", "raw": true}), "base64", secrettest.Base64(archive.String()))
}

func TestAPersonDownloadsTheRealBytes(t *testing.T) {
	t.Parallel()
	const address = "notes/a.yml"
	before := "password: " + password + "\n"
	server, agent, _ := inseamtest.Served(t, map[string]string{"a.yml": before})
	first := agent.Must("read", args{"address": address}).Get("etag")
	second := agent.Must("edit", args{"address": address, "append": "bird: heron\n"}).Get("entry.etag")
	open := signIn(t, server)
	for version, want := range map[string]string{"": before + "bird: heron\n", first: before} {
		if got := open("/download?address=" + address + "&version=" + version); got != want {
			t.Errorf("version %q downloads as %q", version, got)
		}
	}
	diff := open("/compare?address=" + address + "&before=" + first + "&after=" + second)
	if strings.Contains(diff, password) || !strings.Contains(diff, "[secret]") || !strings.Contains(diff, "heron") {
		t.Errorf("the comparison is %s", diff)
	}
}

func TestAFileTooLargeForTextIsMaskedAsItIsRead(t *testing.T) {
	t.Parallel()
	const head, padding = 9 << 20, 4 << 10
	_, agent, _ := inseamtest.Served(t, map[string]string{
		"huge.log": strings.Repeat("a line of a log\n", head/16) + key,
		// Wherever its parts end, that is within a key.
		"keys.log": strings.Repeat(key, head/len(key)),
		"huge.csv": "id,password\n" + strings.Repeat(strings.Repeat(" ", padding)+"1,"+password+"\n", 65<<20/padding),
	})
	for _, offset := range []int{0, 40 << 20} {
		read := agent.Must("read", args{"address": "notes/huge.csv", "raw": true, "offset": offset})
		checkClean(t, read)
		if !strings.Contains(read.Get("text"), "1,[secret]\n") {
			t.Errorf("at %d the table has no masked row", offset)
		}
	}
	for _, value := range []string{password, keyLine[:40], secrettest.KeyLines("k")[2]} {
		inseamtest.Expect(t, agent.Must("grep", args{"pattern": value, "literal": true}), "matches.*.address", "")
	}
	for _, offset := range []int{head, head + 40} {
		read := agent.Must("read", args{"address": "notes/huge.log", "raw": true, "offset": offset})
		if text := read.Get("text"); !strings.Contains(text, "[secret]\n-----END") || strings.Contains(text, keyLine[40:]) {
			t.Errorf("at %d it reads %q", offset, text)
		}
	}
}

func checkFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Errorf("%s holds %q, want %q (%v)", filepath.Base(name), got, want, err)
	}
}

func TestChangesNeitherShowNorLoseASecret(t *testing.T) {
	t.Parallel()
	const address = "notes/app.yml"
	real := "user: ann\npassword: two " + password + "\n"
	_, agent, dir := inseamtest.Served(t, map[string]string{"app.yml": real, "below.txt": "# mine\n" + key})
	file := filepath.Join(dir, "app.yml")
	first := agent.Must("read", args{"address": address})

	checkClean(t, agent.Must("edit", args{"address": address, "find": "ann\npassword: [secret]", "replace": "bo\npassword: [secret]"}))
	edited := strings.Replace(real, "ann", "bo", 1)
	checkFile(t, file, edited)

	right := agent.Fails("conflict", "edit", args{"address": address, "find": password[:6], "replace": "x"})
	if wrong := agent.Fails("conflict", "edit", args{"address": address, "find": "zzzzzz", "replace": "x"}); wrong != right {
		t.Errorf("a right guess gives %q, and a wrong one %q", right, wrong)
	}
	agent.Fails("conflict", "edit", args{"address": address, "find": "password", "replace": "word"})
	agent.Fails("conflict", "edit", args{"address": address, "find": "user", "replace": "%PDF-1.4"})
	agent.Fails("conflict", "edit", args{"address": "notes/below.txt", "find": "BEGIN PRIVATE KEY", "replace": ""})
	agent.Fails("conflict", "write", args{"address": address, "content": first.Get("text")})
	agent.Fails("forbidden", "move", args{"address": address, "to": "notes/app.c"})
	checkFile(t, file, edited)
	checkFile(t, filepath.Join(dir, "below.txt"), "# mine\n"+key)

	// Writing the very same bytes looks like any other write.
	before := agent.Must("read", args{"address": address}).Get("etag")
	if after := agent.Must("write", args{"address": address, "content": edited}).Get("entry.etag"); after == before {
		t.Error("the etag confirms a guess")
	}

	agent.Must("write", args{"address": address, "content": "none\n"})
	for _, raw := range []bool{false, true} {
		inseamtest.Expect(t, agent.Must("read", args{"address": address, "version": first.Get("etag"), "raw": raw}), "text", first.Get("text"))
	}
	agent.Must("move", args{"address": address, "to": "notes/app.c"})
	agent.Fails("forbidden", "edit", args{"address": "notes/app.c", "restore": first.Get("etag")})
	agent.Must("move", args{"address": "notes/app.c", "to": address})
	inseamtest.Expect(t, agent.Must("edit", args{"address": address, "restore": first.Get("etag")}), "entry.etag", first.Get("etag"))
	checkFile(t, file, real)
	agent.Must("move", args{"address": address, "to": "notes/old/app.yml.bak"})
	checkClean(t, agent.Must("read", args{"address": "notes/old/app.yml.bak"}))
}

func TestOnlyAnAgentsOwnPadFolderIsUnmasked(t *testing.T) {
	t.Parallel()
	_, agent, _ := inseamtest.Served(t, map[string]string{"a.md": "a"})
	const own, shared = "pad/agents/test/keys.md", "pad/keys.md"
	agent.Must("write", args{"address": own, "content": token})
	inseamtest.Expect(t, agent.Must("read", args{"address": own}), "text", token)
	agent.Must("move", args{"address": own, "to": shared})
	inseamtest.Expect(t, agent.Must("read", args{"address": shared, "raw": true}), "text", "[secret]")
	agent.Fails("forbidden", "move", args{"address": shared, "to": own})
}

func TestShowSecretsTakesEffectOnStoredText(t *testing.T) {
	t.Parallel()
	server, agent, dir := inseamtest.Served(t, withSecrets())
	server.Site.Must("host", "set", "notes", "--show-secrets")
	for name := range withSecrets() {
		if text := agent.Must("read", args{"address": "notes/" + name}).Get("text"); strings.Contains(text, "[secret]") {
			t.Errorf("%s still reads as %q", name, text)
		}
	}
	agent.Must("edit", args{"address": "notes/url.md", "append": "more\n"})

	if err := os.Rename(dir, dir+"-away"); err != nil {
		t.Fatal(err)
	}
	server.Site.Must("host", "set", "notes", "--show-secrets=false")
	checkAllMasked(t, agent)
	version := agent.Must("get", args{"address": "notes/url.md"}).Get("record.versions.*.etag")
	inseamtest.Expect(t, agent.Must("read", args{"address": "notes/url.md", "version": version, "raw": true}), "text", "heron is at postgres://ann:[secret]@db.example/x\n")
	server.Site.Must("verify")
}

func TestNoSizeTellsASecretsLength(t *testing.T) {
	t.Parallel()
	const address = "notes/a.yml"
	_, agent, _ := inseamtest.Served(t, map[string]string{"a.yml": "password: " + password + "\n"})
	inseamtest.Expect(t, agent.Must("list", args{"prefix": "notes/"}), "entries.*.size", "19")
	inseamtest.Expect(t, agent.Must("search", args{"q": "password"}), "hits.*.meta.size", "19")
	inseamtest.Expect(t, agent.Must("edit", args{"address": address, "append": "a: b\n"}), "entry.size", "24")
	inseamtest.Expect(t, agent.Must("get", args{"address": address}), "record.size", "24", "record.versions.*.size", "19")
}
