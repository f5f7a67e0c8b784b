//go:build unix

package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func stat(info fs.FileInfo) *syscall.Stat_t {
	st, _ := info.Sys().(*syscall.Stat_t)
	return st
}

func identity(info fs.FileInfo) string { return fmt.Sprint(stat(info).Dev, ":", stat(info).Ino) }

func otherDevice(parent *os.File, info fs.FileInfo) bool {
	above, err := parent.Stat()
	return err == nil && stat(above).Dev != stat(info).Dev
}

// keepOwner gives file the owner of old, or failing that its group, as far as we
// are allowed to.
func keepOwner(file *os.File, old fs.FileInfo) {
	if file.Chown(int(stat(old).Uid), int(stat(old).Gid)) != nil {
		_ = file.Chown(-1, int(stat(old).Gid))
	}
}

// renameNew renames a file, and fails where the new name is taken.
func renameNew(from *os.Root, name string, to *os.Root, newName string) error {
	fromDir, err := from.Open(".")
	if err != nil {
		return err
	}
	defer func() { _ = fromDir.Close() }()
	toDir, err := to.Open(".")
	if err != nil {
		return err
	}
	defer func() { _ = toDir.Close() }()
	a, b := int(fromDir.Fd()), int(toDir.Fd())
	err = renameExclusive(a, name, b, newName)
	if !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, unix.EINVAL) {
		return err
	}
	// Network disks lack the flag.
	if _, err := to.Lstat(newName); err == nil {
		return fs.ErrExist
	}
	return unix.Renameat(a, name, b, newName)
}
