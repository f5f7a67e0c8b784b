package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"inseam/storage/backup"
	"inseam/storage/kv"
)

// Repaired is what Repair found.
type Repaired struct {
	// Damage names the damaged places in the old store's files.
	Damage []string `json:"damage"`
	// Lost names what was not saved.
	Lost []string `json:"lost"`
	// Records and Versions count what was.
	Records  int `json:"records"`
	Versions int `json:"versions"`
}

// Repair copies all that can be read of the store in from, which is not open and is
// not changed, to the empty directory to. If it fails, that is left empty.
func Repair(ctx context.Context, from, to string) (*Repaired, error) {
	format, err := readFormat(from)
	if err != nil {
		return nil, err
	} else if format == 0 {
		return nil, noStore(from)
	}
	lock, err := lockDir(from)
	if errors.Is(err, ErrLocked) {
		return nil, fmt.Errorf("%w; stop the server first", err)
	} else if err != nil {
		return nil, err
	}
	defer lock.Close()
	secret, err := os.ReadFile(filepath.Join(from, secretFile))
	if err != nil {
		return nil, fmt.Errorf("read the store's secret: %w", err)
	}
	from = filepath.Join(from, badgerDir)
	damage, _ := errors.AsType[kv.Damage](kv.CheckClosed(from))
	m := &catalogRepair{Repaired: Repaired{Damage: append([]string{}, damage...), Lost: []string{}}}
	// The new store gets its format file last, so that one cut short is not used.
	return &m.Repaired, makeStore(to, backup.Header{Format: Format(), Secret: secret}, func(db string, disk kv.Disk) (err error) {
		gaps, err := kv.Salvage(ctx, from, db, disk)
		if err != nil {
			return err
		}
		m.noteGaps(gaps)
		m.store = newStore(to, Options{})
		if err := m.store.openDB(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, m.store.db.Close()) }()
		return m.mend(ctx, format)
	})
}
