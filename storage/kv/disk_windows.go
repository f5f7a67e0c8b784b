package kv

import (
	"errors"
	"os"
	"slices"
	"time"
	"unsafe"

	"github.com/dgraph-io/badger/v4/table"
	"golang.org/x/sys/windows"
)

// FreeSpace returns how many bytes are left on the disk that holds dir.
func FreeSpace(dir string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}

// flushEvery is how soon a table that a compaction wrote is flushed without a commit.
const flushEvery = time.Second

// flusher does what Badger's SyncWrites does not on Windows, where ristretto's msync
// is empty. Windows asks for two calls: FlushViewOfFile on the mapping, and then
// FlushFileBuffers on the file.
type flusher struct {
	// flushed names the tables that need no more flushing, as they never change.
	flushed []string
	commit  uint64
}

// flush flushes the logs of the memtables, and the tables that are new.
func (f *flusher) flush(db *DB) error {
	var tables, fresh []string
	for _, t := range db.badger.Tables() {
		name := table.IDToFilename(t.ID)
		if _, found := slices.BinarySearch(f.flushed, name); !found {
			fresh = append(fresh, name)
		}
		tables = append(tables, name)
	}
	smallest, commit := uintptr(0), db.LastCommit()
	if len(fresh) == 0 {
		if commit == f.commit {
			return nil
		}
		smallest = memTableSize // Only the logs are mapped at this size.
	}
	_, err := flushMappings(smallest)
	if err = errors.Join(err, flushFiles(db.dir, append(fresh, filesOf(db.dir, ".mem")...))); err != nil {
		return err
	}
	slices.Sort(tables)
	f.flushed, f.commit = tables, commit
	return nil
}

func flushClosed(dir string) error { return flushFiles(dir, filesOf(dir, ".sst")) }

// flushMappings flushes this process's writable file mappings of at least a size.
// Badger does not tell where its own are, so Windows is asked.
func flushMappings(smallest uintptr) (count int, err error) {
	const memMapped = 0x40000
	var region, again windows.MemoryBasicInformation
	for at := uintptr(0); windows.VirtualQuery(at, &region, unsafe.Sizeof(region)) == nil; at = region.BaseAddress + region.RegionSize {
		if region.Type != memMapped || region.Protect != windows.PAGE_READWRITE || region.RegionSize < smallest {
			continue
		}
		count++
		failure := windows.FlushViewOfFile(region.BaseAddress, region.RegionSize)
		// Badger may have removed the file meanwhile, and some mappings have no file.
		if failure != nil && region.RegionSize >= memTableSize && windows.VirtualQuery(at, &again, unsafe.Sizeof(again)) == nil && again == region {
			err = os.NewSyscallError("FlushViewOfFile", failure)
		}
	}
	return count, err
}

func flushFiles(dir string, names []string) error {
	// A file that is opened through a Root can still be removed by Badger.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		file, openErr := root.OpenFile(name, os.O_RDWR, 0)
		if openErr == nil {
			err = errors.Join(err, file.Sync(), file.Close())
		} else if _, statErr := root.Stat(name); statErr == nil {
			err = errors.Join(err, openErr)
		}
	}
	return err
}
