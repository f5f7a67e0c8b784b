//go:build unix

package kv

import "golang.org/x/sys/unix"

// FreeSpace returns how many bytes are left on the disk that holds dir.
func FreeSpace(dir string) (uint64, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	return fs.Bavail * uint64(fs.Bsize), err
}

// Badger flushes its own files here. See disk_windows.go.
const flushEvery = 0

type flusher struct{}

func (flusher) flush(*DB) error { return nil }
func flushClosed(string) error  { return nil }
