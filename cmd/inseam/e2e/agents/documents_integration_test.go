//go:build integration

package agents

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"inseam/cmd/inseam/inseamtest"
)

func publicDocument(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(os.Getenv("INSEAM_TESTDATA"), "documents", name))
	if err != nil {
		t.Fatalf("set INSEAM_TESTDATA to the folder that holds documents/: %v", err)
	}
	return string(data)
}

var notWord = regexp.MustCompile(`[^\pL\pN]+`)

func bare(text string) string {
	return strings.ToLower(notWord.ReplaceAllString(norm.NFKC.String(text), ""))
}

// wholeText pages through a document.
func wholeText(agent *inseamtest.Agent, address string) string {
	var text strings.Builder
	for more := true; more; {
		page := agent.Must("read", args{"address": address, "offset": text.Len(), "maxBytes": 262144})
		text.WriteString(page.Get("text"))
		more = page.Get("truncated") == "true"
	}
	return text.String()
}

func TestPublicDocumentsAreServedWithTheirFolderGone(t *testing.T) {
	t.Parallel()
	var rows [][]string
	content := files{}
	for _, line := range slices.Collect(strings.Lines(publicDocument(t, "expected.tsv")))[1:] {
		// This one is Shift JIS, but too short for the detector to tell.
		if row := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); row[0] != "test_mskanji.csv" {
			rows, content[row[0]] = append(rows, row), publicDocument(t, row[0])
		}
	}
	server, agent, dir := served(t, content)
	server.Stop()
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	server.Restart()
	for _, row := range rows {
		address, outcome, phrase := at(row[0]), row[1], row[2]
		if strings.HasSuffix(address, ".mbox") {
			// Its text is in its mails, which are documents of their own.
			hits := agent.Search(phrase)
			if len(hits) == 0 || !strings.HasPrefix(hits[0], address+"!/") {
				t.Errorf("%q finds no mail of %s first, but %q", phrase, address, hits)
				continue
			}
			address = hits[0]
		}
		record := agent.Must("get", args{"address": address})
		if outcome != "text" {
			if phrase = row[0]; record.Get("record.depth") != "name" || !strings.HasPrefix(record.Get("record.reason"), outcome) {
				t.Errorf("want %s, got %s", outcome, record.Text)
			}
		} else if record.Get("record.depth") != "text" || !strings.Contains(bare(wholeText(agent, address)), bare(phrase)) {
			t.Errorf("the text lacks %q: %s", phrase, record.Text)
		}
		if hits := agent.Search(phrase); !slices.Contains(hits, address) {
			t.Errorf("%q does not find %s, but %q", phrase, address, hits)
		}
	}
}

func TestATextGivesTheSameHitsHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	const last = "Le café de Zürich a été fermé à Noël, déjà très tôt."
	text := strings.Repeat("A plain line that has no accent in it at all.\n", 3000) + last + "\n"
	content := files{}
	for name, e := range map[string]encoding.Encoding{
		"plain": utf.UTF8, "marked": utf.UTF8BOM, "windows": charmap.Windows1252,
		"little": utf.UTF16(utf.LittleEndian, utf.UseBOM), "big": utf.UTF16(utf.BigEndian, utf.UseBOM),
	} {
		for ends, end := range map[string]string{"lf": "\n", "crlf": "\r\n", "cr": "\r"} {
			saved, err := e.NewEncoder().String(strings.ReplaceAll(text, "\n", end))
			if err != nil {
				t.Fatal(err)
			}
			content[name+"-"+ends+".txt"] = saved
		}
	}
	_, agent, _ := served(t, content)
	for name := range content {
		for _, q := range []string{"zurich", `"fermé à Noël"`} {
			hit := agent.Must("search", args{"q": q, "path": name})
			if !strings.Contains(hit.Get("hits.0.snippet"), last) {
				t.Errorf("%s in %s gives %.600s", q, name, hit.Text)
			}
			from := agent.Must("read", args{"address": at(name), "line": json.Number(hit.Get("hits.0.meta.line")), "maxBytes": 262144})
			if !strings.Contains(from.Get("text"), last) {
				t.Errorf("from the line of its hit, %s has %.100q", name, from.Get("text"))
			}
		}
	}
}

func TestOCRIsTurnedOnForAHost(t *testing.T) {
	t.Parallel()
	server, agent, _ := served(t, files{"scan.pdf": publicDocument(t, "loremipsum-flat.pdf")})
	const phrase = `"ipsum dolor sit amet"`
	expect(t, agent.Must("search", args{"q": phrase, "hosts": []string{"notes"}}), "hits", "[]", "hosts.0.coverage", "0")
	server.Site.Must("host", "set", "notes", "--ocr")
	server.Site.Must("host", "sync", "notes")
	expect(t, agent.Must("search", args{"q": phrase, "hosts": []string{"notes"}}),
		"hits.*.address", at("scan.pdf"), "hits.0.meta.page", "1", "hosts.0.coverage", "1")
}
