//go:build unix

package node

import (
	"os"
	"path/filepath"
	"syscall"

	"inseam/storage"
	"inseam/storage/model"
)

// CheckOwner keeps root from opening another user's store, which would leave
// files in it that its server could no longer open.
func CheckOwner(dir string) error {
	if os.Geteuid() != 0 || !storage.Exists(dir) {
		return nil
	}
	// The directory itself may be a mount of another's, with root's files in it.
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		var stat syscall.Stat_t
		if syscall.Lstat(filepath.Join(dir, entry.Name()), &stat) == nil && entry.Type().IsRegular() && stat.Uid != 0 {
			return model.Forbidden.Errorf("the store in %s belongs to user %d; run this with sudo -u '#%[2]d'", dir, stat.Uid)
		}
	}
	return err
}
