// Package backup is the format of a backup file. It is magic and then fields, each
// after its length: the store's format, its secret, each key and its value, an empty
// field, and the SHA-256 of all the fields before it.
package backup

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io"
	"strconv"

	"inseam/storage/kv"
	"inseam/storage/model"
)

var errDamaged = model.Invalid.Errorf("the backup is cut short or damaged")

// Header is what a store holds besides its keys and values.
type Header struct {
	Format int
	Secret []byte
}

// Write writes all that v sees.
func Write(ctx context.Context, w io.Writer, h Header, v *kv.View) error {
	// The buffer keeps its first error for Flush.
	out, sum := bufio.NewWriterSize(w, 1<<20), sha256.New()
	put := func(field []byte) error {
		sum.Write(field)
		_, _ = out.Write(binary.AppendUvarint(nil, uint64(len(field))))
		_, err := out.Write(field)
		return err
	}
	_, _ = out.WriteString(model.BackupMagic)
	_, _ = put([]byte(strconv.Itoa(h.Format))), put(h.Secret)
	if err := v.Scan(nil, nil, func(k kv.Key, value []byte) error { return errors.Join(put(k), put(value), ctx.Err()) }); err != nil {
		return err
	}
	_, _ = put(nil), put(sum.Sum(nil))
	return out.Flush()
}

// Reader reads a backup once.
type Reader struct {
	Header
	in  *bufio.Reader
	sum hash.Hash
	err error
}

// NewReader reads a backup's header.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 1<<20), sum: sha256.New()}
	start := make([]byte, len(model.BackupMagic))
	if _, err := io.ReadFull(r.in, start); err != nil || string(start) != model.BackupMagic {
		return nil, model.Invalid.Errorf("that file is not an inseam backup")
	}
	format, err := strconv.Atoi(string(r.field()))
	if err != nil || format < 1 {
		return nil, errDamaged
	}
	r.Header = Header{format, r.field()}
	return r, r.err
}

// Entries yields each key and value. They count only if Err is nil afterwards.
func (r *Reader) Entries(yield func(kv.Key, []byte) bool) {
	for k := r.field(); len(k) > 0; k = r.field() {
		if value := r.field(); r.err != nil || !yield(k, value) {
			return
		}
	}
	if want := r.sum.Sum(nil); !bytes.Equal(want, r.field()) {
		r.err = errDamaged
	}
}

// Err says whether Entries met damage.
func (r *Reader) Err() error { return r.err }

func (r *Reader) field() []byte {
	size, err := binary.ReadUvarint(r.in)
	if r.err != nil || err != nil || size > kv.MaxValue {
		r.err = errDamaged
		return nil
	}
	field := make([]byte, size)
	if _, err := io.ReadFull(r.in, field); err != nil {
		r.err = errDamaged
	}
	r.sum.Write(field)
	return field
}
