package storage

import (
	"encoding/json"
	"errors"
	"fmt"

	"inseam/storage/model"
)

// Table keeps rows of one type for other packages' lasting state: as JSON, unless
// they are a Row. The table's name and the rows' form are part of the store's format.
type Table[T any] struct{ prefix string }

// NewTable names a table. Nothing is stored until a row is.
func NewTable[T any](name string) Table[T] { return Table[T]{prefix: name + "\x00"} }

func (t Table[T]) key(row string) key { return newKey(keyTable).text(t.prefix).text(row) }

// Get returns a row. Inside a transaction, pass its View.
func (t Table[T]) Get(v *View, key string) (row T, found bool, err error) {
	value, err := v.get(t.key(key))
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
	return v.scan(t.key(prefix), nil, func(k, value []byte) error {
		var row T
		if err := unmarshal(value, &row); err != nil {
			return err
		}
		return stopUnless(visit(string(k[1+len(t.prefix):]), row))
	})
}

// Put stores a row, of less than 1 MB. A failure fails the transaction.
func (t Table[T]) Put(tx *Tx, key string, row T) {
	if coded, ok := any(&row).(Row); ok {
		tx.set(t.key(key), encode(codedRow{coded}))
	} else {
		tx.setJSON(t.key(key), row)
	}
}

// Delete removes a row, if there is one.
func (t Table[T]) Delete(tx *Tx, key string) { tx.delete(t.key(key)) }

func (tx *Tx) setJSON(k key, row any) {
	value, err := json.Marshal(row)
	tx.fail(err)
	tx.set(k, value)
}

func unmarshal(value []byte, row any) error {
	if coded, ok := row.(Row); ok {
		return decode(value, codedRow{coded})
	}
	if err := json.Unmarshal(value, row); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}
