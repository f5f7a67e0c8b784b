package folder

import (
	"errors"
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

func renameExchange(dir int, a, b string) error {
	return unix.Renameat2(dir, a, dir, b, unix.RENAME_EXCHANGE)
}

func inCloud(fs.FileInfo) bool { return false }

// excludeWriters takes a lease on a file that is open for reading, until it is
// closed. The kernel grants none while any program has the file open for writing,
// and makes those wait that open it later. contended tells whether one does.
// ErrUnsupported says that there is no telling: the file is another user's, or remote.
func excludeWriters(file *os.File) (contended func() bool, err error) {
	var disk unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &disk); err != nil {
		return nil, err
	}
	switch uint32(disk.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return nil, errors.ErrUnsupported
	}
	switch _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); {
	case errors.Is(err, unix.EAGAIN):
		return nil, errOpenElsewhere
	case err != nil:
		return nil, errors.ErrUnsupported
	}
	return func() bool {
		kind, _ := unix.FcntlInt(file.Fd(), unix.F_GETLEASE, 0)
		return kind != unix.F_RDLCK
	}, nil
}
