package folder

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// watchBudget allows no watch: while a folder is watched, those above it cannot
// be renamed.
const watchBudget = 0

// changeMarks has only the time of creation: a listing here gives no file id and
// no time of the last change.
func changeMarks(info fs.FileInfo) (inode, changed int64) {
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		return data.CreationTime.Nanoseconds(), 0
	}
	return 0, 0
}

func identity(info fs.FileInfo) string {
	created, _ := changeMarks(info)
	return strconv.FormatInt(created, 10)
}

// isMount is false because a mounted volume is a link here, and so is skipped.
func isMount(*os.File, fs.FileInfo) bool { return false }

// keepOwner has nothing to do: a new file inherits its folder's permissions.
func keepOwner(*os.File, fs.FileInfo) {}

// renameNew renames a file, and fails where the new name is taken.
func renameNew(from *os.Root, name string, to *os.Root, newName string) error {
	if filepath.Base(newName) != newName || !filepath.IsLocal(newName) {
		return fs.ErrInvalid
	}
	a, err := windows.UTF16PtrFromString(filepath.Join(from.Name(), name))
	if err != nil {
		return err
	}
	b, err := windows.UTF16PtrFromString(filepath.Join(to.Name(), newName))
	if err != nil {
		return err
	}
	return windows.MoveFileEx(a, b, windows.MOVEFILE_WRITE_THROUGH)
}
