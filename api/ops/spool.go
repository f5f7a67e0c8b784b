package ops

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"inseam/storage"
	"inseam/storage/model"
)

// The most disk that one caller's spools take, and all spools.
const callerSpools, allSpools = 512 << 20, 4 << 30

// Spools are scratch files that keep large bodies out of memory while clients send
// or take them. They lie in the data directory, since the system's temporary one may be memory.
type Spools struct {
	store *storage.Store
	// sweep removes those that a crash left.
	sweep sync.Once

	mu       sync.Mutex
	total    int64
	byCaller map[laneKey]int64
}

// Spool is one body.
type Spool struct {
	*io.SectionReader
	all    *Spools
	caller laneKey
	file   *os.File
	size   int64
	// named says that the system would not remove the file while it was open.
	named bool
}

// HaveRoom reports whether the disk has room to spare for a spool.
func (s *Spools) HaveRoom() bool { return s.store.Room() == nil }

// Fill copies a body to a new spool. Where it can, the file has no name, so a crash leaves nothing behind.
func (s *Spools) Fill(c Caller, body io.Reader) (*Spool, error) {
	dir := filepath.Join(s.store.Dir(), "cache", "spool")
	s.sweep.Do(func() { _ = os.RemoveAll(dir) }) // What stays is tried again at the next start.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, diskError(err)
	}
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return nil, diskError(err)
	}
	f := &Spool{all: s, caller: laneKey{c.Person, c.Grant}, file: file, named: os.Remove(file.Name()) != nil}
	if _, err := io.Copy(f, body); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.SectionReader = io.NewSectionReader(file, 0, f.size)
	return f, nil
}

// count adds to a caller's bytes, and reports whether all is within the limits.
func (s *Spools) count(caller laneKey, bytes int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total += bytes
	s.byCaller[caller] += bytes
	if s.byCaller[caller] == 0 {
		delete(s.byCaller, caller)
	}
	return s.total <= allSpools && s.byCaller[caller] <= callerSpools
}

func (f *Spool) Write(p []byte) (int, error) {
	f.size += int64(len(p))
	if !f.all.count(f.caller, int64(len(p))) {
		return 0, model.Unavailable.Errorf("too many large bodies are on their way; let some finish, then try again")
	}
	n, err := f.file.Write(p)
	return n, diskError(err)
}

// Close discards the spool.
func (f *Spool) Close() error {
	f.all.count(f.caller, -f.size)
	err := f.file.Close()
	if f.named {
		err = errors.Join(err, os.Remove(f.file.Name()))
	}
	return err
}

// diskError leaves out the path, which is no business of a client's.
func diskError(err error) error {
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		return model.Unavailable.Errorf("the server's disk cannot take a large body now: %v", cause.Err)
	}
	return err
}
