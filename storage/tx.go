package storage

import (
	"encoding/binary"
	"time"

	"inseam/storage/model"
)

// entryOverhead is what Badger adds to each write when it sizes a transaction.
const entryOverhead = 32

// Tx is one atomic change. Look-ups see its own writes; visits of many rows do
// not. It is valid only inside the function given to Commit, and is not closed.
type Tx struct {
	*View
	now       time.Time
	directory *Directory
	counts    map[model.Space]Counts
	heads     map[model.NetworkID]uint64
	onCommit  []func()
	// size is at least what the writes take; garbage, the bytes they let go of.
	size, garbage int64
	// err fails the transaction, so that writes need not each return an error.
	err error
}

// Now is the time of the transaction.
func (tx *Tx) Now() time.Time { return tx.now }

// NewID returns an id that was never used before.
func (tx *Tx) NewID() uint64 { return tx.increment(numberKey("id")) }

// OnCommit runs f once the transaction is durable, before Commit returns. Such
// functions run in commit order, on the committer, and must not commit.
func (tx *Tx) OnCommit(f func()) { tx.onCommit = append(tx.onCommit, f) }

func (tx *Tx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

func (tx *Tx) set(k key, value []byte) {
	if len(value) >= maxValue || len(k) >= maxKey {
		tx.fail(model.TooLarge.Errorf("%d bytes are too many to store as one value", len(k)+len(value)))
	}
	tx.pending[string(k)] = value
	tx.size += int64(len(k) + len(value) + entryOverhead)
}

func (tx *Tx) delete(k key) { tx.set(k, nil) }

func (tx *Tx) setNumber(k key, n uint64) { tx.set(k, binary.BigEndian.AppendUint64(nil, n)) }

func (tx *Tx) increment(k key) uint64 {
	n, err := tx.number(k)
	tx.fail(err)
	tx.setNumber(k, n+1)
	return n + 1
}
