package folder

import (
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// watchBudget leaves the limit to the kernel.
const watchBudget = math.MaxInt

func changeMarks(info fs.FileInfo) (inode, changed int64) {
	return int64(stat(info).Ino), stat(info).Ctim.Nano()
}

// isMount also knows a bind mount, which is on the same device.
func isMount(parent *os.File, info fs.FileInfo) bool {
	var x unix.Statx_t
	err := unix.Statx(int(parent.Fd()), info.Name(), unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT|unix.AT_STATX_DONT_SYNC, 0, &x)
	if err != nil || x.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return otherDevice(parent, info)
	}
	return x.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

func renameExclusive(from int, name string, to int, newName string) error {
	return unix.Renameat2(from, name, to, newName, unix.RENAME_NOREPLACE)
}
