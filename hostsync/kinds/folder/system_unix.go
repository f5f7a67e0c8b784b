//go:build unix

package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"inseam/hostsync/source"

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

func isFile(info fs.FileInfo) bool { return info.Mode().IsRegular() }

func hardLinked(info fs.FileInfo) bool { return stat(info).Nlink > 1 }

// inUse is false, since an open file can be renamed here.
func inUse(error) bool { return false }

func ownerOf(info fs.FileInfo) *source.Owner {
	return &source.Owner{User: int(stat(info).Uid), Group: int(stat(info).Gid)}
}

// attributes returns those of a file's extended attributes that can be read, up to a size.
func attributes(file *os.File) (all []source.Attribute) {
	room := source.MaxAttributes
	for _, name := range attributeNames(file) {
		size, err := unix.Fgetxattr(int(file.Fd()), name, nil)
		if err != nil || len(name)+size+32 > room {
			continue
		}
		value := make([]byte, size)
		if size, err = unix.Fgetxattr(int(file.Fd()), name, value); err == nil && size <= len(value) {
			all, room = append(all, source.Attribute{Name: []byte(name), Value: value[:size]}), room-len(name)-size-32
		}
	}
	return all
}

func attributeNames(file *os.File) []string {
	list := make([]byte, 64<<10) // the most that Linux lists
	size, err := unix.Flistxattr(int(file.Fd()), list)
	if err != nil {
		return nil
	}
	return strings.FieldsFunc(string(list[:size]), func(r rune) bool { return r == 0 })
}

// setAttributes gives a new file those of the attributes that the disk and our user allow.
func setAttributes(file *os.File, all []source.Attribute) {
	// What it inherited from its folder may grant more than the file did.
	_ = unix.Fremovexattr(int(file.Fd()), "system.posix_acl_access")
	for _, a := range all {
		_ = unix.Fsetxattr(int(file.Fd()), string(a.Name), a.Value, 0)
	}
}

// inFolder calls do with the descriptor of a folder.
func inFolder(folder *os.Root, do func(fd int) error) error {
	dir, err := folder.Open(".")
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	return do(int(dir.Fd()))
}

func removeFolder(folder *os.Root, name string) error {
	return inFolder(folder, func(fd int) error { return unix.Unlinkat(fd, name, unix.AT_REMOVEDIR) })
}

// exchange swaps two files in one step. ErrUnsupported says that the disk cannot.
func exchange(folder *os.Root, a, b string) error {
	err := inFolder(folder, func(fd int) error { return renameExchange(fd, a, b) })
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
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

func allowedName(string) bool { return true }
