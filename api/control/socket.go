// Package control lets commands work beside each other and beside a server.
//
// Only one process can have the store open. That one, the holder, answers the
// others on a socket in the data directory, which only the directory's user can
// reach. A command is always a client of that socket: where nobody answers, it
// first becomes the holder itself. A holder that leaves finishes the calls that
// must not run twice, and hands the others back to be made again elsewhere.
package control

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const (
	runDir     = "run"
	socketFile = "socket"
	// serverLock is held by a server from before it opens the store, and tells
	// commands to wait for it.
	serverLock = "server.lock"
	// maxSocketPath is the longest path of a socket that every system takes.
	maxSocketPath = 100
)

// greeting is a holder's promise to answer one request.
type greeting struct {
	// Server is the address of a holder that will not make way, and else "".
	Server string
}

type request struct {
	Call  string
	Input []byte
	// BodySize bytes follow the request as they are.
	BodySize int64
}

// frame is a part of a reply.
type frame struct {
	Data []byte
	Last bool
	// Again asks for the call to be made on the next holder.
	Again       bool
	Kind, Error string
}

func makeRunDir(dir string) error {
	return os.MkdirAll(filepath.Join(dir, runDir), 0o700)
}

// viaShortPath calls use with a path of the socket that is short enough,
// through a temporary link where the real one is not.
func viaShortPath[T any](dir string, use func(path string) (T, error)) (none T, err error) {
	home := filepath.Join(dir, runDir)
	if path := filepath.Join(home, socketFile); len(path) <= maxSocketPath {
		return use(path)
	}
	temp, err := os.MkdirTemp("", "inseam")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(temp)
	if err := os.Symlink(home, filepath.Join(temp, "d")); err != nil {
		return none, err
	}
	return use(filepath.Join(temp, "d", socketFile))
}

// listen is called with the store open, so a socket that is there is a stale one.
func listen(dir string) (net.Listener, error) {
	if err := makeRunDir(dir); err != nil {
		return nil, err
	}
	if err := removeSocket(dir); err != nil {
		return nil, err
	}
	listener, err := viaShortPath(dir, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	})
	if err != nil {
		return nil, fmt.Errorf("open the socket for other commands: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

func removeSocket(dir string) error {
	if err := os.Remove(filepath.Join(dir, runDir, socketFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func dial(dir string) (net.Conn, error) {
	return viaShortPath(dir, func(path string) (net.Conn, error) { return net.Dial("unix", path) })
}
