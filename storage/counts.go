package storage

import (
	"errors"
	"strings"

	"inseam/storage/model"
)

// Counts sums up the live records of a space.
type Counts struct {
	// Each record is one of Indexed, NameOnly and Failed.
	Indexed, NameOnly, Failed int64
	// Lacking counts those of the last two that should have had text.
	Lacking int64
	// Bytes is the size of the documents and of their earlier versions.
	Bytes int64
}

func (n *Counts) all() [5]*int64 {
	return [...]*int64{&n.Indexed, &n.NameOnly, &n.Failed, &n.Lacking, &n.Bytes}
}

func (n *Counts) fields(c *codec) {
	for _, field := range n.all() {
		number(c, field)
	}
}

// Items is the number of live records.
func (n *Counts) Items() int64 { return n.Indexed + n.NameOnly + n.Failed }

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
	case r.HasText():
		n.Indexed = 1
	case strings.HasPrefix(r.Reason, "failed"):
		n.Failed = 1
	default:
		n.NameOnly = 1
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

func countsKey(space model.Space) key { return pathKey(keyCounts, space.Host, space.Folder) }

func (tx *Tx) count(space model.Space, delta Counts, sign int64) {
	n, known := tx.counts[space]
	if !known {
		if err := tx.load(countsKey(space), &n); !errors.Is(err, model.NotFound) {
			tx.fail(err)
		}
	}
	n.Add(delta, sign)
	tx.counts[space] = n
}

func loadCounts(v *View) (map[model.Space]Counts, error) {
	counts := map[model.Space]Counts{}
	return counts, v.scan(newKey(keyCounts), nil, func(k, value []byte) error {
		var n Counts
		err := decode(value, &n)
		counts[model.Space{Host: model.HostID(firstNumber(k)), Folder: string(k[idEnd:])}] = n
		return err
	})
}
