package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"inseam/storage/durable"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// The files of a data directory that belong to this package.
const (
	// formatFile is written last when a store is made, and read before anything
	// else is touched.
	formatFile = "format"
	secretFile = "secret"
	lockFile   = "lock"
	badgerDir  = "store"
)

// A migration takes a store from one format to the next. A crash makes it run
// again, so it must not mind finding its own work.
type migration func(context.Context, *Store) error

// migrations[i] takes format i+1 to format i+2. Each format has a store in
// testdata, which every later release must open.
var migrations = []migration{toFormat2}

func upgradedFromKey() kv.Key { return kv.CounterKey("upgraded from") }

// toFormat2 gives a checksum to each value but blobs, which have their own, and counts
// versions apart. Format 2 reads the values of format 1, so nothing else changes here.
func toFormat2(ctx context.Context, s *Store) error {
	for kind := byte('a'); kind <= 'z'; kind++ {
		if kind == kv.Blob {
			continue
		}
		if err := s.db.Rewrite(ctx, kv.NewKey(kind), func(tx *kv.Tx, k kv.Key, value []byte) { tx.Set(k, slices.Clone(value)) }); err != nil {
			return err
		}
	}
	return s.Commit(ctx, Control, func(tx *Tx) error {
		tx.kv.SetNumber(upgradedFromKey(), 1)
		counts, err := loadCounts(tx.View)
		for space, n := range counts {
			n.Versions = 0
			tx.counts[space] = n
		}
		return errors.Join(err, tx.scanVersions(kv.NewKey(kv.Version), func(v *Version) error {
			tx.count(v.Space(), Counts{Versions: v.counts().Versions}, 1)
			return nil
		}))
	})
}

// Upgrade is for the steps of the migration from format 1 that need more than this
// package. It runs step if the store began in format 1, unless a step of that name
// has succeeded before. A step that fails or is killed runs again at the next call,
// so it must not mind finding its own work.
func (s *Store) Upgrade(ctx context.Context, name string, step func(context.Context) error) error {
	done := kv.CounterKey("upgraded " + name)
	due, err := Look(s, func(v *View) (bool, error) {
		from, fromErr := v.kv.Number(upgradedFromKey())
		runs, err := v.kv.Number(done)
		return from == 1 && runs == 0, errors.Join(fromErr, err)
	})
	if err != nil || !due {
		return err
	}
	if err := step(ctx); err != nil {
		return fmt.Errorf("upgrade the store (%s): %w", name, err)
	}
	return s.Commit(ctx, Control, func(tx *Tx) error { tx.kv.SetNumber(done, 1); return nil })
}

// Format is the version of the store's format that this program writes.
func Format() int { return len(migrations) + 1 }

// Exists reports whether dir holds a store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, formatFile))
	return err == nil
}

// readFormat returns the format of the store in dir, or 0 if there is none.
func readFormat(dir string) (int, error) {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || format < 1 {
		return 0, model.Invalid.Errorf("%s does not hold a format number; is this an inseam data directory?", filepath.Join(dir, formatFile))
	}
	return format, checkFormat("the store in "+dir, format)
}

func checkFormat(what string, format int) error {
	if format > Format() {
		return model.Invalid.Errorf("%s has format %d, and this inseam reads up to %d; use a newer release", what, format, Format())
	}
	return nil
}

func writeFormat(dir string, format int) error {
	return durable.WriteFile(filepath.Join(dir, formatFile), []byte(strconv.Itoa(format)+"\n"))
}

func migrate(s *Store, from int) error {
	for format := from; format < Format(); format++ {
		s.log.Info("upgrading the store", "from", format, "to", format+1)
		if err := migrations[format-1](context.Background(), s); err != nil {
			return fmt.Errorf("upgrade the store from format %d: %w", format, err)
		}
		if err := writeFormat(s.dir, format+1); err != nil {
			return err
		}
	}
	return nil
}
