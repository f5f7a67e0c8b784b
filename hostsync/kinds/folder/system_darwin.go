package folder

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// watchBudget is how many entries are watched: kqueue holds each one open.
const watchBudget = 4000

func changeMarks(info fs.FileInfo) (inode, changed int64) {
	return int64(stat(info).Ino), stat(info).Ctimespec.Nano()
}

func isMount(parent *os.File, info fs.FileInfo) bool { return otherDevice(parent, info) }

func renameExclusive(from int, name string, to int, newName string) error {
	return unix.RenameatxNp(from, name, to, newName, unix.RENAME_EXCL)
}

func renameExchange(dir int, a, b string) error {
	return unix.RenameatxNp(dir, a, dir, b, unix.RENAME_SWAP)
}

// inCloud reports whether a read of the file would download it, from iCloud Drive or
// another file provider.
func inCloud(info fs.FileInfo) bool {
	return !info.IsDir() && stat(info).Flags&unix.SF_DATALESS != 0
}

// excludeWriters cannot tell who has a file open.
func excludeWriters(*os.File) (contended func() bool, err error) { return nil, errors.ErrUnsupported }
