package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"inseam/hostsync/source"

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

// allowedName reports whether Windows takes a name as it is. It would drop a dot or space
// at the end, and so reach a file whose name no exclusion rule was asked about.
func allowedName(name string) bool {
	forbidden := func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"/\|?*`, r) }
	return filepath.IsLocal(name) && strings.TrimRight(name, ". ") == name && !strings.ContainsFunc(name, forbidden)
}

// renameNew renames a file, and fails where the new name is taken.
func renameNew(from *os.Root, name string, to *os.Root, newName string) error {
	if !allowedName(newName) {
		return nameError(errBadName, true)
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

func fileAttributes(info fs.FileInfo) uint32 {
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		return data.FileAttributes
	}
	return 0
}

// isFile also takes the files of OneDrive and its like, which are reparse points and
// so irregular to Go. Links are not among them, and a junction is a directory.
func isFile(info fs.FileInfo) bool {
	return info.Mode().Type()&^fs.ModeIrregular == 0 && fileAttributes(info)&windows.FILE_ATTRIBUTE_DIRECTORY == 0
}

// inCloud reports whether a read of the file would download it.
func inCloud(info fs.FileInfo) bool {
	const absent = windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS | windows.FILE_ATTRIBUTE_RECALL_ON_OPEN | windows.FILE_ATTRIBUTE_OFFLINE
	return isFile(info) && fileAttributes(info)&absent != 0
}

// excludeWriters has nothing to do: Windows refuses to rename a file that a program
// has open, and inUse knows that refusal.
func excludeWriters(*os.File) (contended func() bool, err error) { return nil, nil }

func inUse(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

// A new file inherits its folder's permissions, and has no more than its mode and time.

func hardLinked(fs.FileInfo) bool                { return false }
func ownerOf(fs.FileInfo) *source.Owner          { return nil }
func attributes(*os.File) []source.Attribute     { return nil }
func setAttributes(*os.File, []source.Attribute) {}
func exchange(*os.Root, string, string) error    { return errors.ErrUnsupported }

func removeFolder(folder *os.Root, name string) error {
	if !allowedName(name) {
		return fs.ErrInvalid
	}
	return syscall.Rmdir(filepath.Join(folder.Name(), name))
}
