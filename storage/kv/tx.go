package kv

import (
	"encoding/json"

	"inseam/storage/codec"
	"inseam/storage/model"
)

const (
	// entryOverhead is at least what a write takes besides its key and value.
	entryOverhead = 32
	// A transaction is full at either of these, which leaves room for one more
	// document.
	batchSize    = 1 << 20
	batchEntries = 8000
)

// Tx is one atomic change. Get sees its own writes, and scans do not. It is valid
// only inside the function given to Commit, and is not closed.
type Tx struct {
	*View
	size      int64
	onCommit  []func()
	endsGroup bool
	err       error
}

// Fail fails the transaction unless err is nil, so that writes need not each
// return an error.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Full reports whether further items should go into another transaction.
func (tx *Tx) Full() bool { return tx.size >= batchSize || len(tx.pending) >= batchEntries }

// OnCommit runs f once the transaction is durable, before Commit returns. Such
// functions run in commit order, on the committer, and must not commit.
func (tx *Tx) OnCommit(f func()) { tx.onCommit = append(tx.onCommit, f) }

// EndGroup keeps later transactions from starting until this one is durable and
// its OnCommit functions have run.
func (tx *Tx) EndGroup() { tx.endsGroup = true }

// Set writes a value, which the caller no longer changes.
func (tx *Tx) Set(k Key, value []byte) {
	if value == nil {
		value = []byte{}
	}
	tx.write(k, value)
}

// Delete removes a key, if it is there.
func (tx *Tx) Delete(k Key) { tx.write(k, nil) }

func (tx *Tx) write(k Key, value []byte) {
	if len(value)+frameSize >= MaxValue || len(k) >= maxKey {
		tx.Fail(model.TooLarge.Errorf("%d bytes are too many to store as one value", len(k)+len(value)))
	}
	tx.pending[string(k)] = value
	tx.size += int64(len(k) + len(value) + entryOverhead)
}

// Put writes a value in the binary encoding.
func (tx *Tx) Put(k Key, v codec.Value) { tx.Set(k, codec.Encode(v)) }

// PutJSON writes a value as JSON.
func (tx *Tx) PutJSON(k Key, v any) {
	value, err := json.Marshal(v)
	tx.Fail(err)
	tx.Set(k, value)
}

// SetNumber sets a counter.
func (tx *Tx) SetNumber(k Key, n uint64) { tx.Set(k, Key{}.Number(n)) }

// Increment adds 1 to a counter, and returns the sum.
func (tx *Tx) Increment(k Key) uint64 {
	n, err := tx.Number(k)
	tx.Fail(err)
	tx.SetNumber(k, n+1)
	return n + 1
}
