package sftp

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/pkg/sftp"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Put stages the bytes beside the file, and renames them into place.
func (h *host) Put(ctx context.Context, old source.Entry, data []byte) (source.Entry, error) {
	return h.put(ctx, old, data, nil)
}

// put takes the metadata that the file had with these bytes, or nil.
func (h *host) put(ctx context.Context, old source.Entry, data []byte, was *source.Metadata) (entry source.Entry, err error) {
	temp := source.TempPath(old.Path)
	err = h.Once(ctx, func(c *conn) error {
		m, err := c.prepare(old, was)
		if err != nil {
			return err
		}
		if entry, err = c.stage(old, data, m); err == nil {
			// The upload took time, in which a person may have saved the file.
			_, err = remote.Expect(ctx, h, old.Path, old.Version)
		}
		switch {
		case err != nil:
		case old.Version == "":
			err = c.Rename(c.onServer(temp), c.onServer(old.Path))
		default:
			err = c.PosixRename(c.onServer(temp), c.onServer(old.Path))
		}
		if err != nil {
			_ = c.Remove(c.onServer(temp)) // or Tidy will
		}
		return refusal(old.Path, err)
	})
	return entry, err
}

// prepare checks that the file can be written, and returns the metadata to give it, if any.
func (c *conn) prepare(old source.Entry, was *source.Metadata) (*source.Metadata, error) {
	if old.Version == "" {
		return was, c.makeFolder(source.Parent(old.Path))
	}
	if _, ok := c.HasExtension("posix-rename@openssh.com"); !ok {
		return nil, model.Forbidden.Errorf("this SFTP server cannot replace a file in one step (it lacks posix-rename)")
	}
	if err := c.checkWritable(old.Path); err != nil {
		return nil, err
	}
	m, err := c.metadata(old.Path)
	if was != nil {
		return new(m.Restored(*was)), err
	}
	return new(m.Edited()), err
}

// stage writes the temporary file, and describes it as it will be once renamed.
func (c *conn) stage(old source.Entry, data []byte, m *source.Metadata) (source.Entry, error) {
	temp := c.onServer(source.TempPath(old.Path))
	_ = c.Remove(temp) // if a leftover stays, the next line fails
	file, err := c.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return source.Entry{}, err
	}
	if m != nil {
		err = file.Chmod(0o600)
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if m != nil && err == nil {
		err = setOwnerAndMode(file, *m) // after the write, which clears setgid
	}
	if _, ok := c.HasExtension("fsync@openssh.com"); ok && err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return source.Entry{}, err
	}
	restored := m != nil && !m.Modified.IsZero() && c.Chtimes(temp, m.Modified, m.Modified) == nil
	info, err := c.Lstat(temp)
	if err == nil && (!restored && !info.ModTime().After(old.Modified) || describe(old.Path, info).Version == old.Version) {
		// Times count whole seconds, and the version has to change.
		later := old.Modified.Add(time.Second)
		if err = c.Chtimes(temp, later, later); err == nil {
			info, err = c.Lstat(temp)
		}
	}
	if err != nil {
		return source.Entry{}, err
	}
	return describe(old.Path, info), nil
}

// setOwnerAndMode sets the owner where that is allowed. A file that cannot have its
// user or group must not run as ours instead.
func setOwnerAndMode(file *sftp.File, m source.Metadata) error {
	if m.Owner != nil && file.Chown(m.Owner.User, m.Owner.Group) != nil {
		m.Mode &^= fs.ModeSetuid
		if !setGroup(file, m.Owner.Group) {
			m.Mode &^= fs.ModeSetgid
		}
	}
	return file.Chmod(m.Mode)
}

func setGroup(file *sftp.File, group int) bool {
	info, err := file.Stat()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*sftp.FileStat)
	return ok && file.Chown(int(stat.UID), group) == nil
}

// makeFolder makes what is missing of dir, but never the root.
func (c *conn) makeFolder(dir string) error {
	info, err := c.look(dir)
	switch {
	case errors.Is(err, model.NotFound):
		if err := c.makeFolder(source.Parent(dir)); err != nil {
			return err
		}
		return refusal(dir, c.Mkdir(c.onServer(dir)))
	case err == nil && !info.IsDir():
		return model.Conflict.Errorf("%s is not a folder", dir)
	}
	return err
}

func (h *host) Delete(ctx context.Context, old source.Entry) error {
	return h.Once(ctx, func(c *conn) error {
		if err := c.checkWritable(old.Path); err != nil {
			return err
		}
		return refusal(old.Path, c.Remove(c.onServer(old.Path)))
	})
}

// Rename uses the protocol's own rename, which must fail where to exists.
func (h *host) Rename(ctx context.Context, old source.Entry, to string) (entry source.Entry, err error) {
	err = h.Once(ctx, func(c *conn) error {
		if err := c.makeFolder(source.Parent(to)); err != nil {
			return err
		}
		if err := c.Rename(c.onServer(old.Path), c.onServer(to)); err != nil {
			return refusal(to, err)
		}
		entry, err = c.stat(to)
		return err
	})
	return entry, err
}

func (h *host) Tidy(ctx context.Context, p string) error {
	temp := source.TempPath(p)
	err := h.Do(ctx, func(c *conn) error {
		if _, err := c.look(temp); err != nil {
			return err
		}
		return refusal(temp, c.Remove(c.onServer(temp)))
	})
	if errors.Is(err, model.NotFound) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
