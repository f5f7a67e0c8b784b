package remote

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/snappy"
)

// Load reads what Save wrote into a host's cache directory. It reports false, with
// the zero value, if the file is missing or damaged.
func Load[T any](file string) (value T, ok bool) {
	data, err := os.ReadFile(file)
	if err == nil {
		data, err = snappy.Decode(nil, data)
	}
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&value) != nil {
		return *new(T), false
	}
	return value, true
}

// Save replaces a file in a host's cache directory. It does not wait for the disk,
// so the value must be one that can be fetched again.
func Save(file string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return Explain(err)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return Explain(err)
	}
	temp := file + "." + rand.Text()
	err := os.WriteFile(temp, snappy.Encode(nil, data.Bytes()), 0o600)
	if err == nil {
		err = os.Rename(temp, file)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return Explain(err)
}
