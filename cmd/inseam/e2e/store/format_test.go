package store

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
	"inseam/storage"
	"inseam/storage/model"
)

var makeFixture = flag.Bool("make-fixture", false, "store a sample of the present format in testdata; never for one that was released")

func fixturePath(format int) string {
	return filepath.Join("testdata", fmt.Sprintf("store-%d.zip", format))
}

// sampleLog is long enough for several blocks and their filter.
var sampleLog = strings.Repeat("an ordinary line of the log\n", 8000) + "the last line tells of a quokka\n"

const (
	samplePassword = "a sample's long password"
	// Stores have these since format 2: a masked secret, and versions that share blocks.
	sampleSecret  = "Xq7vLp2mZr9Tk4Wd"
	sampleJournal = "agents/sample/journal.md"
)

func sampleJournalStart() string {
	var text strings.Builder
	for n := range 6000 {
		fmt.Fprintf(&text, "entry %d of the journal\n", n)
	}
	return text.String()
}

// writeFixture makes a store that has some of everything, with its token beside it.
func writeFixture(t *testing.T, name string) {
	root := inseamtest.Folder(t, "notes", map[string]string{
		"plan.md": "# Plan\r\nfirst draft", "old.md": "a wombat moves", "gone.md": "a dodo", "log.txt": sampleLog,
		"page.html": "<html><title>Page</title><p>an <b>ibis</b></p></html>", "Zu\u0308rich.txt": "See", "pic.png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
		"config.json": `{"service": "numbat", "password": "` + sampleSecret + `"}`,
	})
	site := inseamtest.New(t)
	site.Must("host", "add", "folder", "notes", root, "--writable", "--keep-originals")
	site.Must("network", "add", "work")
	if outcome := site.Feed(samplePassword, "user", "add", "owner", "--admin", "--password-stdin"); outcome.Code != 0 {
		t.Fatal(outcome.Stderr)
	}
	server := site.Serve()
	site.Must("host", "sync", "notes")
	agent := server.Agent("sample", "--scopes", "search,read,write")
	agent.Must("write", inseamtest.Args{"address": "pad/" + sampleJournal, "content": sampleJournalStart()})
	agent.Must("edit", inseamtest.Args{"address": "pad/" + sampleJournal, "append": "a later entry\n"})
	agent.Must("write", inseamtest.Args{"address": "notes/plan.md", "content": "# Plan\nsecond draft"})
	agent.Must("move", inseamtest.Args{"address": "notes/old.md", "to": "notes/new.md"})
	agent.Must("delete", inseamtest.Args{"address": "notes/gone.md"})
	agent.Must("write", inseamtest.Args{"address": "pad/agents/sample/memory.md", "content": "a private pangolin"})
	server.Stop()

	inseamtest.WriteFile(t, filepath.Join(site.Data, "token"), agent.Token)
	file, err := os.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(file)
	if err := errors.Join(archive.AddFS(os.DirFS(site.Data)), archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestStoresOfEveryFormatOpen(t *testing.T) {
	for format := 1; format <= storage.Format(); format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			name := fixturePath(format)
			// Until it is released, the present format has no sample in testdata.
			if _, err := os.Stat(name); format == storage.Format() && (err != nil || *makeFixture) {
				if !*makeFixture {
					name = filepath.Join(t.TempDir(), "store.zip")
				}
				t.Run("make", func(t *testing.T) { writeFixture(t, name) })
			}
			archive, err := zip.OpenReader(name)
			if err != nil {
				t.Fatal(err)
			}
			site := inseamtest.New(t)
			token, err := fs.ReadFile(archive, "token")
			if err := errors.Join(err, os.CopyFS(site.Data, archive), archive.Close()); err != nil {
				t.Fatal(err)
			}
			checkWhatExpires(t, site.Data)
			if format >= 2 {
				checkSharedBlocks(t, site.Data)
			}
			agent := site.Serve().WithToken(string(token))
			checkWhatLasts(t, site, agent)
			if format >= 2 {
				inseamtest.Expect(t, agent.Must("read", inseamtest.Args{"address": "notes/config.json"}), "text", `{"service": "numbat", "password": "[secret]"}`)
				inseamtest.Expect(t, agent.Must("read", inseamtest.Args{"address": "pad/" + sampleJournal, "line": 6001}), "text", "a later entry\n")
			}
		})
	}
}

func openInThePast(t *testing.T, data string) *storage.Store {
	store, err := storage.Open(data, storage.Options{Now: func() time.Time { return time.Unix(0, 0) }})
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// checkSharedBlocks reads the journal's version, which is counted at less than its size.
func checkSharedBlocks(t *testing.T, data string) {
	store := openInThePast(t, data)
	pad := store.Directory().HostNamed(store.Directory().NetworkNamed("home").ID, model.Pad)
	text, err := storage.Look(store, func(v *storage.View) ([]byte, error) {
		versions, err := v.Versions(pad.ID, sampleJournal, 0)
		if len(versions) != 1 {
			return nil, err
		}
		return v.BlobBytes(versions[0].Source)
	})
	counted := store.Counts(pad.Space(sampleJournal)).Versions
	if err = errors.Join(err, store.Close()); err != nil || string(text) != sampleJournalStart() || counted > int64(len(text)/2) {
		t.Errorf("the version has %d bytes, counted as %d (%v)", len(text), counted, err)
	}
}

// checkWhatExpires reads versions, forwards and activity as of the day on which
// the store was made.
func checkWhatExpires(t *testing.T, data string) {
	store := openInThePast(t, data)
	v := store.View()
	notes := store.Directory().HostNamed(store.Directory().NetworkNamed("home").ID, "notes")
	var found []string
	var readErr error
	versionsErr := v.HostVersions(notes.ID, "", func(version *storage.Version) bool {
		var data []byte
		data, readErr = v.BlobBytes(version.Source)
		found = append(found, fmt.Sprintf("%s by %s: %s", version.Path, version.By, data))
		return readErr == nil
	})
	forwardsErr := v.Forwards(notes.ID, "", func(f *model.Forward) bool {
		found = append(found, f.Path+" to "+f.MovedTo)
		return true
	})
	v.Close()
	events, err := store.Activity(t.Context(), storage.AuditQuery{Person: notes.Owner, ChangesOnly: true, Limit: 4})
	for _, e := range events {
		found = append(found, e.Action)
	}
	const want = "gone.md by sample: a dodo|plan.md by sample: # Plan\r\nfirst draft|gone.md to |old.md to new.md|write|delete|move|write"
	if err = errors.Join(err, readErr, versionsErr, forwardsErr, store.Close()); err != nil || strings.Join(found, "|") != want {
		t.Errorf("found %q (%v)", found, err)
	}
}

func checkWhatLasts(t *testing.T, site *inseamtest.Site, agent *inseamtest.Agent) {
	site.Must("verify")
	for q, address := range map[string]string{
		"second draft": "notes/plan.md", "wombat": "notes/new.md", "quokka": "notes/log.txt", "ibis": "notes/page.html", "pangolin": "pad/agents/sample/memory.md",
	} {
		if hits := agent.Search(q); len(hits) != 1 || hits[0] != "inseam://home/"+address {
			t.Errorf("%s finds %v", q, hits)
		}
	}
	for _, c := range []struct {
		args        inseamtest.Args
		field, want string
	}{
		{inseamtest.Args{"address": "notes/log.txt", "maxBytes": 256 << 10}, "text", sampleLog},
		{inseamtest.Args{"address": "notes/Z\u00fcrich.txt"}, "text", "See"},
		{inseamtest.Args{"address": "notes/page.html", "raw": true, "maxBytes": 13}, "text", "<html><title>"},
		{inseamtest.Args{"address": "notes/pic.png"}, "base64", "iVBORw0KGgoAAAANSUhEUg=="},
	} {
		if got := agent.Must("read", c.args).Get(c.field); got != c.want {
			t.Errorf("%v gives %.60q", c.args, got)
		}
	}
	agent.Must("edit", inseamtest.Args{"address": "pad/agents/sample/memory.md", "append": " again"})
	if people := site.Must("user", "list") + site.Must("network", "list"); !strings.Contains(people, "owner") || !strings.Contains(people, "work") {
		t.Errorf("people and networks: %s", people)
	}
}
