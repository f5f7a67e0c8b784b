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

// Gap is a range of keys in which entries were lost. To is nil for no end.
type Gap struct{ From, To Key }

// Touches reports whether keys with prefix may be among those lost.
func (g Gap) Touches(prefix Key) bool {
	return (g.To == nil || bytes.Compare(prefix, g.To) < 0) && (bytes.Compare(g.From, prefix) < 0 || bytes.HasPrefix(g.From, prefix))
}

// Salvage copies all that can be proven sound in the closed database in from to a
// new one in to. Where the newest value of a key is lost, an earlier one that was
// not compacted away yet takes its place.
//
// Every version of every key first goes into a scratch database beside to, which
// sorts out which is the newest.
func Salvage(ctx context.Context, from, to string, disk Disk) (gaps []Gap, err error) {
	dir := to + ".scratch"
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := errors.Join(os.Mkdir(dir, 0o700), disk.Need(DocumentFloor), copyLogs(from, dir), removeEmptyLogs(dir)); err != nil {
		return nil, err
	}
	scratch, err := openBadger(badger.OpenManaged, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	names, _ := liveTables(from)
	for _, name := range names {
		// A compaction of the scratch database may need this floor once more.
		if err := errors.Join(ctx.Err(), disk.Need(2*DocumentFloor)); err != nil {
			return nil, err
		}
		found, err := salvageTable(from, name, scratch)
		if err != nil {
			return nil, err
		}
		gaps = append(gaps, found...)
	}
	newest := &View{txn: scratch.NewTransactionAt(math.MaxUint64, false)}
	defer newest.txn.Discard()
	var readErr error
	err = Fill(ctx, to, disk, func(yield func(Key, []byte) bool) {
		readErr = newest.iterate(badger.IteratorOptions{}, nil, func(item *badger.Item) error {
			value, _, err := valueOf(item, nil)
			if errors.Is(err, model.ErrDamaged) {
				gaps = append(gaps, Gap{item.KeyCopy(nil), item.KeyCopy(nil)})
				return nil
			} else if err != nil {
				return err
			}
			return StopUnless(yield(item.KeyCopy(nil), value))
		})
	})
	return gaps, errors.Join(err, readErr)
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

func salvageTable(dir, name string, scratch *badger.DB) (gaps []Gap, err error) {
	t, err := openTable(dir, name)
	if errors.Is(err, os.ErrNotExist) {
		return []Gap{{}}, nil
	} else if err != nil {
		return nil, err
	}
	defer t.Close()
	indexed := t.blocks != nil
	if !indexed {
		t.blocks = t.findBlocks()
	}
	batch := scratch.NewManagedWriteBatch()
	defer batch.Cancel()
	var last Key
	inGap := false
	for _, b := range t.blocks {
		data, complete := t.block(b)
		var entries []tableEntry
		if complete {
			entries = soundEntries(data)
		} else {
			entries, complete = provenEntries(data, b.firstKey)
		}
		for _, e := range entries {
			k, version := y.ParseKey(e.key), y.ParseTs(e.key)
			if inGap || e.afterGap {
				gaps = append(gaps, Gap{last, k})
			}
			last, inGap = k, false
			switch {
			case bytes.HasPrefix(k, []byte("!badger!")):
			case e.deleted():
				err = batch.DeleteAt(k, version)
			default:
				err = batch.SetEntryAt(badger.NewEntry(k, e.Value).WithMeta(e.UserMeta), version)
			}
			if err != nil {
				return nil, err
			}
		}
		inGap = inGap || !complete
	}
	if inGap || !indexed {
		gaps = append(gaps, Gap{From: last})
	}
	return gaps, batch.Flush()
}
