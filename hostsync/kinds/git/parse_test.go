package git

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"

	"inseam/hostsync/remote"
)

func TestACommitIsReadAsGitReadsIt(t *testing.T) {
	first, second := strings.Repeat("a", 40), strings.Repeat("b", 40)
	root, when := parseCommit([]byte("tree " + first + "\ncommitter A B <a@b> 1700000000 +0100\ntree " + second + "\n\ncommitter <c> 1 +0000"))
	if root.id.String() != first || when.Unix() != 1700000000 {
		t.Errorf("got %s at %s", root.id, when)
	}
}

func FuzzTree(f *testing.F) {
	id := strings.Repeat("i", 20)
	f.Add([]byte("100644 caf\xe9\x00" + id + "40000 ..\x00" + id + "100644 a/b\x00" + id))
	f.Add([]byte("tree 1\ncommitter a <b> 1700000000 +0100\n\ntree 2"))
	f.Fuzz(func(t *testing.T, data []byte) {
		parseCommit(data)
		nodes, _ := parseTree(data)
		for name := range nodes {
			if !remote.IsSegment(name) || !utf8.ValidString(name) {
				t.Errorf("%q is no segment of a path", name)
			}
		}
	})
}

func FuzzAdvertisement(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add([]byte("001e# service=git-upload-pack\n0000003a" + id + " HEAD\x00shallow\n0000"))
	f.Add([]byte("000eERR denied"))
	f.Add([]byte("<html>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		id, _, err := new(host).choose(&advertisement{lines: pktline.NewScanner(bytes.NewReader(data))})
		if err == nil && !bytes.Contains(bytes.ToLower(data), []byte(id.String()+" head")) {
			t.Errorf("chose %s, which is not HEAD", id)
		}
	})
}
