package kv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"

	"inseam/storage/model"
)

// Damage says, a line for each place, which bytes of which files are damaged. As an
// error it is a model.ErrDamaged.
type Damage []string

func (d Damage) Error() string {
	return "the store is damaged: " + strings.Join(d[:min(len(d), 3)], "; ") + ". `inseam repair DIR` saves the rest, or `inseam restore` a backup"
}

func (Damage) Unwrap() error { return model.ErrDamaged }

func (d Damage) orNil() error {
	if len(d) == 0 {
		return nil
	}
	return d
}

// Check reads every table against its checksums, and fails with a Damage. After
// that the database takes no more documents.
func (db *DB) Check(ctx context.Context) error {
	var damage Damage
	for _, info := range db.badger.Tables() {
		found := checkTable(db.dir, table.IDToFilename(info.ID), true)
		// A compaction may have removed the table while it was read.
		if len(found) > 0 && slices.ContainsFunc(db.badger.Tables(), func(now badger.TableInfo) bool { return now.ID == info.ID }) {
			damage = append(damage, found...)
			db.damaged.Store(true)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return damage.orNil()
}

// CheckClosed is Check for a database that is not open.
func CheckClosed(dir string) error { return checkClosed(dir, true) }

// checkOpenable refuses damage that Badger's Open would make worse. It ends the
// process on a table whose index or last block is damaged, and deletes the tables
// that a cut manifest no longer names.
func checkOpenable(dir string) error { return checkClosed(dir, false) }

func checkClosed(dir string, everyBlock bool) error {
	names, damage := liveTables(dir)
	for _, name := range names {
		damage = append(damage, checkTable(dir, name, everyBlock)...)
	}
	return damage.orNil()
}

// liveTables returns the tables that the manifest names, or all if it is damaged.
func liveTables(dir string) (names []string, damage Damage) {
	all := filesOf(dir, ".sst")
	damage = Damage{badger.ManifestFilename + " is cut short or damaged"}
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if err != nil && len(all) == 0 {
		return nil, nil
	} else if err != nil {
		return all, Damage{err.Error()}
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, badger.DefaultOptions(dir).WithLogger(nil))
	if err != nil {
		return all, damage
	}
	for id := range manifest.Tables {
		names = append(names, table.IDToFilename(id))
	}
	slices.Sort(names)
	// A crash can leave a table that was not named yet, but then its log is there.
	if !slices.Equal(names, all) && len(filesOf(dir, ".mem")) == 0 && newestVersion(dir, all) > newestVersion(dir, names) {
		return all, damage
	}
	return names, nil
}

func newestVersion(dir string, names []string) (newest uint64) {
	for _, name := range names {
		if t, err := openTable(dir, name); err == nil {
			newest = max(newest, t.maxVersion)
			_ = t.Close() // It was only read.
		}
	}
	return newest
}

func checkTable(dir, name string, everyBlock bool) (damage Damage) {
	t, err := openTable(dir, name)
	if err != nil {
		return Damage{err.Error()}
	}
	defer t.Close()
	if t.blocks == nil {
		return Damage{name + " is cut short, or its index is damaged"}
	}
	for i, b := range t.blocks {
		if everyBlock || i == len(t.blocks)-1 {
			if _, sound := t.block(b); !sound {
				damage = append(damage, fmt.Sprintf("%s is damaged between bytes %d and %d", name, b.offset, b.offset+b.size))
			}
		}
	}
	return damage
}

// removeEmptyLogs removes the files that a crash left before they got a header,
// on which Badger would refuse to open.
func removeEmptyLogs(dir string) error {
	for _, name := range append(filesOf(dir, ".mem"), filesOf(dir, ".vlog")...) {
		name = filepath.Join(dir, name)
		if info, err := os.Stat(name); err == nil && info.Size() == 0 {
			if err := os.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// filesOf lists, in order, the names of one kind in dir. A directory that cannot be
// read is for Badger to report.
func filesOf(dir, extension string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == extension {
			names = append(names, entry.Name())
		}
	}
	return names
}
