package storage

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/storage/model"
)

var damages = flag.Int("damages", 12, "how many places TestRepairSavesOrNamesEveryDocument damages")

// texts maps each document's path, and each version's, to its bytes.
func (f *fixture) texts(hosts ...model.HostID) map[string]string {
	v := f.View()
	defer v.Close()
	all := map[string]string{}
	note := func(name string, k model.BlobKey) bool {
		data, err := v.BlobBytes(k)
		f.must(err)
		all[name] = string(data)
		return true
	}
	f.must(errors.Join(
		v.Records(f.Directory().Networks()[0].ID, 0, func(r *model.Record) bool { return note(r.Path+": the stored copy", r.Text) }),
		v.HostVersions(hosts[0], "", func(version *Version) bool { return note(version.Path+": an earlier version", version.Source) }),
		v.PadFiles(hosts[1], "", func(file *PadFile) bool { return note(file.Path+": the only copy", file.Source) }),
	))
	return all
}

func TestRepairSavesOrNamesEveryDocument(t *testing.T) {
	random, f := rand.New(rand.NewPCG(7, 8)), newFixture(t)
	pad := f.Directory().HostNamed(f.host.Network, model.Pad).ID
	for i := range 120 {
		r := f.put(fmt.Sprint("doc", i), noise(byte(i), []int{100, 300, 900}[i%3]+i/119*80_000))
		f.commit(func(tx *Tx) error {
			if i%4 == 0 {
				tx.PutPadFile(pad, &PadFile{Path: fmt.Sprint("pad", i), Source: r.Source})
				tx.KeepVersion(r, "agent", "", Result{})
				tx.DeleteRecord(r)
			}
			return nil
		})
	}
	want := f.texts(f.host.ID, pad)
	f.must(f.Close())
	files := contents(t, f.dir)
	f.open(f.dir)

	for round := range *damages {
		from, to := t.TempDir(), filepath.Join(t.TempDir(), "saved")
		f.must(os.Mkdir(filepath.Join(from, badgerDir), 0o700))
		offset := 0
		for name, text := range files {
			data := []byte(text)
			if filepath.Ext(name) == ".sst" {
				// The first rounds hit the index, which is at the end, and the tables before it.
				offset = len(data) - 1 - random.IntN(min(len(data), 400<<min(round, 20)))
				for i := range data[offset:min(offset+512, len(data))] {
					data[offset+i] ^= []byte{data[offset+i], byte(1 + random.IntN(255))}[round%2]
				}
			}
			f.must(os.WriteFile(filepath.Join(from, strings.TrimPrefix(name, f.dir)), data, 0o600))
		}
		before := contents(t, from)
		repaired, err := Repair(t.Context(), from, to)
		if err != nil || len(repaired.Damage) == 0 || !maps.Equal(before, contents(t, from)) {
			t.Fatalf("round %d, byte %d: %+v (%v), or the old store has changed", round, offset, repaired, err)
		}
		t.Run(fmt.Sprint("byte ", offset), func(t *testing.T) {
			saved := openFixture(t, to)
			saved.sound()
			got, lost := saved.texts(f.host.ID, pad), strings.Join(repaired.Lost, "\n")
			for name, text := range want {
				if now, found := got[name]; now != text && (found || !strings.Contains(lost, "/"+name)) {
					t.Errorf("%s is wrong or gone, and the losses are\n%s", name, lost)
				}
			}
			if len(got) < len(want)-12 {
				t.Errorf("512 bytes cost %d documents", len(want)-len(got))
			}
		})
	}
}

func TestRepairSavesWhatAKillOrACutManifestLeft(t *testing.T) {
	f := newFixture(t)
	f.put("in a table", "one")
	f.must(f.Close())
	f.open(f.dir)
	f.put("in the log", "two")
	from, to := t.TempDir(), t.TempDir()
	f.must(errors.Join(os.CopyFS(from, withoutLocks{os.DirFS(f.dir)}), os.Truncate(filepath.Join(from, badgerDir, "MANIFEST"), 3)))
	if _, err := Repair(t.Context(), f.dir, to); !errors.Is(err, ErrLocked) {
		t.Errorf("repairing an open store gives %v", err)
	}
	repaired, err := Repair(t.Context(), from, to)
	f.must(err)
	saved := openFixture(t, to)
	if len(repaired.Lost) > 0 || saved.text("in a table") != "one" || saved.text("in the log") != "two" || saved.Epoch() == f.Epoch() {
		t.Errorf("the repair gives %+v", repaired)
	}
}
