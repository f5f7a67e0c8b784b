package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"inseam/indexer/extract/spool"
	"inseam/storage"
)

const (
	// spillAfter is how long a download may hold memory. A slower one goes on to disk,
	// so that a slow or hanging host delays no other.
	spillAfter = time.Second
	chunkSize  = 64 << 10
	// roomCheckBytes is how much is spilled between two looks at the free disk space.
	roomCheckBytes = 8 << 20
)

var (
	chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}
	// pooled[n] has slices of 1<<n bytes, up to the size of a file's head.
	pooled [21]sync.Pool
)

// A buffer collects one file's bytes. They are in memory only while a lease on a
// budget covers them, and on disk otherwise.
type buffer struct {
	store *storage.Store

	// mu guards the rest against the timer that spills.
	mu   sync.Mutex
	size int
	// data has all the bytes if file is nil. Otherwise it is nil, or a mapping of file.
	data []byte
	file *spool.File
	// leased is how many bytes may be in memory, and release gives that back.
	leased  int
	release func()
	err     error
}

// reserve makes room in memory for size bytes in all. It waits only while the buffer
// holds nothing, since two that waited for more could wait for each other.
func (b *buffer) reserve(ctx context.Context, from *budget, size int) error {
	if size <= b.leased || b.file != nil {
		return nil
	}
	release := from.tryLease(size)
	switch {
	case release != nil:
	case b.leased > 0:
		return b.spill()
	default:
		var err error
		if release, err = from.lease(ctx, size); err != nil {
			return err
		}
	}
	b.moveTo(size, release)
	return nil
}

// moveTo puts the bytes that are in memory under a new lease.
func (b *buffer) moveTo(size int, release func()) {
	var data []byte
	if class := bits.Len(uint(size - 1)); class >= len(pooled) {
		data = make([]byte, 0, size)
	} else {
		slice, _ := pooled[class].Get().(*[]byte)
		if slice == nil {
			slice = new(make([]byte, 0, 1<<class))
		}
		endLease := release
		data, release = *slice, func() { pooled[class].Put(slice); endLease() }
	}
	data = append(data, b.data...)
	b.free()
	b.data, b.leased, b.release = data, size, release
}

func (b *buffer) free() {
	if b.release != nil {
		b.release()
	}
	b.data, b.leased, b.release = nil, 0, nil
}

// spill moves the bytes to disk, and ends the lease.
func (b *buffer) spill() error {
	if b.file == nil && b.err == nil {
		if b.file, b.err = spool.Create(SpoolDir(b.store)); b.err == nil {
			_, b.err = b.file.Write(b.data)
		}
	}
	b.free()
	return b.err
}

// SpoolDir is where downloads wait. What a crash left there can be removed at the start.
func SpoolDir(store *storage.Store) string { return filepath.Join(store.Dir(), "cache", "downloads") }

// fill reads until the file ends, or the buffer has limit bytes.
func (b *buffer) fill(file io.Reader, limit int) (ended bool, err error) {
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	defer b.spillIfSlow()()
	for b.size < limit {
		n, readErr := file.Read(chunk[:min(chunkSize, limit-b.size)])
		if err := b.add(chunk[:n]); err != nil {
			return false, fmt.Errorf("keep a download on disk: %w", err)
		}
		if errors.Is(readErr, io.EOF) {
			return true, nil
		}
		if readErr != nil {
			return false, readErr
		}
	}
	return false, nil
}

// spillIfSlow has the buffer spilled, unless stop is called in time.
func (b *buffer) spillIfSlow() (stop func()) {
	stopped := false
	timer := time.AfterFunc(spillAfter, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if !stopped {
			_ = b.spill() // The next call returns the error.
		}
	})
	return func() {
		timer.Stop()
		b.mu.Lock()
		defer b.mu.Unlock()
		stopped = true
	}
}

func (b *buffer) add(chunk []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.size
	b.size += len(chunk)
	if b.size <= b.leased && b.file == nil {
		b.data = append(b.data, chunk...)
		return b.err
	}
	if err := b.spill(); err != nil {
		return err
	}
	if before/roomCheckBytes != b.size/roomCheckBytes {
		if err := b.store.Room(); err != nil {
			return err
		}
	}
	_, err := b.file.Write(chunk)
	return err
}

// mapped returns the bytes wherever they are, until the next call of any method.
func (b *buffer) mapped() (data []byte, err error) {
	if b.file != nil && b.size > 0 && b.err == nil {
		b.data, b.err = b.file.Map()
	}
	return b.data, b.err
}

// load returns the bytes once all have come, under a lease that lasts until close. It
// also covers what is made of them. onDisk leaves them there, if they are.
func (b *buffer) load(ctx context.Context, from *budget, onDisk bool) ([]byte, error) {
	data, err := b.mapped()
	if b.file == nil || err != nil {
		return data, err
	}
	if b.release, err = from.lease(ctx, b.size); err != nil || onDisk {
		return data, err
	}
	b.data = slices.Clone(data)
	return b.data, b.closeFile()
}

func (b *buffer) closeFile() (err error) {
	if b.file != nil {
		err, b.file = b.file.Close(), nil
	}
	return err
}

func (b *buffer) close() {
	b.free()
	_ = b.closeFile() // It is unlinked, and nothing more is read from it.
}
