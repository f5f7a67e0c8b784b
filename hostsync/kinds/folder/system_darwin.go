package folder

import (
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
