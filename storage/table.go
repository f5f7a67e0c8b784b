package storage

import (
	"encoding/json"
	"errors"
	"fmt"

	"inseam/storage/codec"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// Table keeps rows of one type for other packages' lasting state: as JSON, unless
// they are a codec.Value. The table's name and the rows' form are part of the store's format.
type Table[T any] struct{ prefix string }

// NewTable names a table. Nothing is stored until a row is.
func NewTable[T any](name string) Table[T] { return Table[T]{prefix: name + "\x00"} }

func (t Table[T]) key(row string) kv.Key { return kv.NewKey(kv.Table).Text(t.prefix).Text(row) }

// Get returns a row. Inside a transaction, pass its View.
func (t Table[T]) Get(v *View, key string) (row T, found bool, err error) {
	value, err := v.kv.Get(t.key(key))
	if errors.Is(err, model.NotFound) {
		return row, false, nil
	}
	if err == nil {
		err = unmarshal(value, &row)
	}
	return row, err == nil, err
}

// Each visits the rows whose keys start with prefix, in byte order, until visit
// returns false.
func (t Table[T]) Each(v *View, prefix string, visit func(key string, row T) bool) error {
	return v.kv.Scan(t.key(prefix), nil, func(k kv.Key, value []byte) error {
		var row T
		if err := unmarshal(value, &row); err != nil {
			return err
		}
		return kv.StopUnless(visit(string(k[1+len(t.prefix):]), row))
	})
}

// Put stores a row, of less than 1 MB. A failure fails the transaction.
func (t Table[T]) Put(tx *Tx, key string, row T) {
	if coded, ok := any(&row).(codec.Value); ok {
		tx.kv.Put(t.key(key), coded)
	} else {
		tx.kv.PutJSON(t.key(key), row)
	}
}

// Delete removes a row, if there is one.
func (t Table[T]) Delete(tx *Tx, key string) { tx.kv.Delete(t.key(key)) }

func unmarshal(value []byte, row any) error {
	if coded, ok := row.(codec.Value); ok {
		return codec.Decode(value, coded)
	}
	if err := json.Unmarshal(value, row); err != nil {
		return fmt.Errorf("%w: %w", model.ErrDamaged, err)
	}
	return nil
}
