package kv

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/y"

	"inseam/storage/model"
)

// Salvage copies all that can be proven sound in the closed database in from to a
// new one in to. Where the newest value of a key is lost, an earlier one that was
// not compacted away yet takes its place.
//
// Every version of every key first goes into a scratch database beside to, which
// sorts out which is the newest.
func Salvage(ctx context.Context, from, to string, disk Disk) (err error) {
	dir := to + ".scratch"
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := errors.Join(os.Mkdir(dir, 0o700), disk.Need(DocumentFloor), copyLogs(from, dir), removeEmptyLogs(dir)); err != nil {
		return err
	}
	scratch, err := openBadger(badger.OpenManaged, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	names, _ := liveTables(from)
	for _, name := range names {
		// A compaction of the scratch database may need this floor once more.
		if err := errors.Join(ctx.Err(), disk.Need(2*DocumentFloor)); err != nil {
			return err
		}
		if err := salvageTable(from, name, scratch); err != nil {
			return err
		}
	}
	newest := &View{txn: scratch.NewTransactionAt(math.MaxUint64, false)}
	defer newest.txn.Discard()
	var readErr error
	err = Fill(ctx, to, disk, func(yield func(Key, []byte) bool) {
		readErr = newest.iterate(badger.IteratorOptions{}, nil, func(item *badger.Item) error {
			value, _, err := valueOf(item, nil)
			if errors.Is(err, model.ErrDamaged) {
				return nil
			} else if err != nil {
				return err
			}
			return StopUnless(yield(item.KeyCopy(nil), value))
		})
	})
	return errors.Join(err, readErr)
}

// copyLogs copies the commits that are in no table yet, for Badger to replay.
func copyLogs(from, to string) error {
	for _, name := range filesOf(from, ".mem") {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(to, name), data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func salvageTable(dir, name string, scratch *badger.DB) error {
	t, err := openTable(dir, name)
	if errors.Is(err, os.ErrNotExist) {
		return nil // CheckClosed names it.
	} else if err != nil {
		return err
	}
	defer t.Close()
	if t.blocks == nil {
		t.blocks = t.findBlocks()
	}
	batch := scratch.NewManagedWriteBatch()
	defer batch.Cancel()
	for _, b := range t.blocks {
		var entries []tableEntry
		if data, sound := t.block(b); sound {
			entries = soundEntries(data)
		} else {
			entries = provenEntries(data, b.firstKey)
		}
		for _, e := range entries {
			switch k, version := y.ParseKey(e.key), y.ParseTs(e.key); {
			case bytes.HasPrefix(k, []byte("!badger!")):
			case e.deleted():
				err = batch.DeleteAt(k, version)
			default:
				err = batch.SetEntryAt(badger.NewEntry(k, e.Value).WithMeta(e.UserMeta), version)
			}
			if err != nil {
				return err
			}
		}
	}
	return batch.Flush()
}
