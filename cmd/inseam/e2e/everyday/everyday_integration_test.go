//go:build integration

package everyday

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// publicFiles returns a folder's files by name, and apart from them its tables.
func publicFiles(t *testing.T, folder string) (files map[string]string, tables map[string][][]string) {
	t.Helper()
	folder = filepath.Join(os.Getenv("INSEAM_TESTDATA"), folder)
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatalf("set INSEAM_TESTDATA to the folder that holds the test documents: %v", err)
	}
	files, tables = map[string]string{}, map[string][][]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(entry.Name()) != ".tsv" {
			files[entry.Name()] = string(data)
			continue
		}
		for _, line := range slices.Collect(strings.Lines(string(data)))[1:] {
			tables[entry.Name()] = append(tables[entry.Name()], strings.Split(strings.TrimRight(line, "\r\n")+"\t\t", "\t"))
		}
	}
	return files, tables
}

func serve(t *testing.T, files map[string]string) *inseamtest.Agent {
	site := inseamtest.New(t)
	site.Env = append(site.Env, "INSEAM_MEANING=off")
	server := site.Serve(inseamtest.Folder(t, "notes", files))
	site.Must("host", "sync", "notes")
	return server.Agent("reader")
}

// hitFor returns the hit of a query that is a file or a document within it, or "".
func hitFor(agent *inseamtest.Agent, q, file string) string {
	for _, address := range agent.Search(q) {
		if address == inseamtest.At(file) || strings.HasPrefix(address, inseamtest.At(file)+"!/") {
			return address
		}
	}
	return ""
}

func TestEverydayFilesAreFoundAndRead(t *testing.T) {
	t.Parallel()
	files, tables := publicFiles(t, "everyday")
	agent := serve(t, files)
	if len(tables["expected.tsv"]) == 0 || len(tables["not-found.tsv"]) == 0 {
		t.Fatal("the tables of queries are missing")
	}
	for _, row := range tables["expected.tsv"] {
		file, q, has, lacks := row[0], row[1], row[2], row[3]
		address := hitFor(agent, q, file)
		if address == "" {
			t.Errorf("%s does not find %s, but %q", q, file, agent.Search(q))
			continue
		}
		if has+lacks == "" {
			continue
		}
		text := strings.Join(strings.Fields(agent.Must("read", inseamtest.Args{"address": address, "maxBytes": 1 << 16}).Get("text")), " ")
		if !strings.Contains(text, has) || lacks != "" && strings.Contains(text, lacks) {
			t.Errorf("%s should have %q and not %q: %.300s", file, has, lacks, text)
		}
	}
	for _, row := range tables["not-found.tsv"] {
		if hitFor(agent, row[1], row[0]) != "" {
			t.Errorf("%s finds %s", row[1], row[0])
		}
	}
	for _, file := range []string{"json-escapes.json", "build-colours.log", "captions.srt", "captions.vtt"} {
		if text := agent.Must("read", inseamtest.Args{"address": inseamtest.At(file)}).Get("text"); text != files[file] {
			t.Errorf("read changes %s to %q", file, text)
		}
	}
}

func TestMailArchivesAndAppleFilesAreFound(t *testing.T) {
	t.Parallel()
	files, tables := publicFiles(t, "more-documents")
	agent := serve(t, files)
	if len(tables["expected.tsv"]) != len(files) {
		t.Fatal("the table of queries is not one of these files")
	}
	for _, row := range tables["expected.tsv"] {
		if hitFor(agent, row[1], row[0]) == "" {
			t.Errorf("%s does not find %s, but %q", row[1], row[0], agent.Search(row[1]))
		}
	}
	for _, address := range agent.Must("list", inseamtest.Args{"prefix": "notes/test-documents.zip!/"}).Strings("entries.*.address") {
		inseamtest.Expect(t, agent.Must("get", inseamtest.Args{"address": address}), "record.depth", "text")
	}
	locked := agent.Must("get", inseamtest.Args{"address": "notes/testZipEncrypted.zip!/encrypted.txt"})
	inseamtest.Expect(t, locked, "record.reason", "encrypted: it needs a password")
}

func TestADoubtfulEncodingIsSaid(t *testing.T) {
	t.Parallel()
	const name = "test_mskanji.csv"
	files, _ := publicFiles(t, "documents")
	agent := serve(t, map[string]string{name: files[name]})
	for _, tool := range []string{"get", "read"} {
		if result := agent.Must(tool, inseamtest.Args{"address": inseamtest.At(name)}); !strings.Contains(result.Text, "unsure") {
			t.Errorf("%s gives no sign: %s", tool, result.Text)
		}
	}
}
