package storage

import (
	"errors"
	"strings"

	"inseam/storage/codec"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// Counts sums up the live records of a space.
type Counts struct {
	// Each record is one of Indexed, NameOnly and Failed.
	Indexed, NameOnly, Failed int64
	// Lacking counts those of the last two that should have had text.
	Lacking int64
	// Bytes is the size of the documents plus Versions, which is what their earlier
	// versions take in the store.
	Bytes, Versions int64
	// Members counts the records that lie within a file.
	Members int64
}

func (n *Counts) all() [7]*int64 {
	return [...]*int64{&n.Indexed, &n.NameOnly, &n.Failed, &n.Lacking, &n.Bytes, &n.Versions, &n.Members}
}

// Code implements codec.Value.
func (n *Counts) Code(c *codec.Codec) {
	for _, field := range [...]*int64{&n.Indexed, &n.NameOnly, &n.Failed, &n.Lacking, &n.Bytes} {
		codec.Number(c, field)
	}
	codec.Tagged(c, 1, &n.Versions, codec.Number)
	codec.Tagged(c, 2, &n.Members, codec.Number)
}

// Items is the number of live records.
func (n *Counts) Items() int64 { return n.Indexed + n.NameOnly + n.Failed }

// Files is the number of those that are no members.
func (n *Counts) Files() int64 { return n.Items() - n.Members }

// Add adds other, sign times.
func (n *Counts) Add(other Counts, sign int64) {
	theirs := other.all()
	for i, field := range n.all() {
		*field += sign * *theirs[i]
	}
}

func countsOf(r *model.Record) Counts {
	n := Counts{Bytes: r.Size}
	switch {
	case model.IsPart(r.Path) && r.HasText():
		return Counts{} // Its long text counts for it.
	case r.ShowsText():
		n.Indexed = 1
	case strings.HasPrefix(r.Reason, "failed"):
		n.Failed = 1
	default:
		n.NameOnly = 1
	}
	if r.IsMember() {
		n.Members = 1
	}
	if r.LacksText() {
		n.Lacking = 1
	}
	return n
}

// Counts returns a space's counters, from memory.
func (s *Store) Counts(space model.Space) Counts {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.counts[space]
}

func countsKey(space model.Space) kv.Key { return pathKey(kv.Counts, space.Host, space.Folder) }

func (tx *Tx) count(space model.Space, delta Counts, sign int64) {
	n, known := tx.counts[space]
	if !known {
		if err := tx.kv.Load(countsKey(space), &n); !errors.Is(err, model.NotFound) {
			tx.kv.Fail(err)
		}
	}
	n.Add(delta, sign)
	tx.counts[space] = n
}

func putCounts(tx *Tx) {
	for space, n := range tx.counts {
		if n == (Counts{}) {
			tx.kv.Delete(countsKey(space))
		} else {
			tx.kv.Put(countsKey(space), &n)
		}
	}
}

func loadCounts(v *View) (map[model.Space]Counts, error) {
	counts := map[model.Space]Counts{}
	return counts, v.kv.Scan(kv.NewKey(kv.Counts), nil, func(k kv.Key, value []byte) error {
		var n Counts
		err := codec.Decode(value, &n)
		counts[model.Space{Host: model.HostID(k.FirstNumber()), Folder: k.Rest()}] = n
		return err
	})
}
