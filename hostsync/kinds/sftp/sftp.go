// Package sftp is the kind of host that is a folder on an SSH server.
//
// The protocol follows symbolic links and has no conditional requests, so every
// call first looks at each folder on its path.
package sftp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const example = "sftp://ada@nas.example.org/srv/docs"

// Kind is "sftp".
var Kind = source.Kind{
	Name:     "sftp",
	Summary:  "A folder on an SSH server",
	Example:  example,
	Writable: true,
	Settings: []source.Setting{remote.User, remote.Password, remote.PrivateKey, remote.Passphrase, remote.HostKey},
	Open:     open,
}

type host struct {
	remote.CheckedWriter
	*remote.Shared[*conn]
}

func open(cfg source.Config) (source.Source, error) {
	u, err := remote.ParseSSH(cfg.Location, example, "sftp", "ssh")
	if err != nil {
		return nil, err
	}
	server, err := remote.NewSSH(cfg, u)
	if err != nil {
		return nil, err
	}
	root := cmp.Or(u.Path, ".")
	if rest, inHome := strings.CutPrefix(root+"/", "/~/"); inHome {
		root = rest
	}
	h := &host{Shared: remote.NewShared(func(ctx context.Context) (*conn, error) { return connect(ctx, server, path.Clean(root)) })}
	h.CheckedWriter = remote.NewCheckedWriter(h, &h.Pacer)
	return h, nil
}

// conn is one SFTP session, on which calls overlap.
type conn struct {
	*sftp.Client
	ssh   *ssh.Client
	root  string
	meter *meter
}

func connect(ctx context.Context, server *remote.SSH, root string) (*conn, error) {
	transport, err := server.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = transport.Close() })()
	c := &conn{ssh: transport, root: root}
	if err := c.start(); err != nil {
		_ = transport.Close()
		return nil, fmt.Errorf("starting SFTP: %w", err)
	}
	return c, nil
}

func (c *conn) start() error {
	session, err := c.ssh.NewSession()
	if err != nil {
		return err
	}
	in, inErr := session.StdinPipe()
	out, outErr := session.StdoutPipe()
	if err := errors.Join(inErr, outErr, session.RequestSubsystem("sftp")); err != nil {
		return err
	}
	c.meter = newMeter(out)
	c.Client, err = sftp.NewClientPipe(c.meter, in, sftp.UseConcurrentWrites(true))
	return err
}

// Close ends the transport first, since a stalled server would hold up the session's end.
func (c *conn) Close() error { return errors.Join(c.ssh.Close(), c.Client.Close()) }

func (c *conn) onServer(p string) string { return path.Join(c.root, source.Unescape(p)) }

func (*host) Traits() source.Traits {
	return source.Traits{Parallel: remote.Parallel, Rescan: 5 * time.Minute}
}

func (h *host) List(ctx context.Context, _ source.Request) (source.Listing, error) {
	_, err := h.Stat(ctx, "")
	return source.Listing{ReadDir: h.readDir}, err
}

func (h *host) readDir(ctx context.Context, dir string) (entries []source.Entry, err error) {
	err = h.Do(ctx, func(c *conn) error {
		entries, err = c.list(ctx, dir)
		return err
	})
	return entries, err
}

func (c *conn) list(ctx context.Context, dir string) ([]source.Entry, error) {
	info, err := c.look(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, remote.Missing(dir)
	}
	metered, done := c.meter.watch(ctx)
	defer done()
	infos, err := c.ReadDirContext(metered, c.onServer(dir))
	if errors.Is(context.Cause(metered), errEndless) {
		return nil, errEndless
	}
	if err == nil && len(infos) == 0 {
		// OpenSSH lists nothing, and no error, in a folder that it may read but not enter.
		if _, inside := c.Lstat(c.onServer(dir) + "/."); errors.Is(inside, fs.ErrPermission) {
			err = inside
		}
	}
	entries := make([]source.Entry, 0, len(infos))
	for _, info := range infos {
		if remote.IsSegment(info.Name()) {
			entries = append(entries, describe(source.Join(dir, source.Escape(info.Name())), info))
		}
	}
	return entries, refusal(cmp.Or(dir, c.root), err)
}

func (h *host) Stat(ctx context.Context, p string) (entry source.Entry, err error) {
	err = h.Do(ctx, func(c *conn) error {
		entry, err = c.stat(p)
		return err
	})
	return entry, err
}

func (h *host) Open(ctx context.Context, p string) (io.ReadCloser, error) {
	var file *sftp.File
	var entry source.Entry
	release, err := h.Hold(ctx, func(c *conn) (err error) {
		if entry, err = c.stat(p); err != nil {
			return err
		}
		if entry.Dir || entry.Skip != "" {
			return remote.NoDocument(entry)
		}
		file, err = c.Open(c.onServer(p))
		return refusal(p, err)
	})
	if err != nil {
		return nil, err
	}
	// One large read goes out as many requests at once. Hiding WriteTo keeps it so.
	ahead := bufio.NewReaderSize(struct{ io.Reader }{file}, int(min(entry.Size+1, 1<<20)))
	return remote.Download(ctx, ahead, entry.Size, func() error {
		defer release()
		return file.Close()
	}), nil
}

func (c *conn) stat(p string) (source.Entry, error) {
	info, err := c.look(p)
	if err != nil {
		return source.Entry{}, err
	}
	return describe(p, info), nil
}

// look describes p, and makes sure in the same round trip that the root is
// there and that only real folders lead from it to p.
func (c *conn) look(p string) (fs.FileInfo, error) {
	if err := remote.CheckPath(p); err != nil {
		return nil, err
	}
	type step struct {
		path string
		info fs.FileInfo
		err  error
	}
	var steps []*step // from p up to the root
	var all sync.WaitGroup
	for above := p; above != ""; above = source.Parent(above) {
		s := &step{path: above}
		steps = append(steps, s)
		all.Go(func() { s.info, s.err = c.Lstat(c.onServer(s.path)) })
	}
	info, err := c.Stat(c.root)
	all.Wait()
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !info.IsDir()) {
		return nil, model.Unavailable.Errorf("the server has no folder %s", c.root)
	}
	if err != nil {
		return nil, refusal(c.root, err)
	}
	for i := len(steps) - 1; i >= 0; i-- {
		switch s := steps[i]; {
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, model.Forbidden.Errorf("%s is behind a symbolic link", p)
		case !info.IsDir(), errors.Is(s.err, fs.ErrNotExist):
			return nil, remote.Missing(p)
		case s.err != nil:
			return nil, refusal(s.path, s.err)
		default:
			info = s.info
		}
	}
	return info, nil
}

func describe(p string, info fs.FileInfo) source.Entry {
	entry := source.Entry{Path: p, Dir: info.IsDir(), Modified: info.ModTime(), Skip: remote.SkipReason(p)}
	switch {
	case info.Mode().IsRegular():
		entry.Size = info.Size()
		entry.Version = fmt.Sprintf("%x-%x", info.Size(), info.ModTime().Unix())
	case info.Mode()&fs.ModeSymlink != 0:
		entry.Skip = "symbolic link"
	case !entry.Dir:
		entry.Skip = "not a regular file"
	}
	return entry
}

// refusal gives a kind to the server's answers. Absence is left to look.
func refusal(p string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return model.Forbidden.Errorf("the server denied access to %s", p)
	}
	if _, status := errors.AsType[*sftp.StatusError](err); status || errors.Is(err, fs.ErrNotExist) {
		return model.Unavailable.Errorf("%s: %w", p, err)
	}
	return err
}
