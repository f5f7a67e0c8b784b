package sftp

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/pkg/sftp"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

var _ source.Disk = (*host)(nil)

// maxAppend is what one request carries, which a cut connection cannot leave half done.
const maxAppend = 32 << 10

// Append also gives the offset of the file's end, for servers that ignore O_APPEND.
func (h *host) Append(ctx context.Context, p string, data []byte, version string) (entry source.Entry, err error) {
	if len(data) > maxAppend {
		return entry, source.ErrRewrite
	}
	err = h.Once(ctx, func(c *conn) error {
		old, err := c.stat(p)
		switch {
		case err != nil:
			return err
		case old.Dir || old.Skip != "":
			return remote.NoDocument(old)
		case version != "" && version != old.Version:
			return model.Conflict.Errorf("%s changed on the host", p)
		case !c.isOpenSSH():
			// Some gateways take any write for a new upload, and empty the file.
			return source.ErrRewrite
		}
		if err := c.checkWritable(p); err != nil {
			return err
		}
		file, err := c.OpenFile(c.onServer(p), os.O_WRONLY|os.O_APPEND)
		if err != nil {
			return refusal(p, err)
		}
		if _, err = file.Seek(old.Size, io.SeekStart); err == nil {
			_, err = file.Write(data)
		}
		if err == nil {
			err = file.Sync()
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return refusal(p, err)
		}
		entry, err = c.stat(p)
		return err
	})
	return entry, err
}

// isOpenSSH reports whether the server has the extensions that only one on a real disk has.
func (c *conn) isOpenSSH() bool {
	_, syncs := c.HasExtension("fsync@openssh.com")
	_, limits := c.HasExtension("limits@openssh.com")
	return syncs && limits
}

// checkWritable refuses a file whose mode forbids a change. A rename would not ask.
func (c *conn) checkWritable(p string) error {
	m, err := c.metadata(p)
	if err == nil && m.Mode&0o222 == 0 && m.Mode&0o444 != 0 {
		return model.Forbidden.Errorf("%s is read-only", p)
	}
	return err
}

// Metadata has no extended attributes, which SFTP does not carry.
func (h *host) Metadata(ctx context.Context, p string) (m source.Metadata, err error) {
	err = h.Do(ctx, func(c *conn) error {
		m, err = c.metadata(p)
		return err
	})
	return m, err
}

func (c *conn) metadata(p string) (source.Metadata, error) {
	info, err := c.look(p)
	if err != nil {
		return source.Metadata{}, err
	}
	m := source.Metadata{Mode: info.Mode() & source.ModeBits, Modified: info.ModTime()}
	if stat, ok := info.Sys().(*sftp.FileStat); ok {
		m.Owner = &source.Owner{User: int(stat.UID), Group: int(stat.GID)}
	}
	return m, nil
}

func (h *host) Restore(ctx context.Context, p string, data []byte, version string, was source.Metadata) (source.Entry, error) {
	old, err := remote.Expect(ctx, h, p, version)
	if err != nil {
		return old, err
	}
	return h.put(ctx, old, data, &was)
}

func (h *host) MoveFolder(ctx context.Context, from, to string) error {
	if _, err := remote.Expect(ctx, h, to, ""); err != nil {
		return err
	}
	_, err := h.Rename(ctx, source.Entry{Path: from}, to)
	return err
}

// RemoveFolder lists it first, since some servers remove a folder with all that is in it.
func (h *host) RemoveFolder(ctx context.Context, dir string) error {
	return h.Once(ctx, func(c *conn) error {
		entries, err := c.list(ctx, dir)
		if err != nil {
			return err
		}
		if len(entries) > 0 {
			return model.Conflict.Errorf("%s is not empty", dir)
		}
		return refusal(dir, c.RemoveDirectory(c.onServer(dir)))
	})
}
