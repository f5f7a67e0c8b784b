package embedded

import (
	"bytes"
	"encoding/base64"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/secret/secrettest"
)

func never(string, []byte) bool { return false }

func zipped(content []byte) []byte { return extracttest.Zip("a.bin", string(content)) }

func mailed(content []byte) []byte {
	return []byte("Subject: a\r\n\r\n--b\r\nContent-Transfer-Encoding: BASE64\r\n\r\n" + base64.StdEncoding.EncodeToString(content) + "\r\n--b--\r\n")
}

func TestASecretIsFoundThroughLayers(t *testing.T) {
	for content, want := range map[string]bool{secrettest.Token("t"): true, "nothing": false} {
		if got := MayHoldSecret(mailed(zipped(zipped(mailed([]byte(content))))), never); got != want {
			t.Errorf("%s gives %v", content, got)
		}
	}
}

func TestWhatCannotBeSearchedMayHoldASecret(t *testing.T) {
	deep := []byte("nothing")
	for range maxDepth {
		deep = zipped(deep)
	}
	for name, data := range map[string][]byte{
		"too deep": deep, "cut short": zipped(nil)[:20], "another archive": mailed([]byte("7z\xbc\xaf\x27\x1c\x00\x04")),
		"too large": zipped(bytes.Repeat([]byte{1}, MaxSize+1)),
	} {
		if !MayHoldSecret(data, never) {
			t.Errorf("%s passes", name)
		}
	}
}

func FuzzMayHoldSecret(f *testing.F) {
	f.Add(mailed(zipped([]byte("a"))))
	f.Add(extracttest.PDF("a", "x\x9c"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if !MayHoldSecret(slices.Concat(data, []byte("\n  "+secrettest.Token("t")+"\n")), never) && !bytes.HasPrefix(data, []byte("PK")) {
			t.Errorf("a token after %q passes", data)
		}
	})
}

var tree = flag.String("tree", "", "a folder whose refused documents to list")

// TestListRefusals shows which documents of a tree are refused, to be judged by eye.
func TestListRefusals(t *testing.T) {
	if *tree == "" {
		t.Skip("give -tree")
	}
	files := 0
	err := filepath.WalkDir(*tree, func(p string, _ fs.DirEntry, err error) error {
		if !slices.Contains([]string{".pdf", ".docx", ".xlsx", ".pptx", ".doc", ".xls", ".ppt", ".odt", ".ods", ".epub", ".eml", ".msg", ".rtf"}, filepath.Ext(p)) {
			return err
		}
		data, err := os.ReadFile(p)
		if files++; MayHoldSecret(data, never) {
			t.Log(p)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(files, "documents")
}
