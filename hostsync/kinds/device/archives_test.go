package device

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/indexer/extract"
	"inseam/indexer/extract/archive"
	"inseam/storage/model"
)

// stored makes a zip archive in which the members' bytes can be seen.
func stored(namesAndTexts ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: namesAndTexts[i]})
		_, _ = io.WriteString(member, namesAndTexts[i+1])
	}
	_ = w.Close()
	return out.String()
}

func TestNoByteOfASkippedMemberLeavesTheDevice(t *testing.T) {
	p := newPair(t, true, "*.log")
	long := strings.Repeat("shown ", 400_000)
	for what, hidden := range map[string][]string{
		"a credential":        {".env", "hush"},
		"a pattern":           {"d/run.log", "hush"},
		"a key":               {"a.txt", "-----BEGIN RSA PRIVATE KEY-----\nhush"},
		"its own ignore file": {"d/local.md", "hush", ".gitignore", "local.*"},
		"an inner archive":    {"in.zip", stored("deeper.zip", stored(".ssh/hush", "hush"))},
		"too deep to tell":    {"1.zip", stored("2.zip", stored("3.zip", stored("4.zip", stored("a.txt", "hush"))))},
	} {
		name := what + ".zip"
		p.Put(sourcetest.Files{name: stored(append(hidden, "long.txt", long)...)})
		if text, err := sourcetest.Read(t.Context(), p.linked, name); !errors.Is(err, model.Forbidden) || text != "" {
			t.Errorf("with %s, it gives %d bytes, %v", what, len(text), err)
		}
		opened, err := p.Open(t.Context(), name)
		sourcetest.Must(t, err)
		sent, err := io.ReadAll(opened.(source.Headed).Members())
		sourcetest.Must(t, err)
		var last []byte
		unpacker := extract.Unpacker{Allowance: archive.AllowanceFor(0)}
		sourcetest.Must(t, unpacker.Walk(t.Context(), name, extract.MimeSifted, bytes.NewReader(sent), func(m archive.Member) (err error) {
			last, err = io.ReadAll(m.Content)
			return err
		}))
		if bytes.Contains(sent, []byte("hush")) || string(last) != long {
			t.Errorf("with %s, a skipped member is sent, or the last has %d bytes", what, len(last))
		}
		e, err := p.Stat(t.Context(), name)
		if err = errors.Join(err, p.linked.Remove(t.Context(), name, e.Version)); !errors.Is(err, model.Forbidden) {
			t.Errorf("with %s, a removal gives %v", what, err)
		}
	}
	clean := stored("a.txt", "shown", "in.zip", stored("b.txt", "shown"))
	p.Put(sourcetest.Files{"clean.zip": clean})
	if text, err := sourcetest.Read(t.Context(), p.linked, "clean.zip"); text != clean {
		t.Errorf("an archive without skipped members gives %d bytes, %v", len(text), err)
	}
}
