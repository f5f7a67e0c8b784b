package store

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

var damages = flag.Int("damages", 3, "how many places TestDamageIsNamedAndTheRestIsSaved damages")

func TestDamageIsNamedAndTheRestIsSaved(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	content := map[string]string{}
	for i := range 150 {
		content[fmt.Sprintf("%d.md", i)] = fmt.Sprintf("note%d %s", i, prose(random, 20+random.IntN(600)))
	}
	root, sound := inseamtest.Folder(t, "notes", content), inseamtest.New(t)
	server := sound.Serve(root)
	sound.Must("host", "sync", "notes")
	agent := server.Agent("keeper")
	agent.Must("write", inseamtest.Args{"address": "pad/agents/keeper/memory.md", "content": "a pangolin"})
	server.Stop()
	// What is saved must come from the store alone.
	if err := os.Rename(root, root+".away"); err != nil {
		t.Fatal(err)
	}

	for round := range *damages {
		site, saved := inseamtest.New(t), inseamtest.New(t)
		table, offset := copyWithDamage(t, random, sound.Data, site.Data)
		verify, backup := site.Run("verify"), site.Run("backup", filepath.Join(t.TempDir(), "backup"))
		if verify.Code == 0 || !strings.Contains(verify.Stdout, table) || strings.Contains(verify.Stdout, "0 faults") || !strings.Contains(verify.Stderr, "inseam repair") {
			t.Errorf("round %d, byte %d: verify gives %+v", round, offset, verify)
		}
		if backup.Code == 0 || !strings.Contains(backup.Stderr, table) || !strings.Contains(backup.Stderr, "inseam repair") {
			t.Errorf("round %d, byte %d: backup gives %+v", round, offset, backup)
		}
		report := site.Must("repair", saved.Data)
		saved.Must("verify")
		listed, lost := saved.Must("list", "--limit", "1000"), 0
		for path := range content {
			if !strings.Contains(listed, "/"+path) {
				lost++
				if !strings.Contains(report, "/"+path+":") {
					t.Errorf("round %d, byte %d: %s is gone, and the report is\n%s", round, offset, path, report)
				}
			}
		}
		t.Logf("byte %d of %s: %d lost\n%s", offset, table, lost, report)
		if lost > 20 {
			t.Errorf("round %d, byte %d: 512 bytes cost %d documents", round, offset, lost)
		}
	}
}

// copyWithDamage copies a data directory, and overwrites 512 bytes of one table.
func copyWithDamage(t *testing.T, random *rand.Rand, from, to string) (table string, offset int) {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
	tables, _ := filepath.Glob(filepath.Join(to, "store", "*.sst"))
	name := tables[random.IntN(len(tables))]
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	offset = random.IntN(max(1, len(data)-512))
	for i := range data[offset:min(offset+512, len(data))] {
		data[offset+i] = byte(random.Uint32())
	}
	inseamtest.WriteFile(t, name, string(data))
	return filepath.Base(name), offset
}

// prose is lines of made-up words, which compress a little worse than English.
func prose(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		word := rand.New(rand.NewPCG(uint64(random.ExpFloat64()*300), 0))
		for range 2 + word.IntN(7) {
			b.WriteByte(byte('a' + word.IntN(26)))
		}
		b.WriteByte(" \n"[random.IntN(13)/12])
	}
	return b.String()[:size-1] + "\n"
}
