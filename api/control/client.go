package control

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"inseam/storage"
	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	retryPause = 10 * time.Millisecond
	// lockTimeout is how long a store may stay locked with nobody answering for it.
	lockTimeout = 2 * time.Minute
	makeWay     = "make way"
)

// Opener opens the store and all that works on it, or fails with storage.ErrLocked.
type Opener func() (b *Backend, closeAll func() error, err error)

// Client makes calls on whichever process holds a data directory's store. It is
// safe for concurrent use.
type Client struct {
	dir  string
	open Opener

	mu     sync.Mutex
	holder *Holder
	// left receives the outcome once this process holds the store no more.
	left chan error
}

// NewClient returns a client of the store in dir, an absolute path.
func NewClient(dir string, open Opener) *Client { return &Client{dir: dir, open: open} }

// Close gives the store up, if this process holds it.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.release()
}

func (c *Client) release() error {
	if c.holder == nil {
		return nil
	}
	c.holder.leave()
	c.holder = nil
	return <-c.left
}

// hold makes this process the holder, unless another is or a server is starting.
func (c *Client) hold() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holder != nil && c.holder.leaving.Err() == nil {
		return nil
	}
	if err := c.release(); err != nil || serverPresent(c.dir) {
		return err
	}
	backend, closeAll, err := c.open()
	if errors.Is(err, storage.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	holder, err := Hold(backend, "")
	if err != nil {
		return errors.Join(err, closeAll())
	}
	left := make(chan error, 1)
	c.holder, c.left = holder, left
	go func() {
		<-holder.leaving.Done()
		left <- errors.Join(holder.Close(context.Background()), closeAll())
	}()
	return nil
}

// line is a connection on which a holder has promised to answer.
type line struct {
	net.Conn
	greeting
	replies *gob.Decoder
}

func connect(ctx context.Context, dir string) (*line, error) {
	conn, err := dial(dir)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	l := &line{Conn: conn, replies: gob.NewDecoder(conn)}
	// A holder that is suspended accepts connections, and never speaks.
	if err := errors.Join(conn.SetDeadline(time.Now().Add(requestWait)), l.replies.Decode(&l.greeting), conn.SetDeadline(time.Time{})); err != nil {
		conn.Close()
		return nil, err
	}
	return l, nil
}

func (c *Client) reach(ctx context.Context) (*line, error) {
	deadline := time.Now().Add(lockTimeout)
	for first := true; ; first = false {
		l, err := connect(ctx, c.dir)
		switch {
		case err == nil:
			return l, nil
		case errors.Is(err, fs.ErrPermission):
			return nil, model.Forbidden.Errorf("%s belongs to another user; run the command as that user", c.dir)
		case time.Now().After(deadline):
			return nil, model.Unavailable.Errorf("another inseam has the store in %s open, and does not answer: %w", c.dir, err)
		case !first:
			if err := wait.For(ctx, retryPause); err != nil {
				return nil, err
			}
		}
		if err := c.hold(); err != nil {
			return nil, err
		}
	}
}

var errCut = model.Unavailable.Errorf("the inseam that held the store stopped during this command; check whether it took effect")

// exchange sends the request and its body, and copies the reply to out.
func (l *line) exchange(ctx context.Context, req request, body []byte, out io.Writer) error {
	defer l.Close()
	defer context.AfterFunc(ctx, func() { l.Close() })()
	req.BodySize = int64(len(body))
	err := gob.NewEncoder(l).Encode(req)
	if err == nil && len(body) > 0 {
		_, _ = l.Write(body) // A holder that did not take it all says why.
	}
	for err == nil {
		var f frame
		switch err = l.replies.Decode(&f); {
		case err != nil:
		case f.Again:
			return errAgain
		case f.Kind != "":
			return model.ErrorKind(f.Kind).Errorf("%s", f.Error)
		case f.Last:
			return nil
		default:
			if _, err := out.Write(f.Data); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errCut
}

func serverLockOf(dir string) *flock.Flock { return flock.New(filepath.Join(dir, runDir, serverLock)) }

func serverPresent(dir string) bool {
	lock := serverLockOf(dir)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
