package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"inseam/storage/model"
)

// A lookup is an event with its number among all look-ups.
type lookup struct {
	Number uint64 `json:"number"`
	model.AuditEvent
}

// A batch is the look-ups that wait to be stored together. Its file has a line for
// each, which is not synced: it outlasts the process, but not a power cut.
type batch struct {
	lookups []lookup
	file    *os.File
	// err is why the file lacks some.
	err error
}

func newBatch(dir string, first uint64) *batch {
	b := &batch{err: os.MkdirAll(dir, 0o700)}
	if b.err == nil {
		b.file, b.err = os.OpenFile(filepath.Join(dir, fmt.Sprintf("%020d", first)), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	return b
}

func (b *batch) add(l lookup) {
	if b.lookups = append(b.lookups, l); b.err == nil {
		b.err = json.NewEncoder(b.file).Encode(l)
	}
}

// remove deletes the file of a batch that is stored.
func (b *batch) remove() error {
	if b.file == nil {
		return b.err
	}
	return errors.Join(b.err, b.file.Close(), os.Remove(b.file.Name()))
}

// readBatches returns, in order, the look-ups in dir whose numbers are above stored.
func readBatches(dir string, stored uint64) (lookups []lookup, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		data, readErr := os.ReadFile(filepath.Join(dir, file.Name()))
		err = errors.Join(err, readErr)
		for line := range bytes.Lines(data) {
			var l lookup
			if json.Unmarshal(line, &l) == nil && l.Number > stored { // The last line may be cut.
				lookups = append(lookups, l)
			}
		}
	}
	return lookups, err
}
