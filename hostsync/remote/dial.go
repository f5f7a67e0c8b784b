// Package remote holds what the kinds of host that live across a network share:
// pacing and retries, connections that time out and close when idle, HTTP, TLS
// and SSH set-up, and errors that name their cause.
//
// Every connection is made by source.Config.Dial, or through a proxy by package
// guard. Nothing here is shared between hosts.
package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	"inseam/hostsync/guard"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	dialTimeout = 20 * time.Second
	// StallTimeout is how long a connection may carry no byte.
	StallTimeout = time.Minute
	// idleTimeout is how long an unused connection or cache is kept.
	idleTimeout = 20 * time.Second
)

var errStalled = errors.New("the server sent nothing for a minute")

// Dial opens a TCP connection that closes itself when it stalls. It goes through
// the environment's proxy for the scheme, if there is one.
func Dial(ctx context.Context, cfg source.Config, scheme, address string) (net.Conn, error) {
	via, err := guard.Proxy(scheme, address)
	if err != nil {
		return nil, err
	}
	return dial(ctx, cfg, via, address)
}

func dial(ctx context.Context, cfg source.Config, via *url.URL, address string) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	switch {
	case via == nil:
		conn, err = cfg.Dial(ctx, "tcp", address)
	case cfg.Trusted:
		conn, err = guard.Tunnel(ctx, via, address)
	default:
		conn, err = guard.DialThrough(ctx, via, address)
	}
	if err != nil {
		return nil, err
	}
	c := &watchedConn{Conn: conn}
	c.watchdog = time.AfterFunc(StallTimeout, func() {
		c.stalled.Store(true)
		_ = conn.Close()
	})
	return c, nil
}

// watchedConn uses a timer, since the protocol libraries set deadlines of their own.
type watchedConn struct {
	net.Conn
	watchdog *time.Timer
	stalled  atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error)  { return c.note(c.Conn.Read(p)) }
func (c *watchedConn) Write(p []byte) (int, error) { return c.note(c.Conn.Write(p)) }

func (c *watchedConn) note(n int, err error) (int, error) {
	if err == nil {
		c.watchdog.Reset(StallTimeout)
	} else if c.stalled.Load() {
		err = errStalled
	}
	return n, err
}

func (c *watchedConn) Close() error {
	c.watchdog.Stop()
	return c.Conn.Close()
}

// Explain gives an error without a kind the kind Unavailable, and a text that
// tells a person what to look at.
func Explain(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // after a redirect, the URL may hold a signature
	}
	if err == nil || answered(err) {
		return err
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return model.Unavailable.Errorf("TLS: %w; for a private certificate, set the option %s", untrusted.Err, CA.Name)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return model.Unavailable.Errorf("TLS: the server does not speak it on this port; check the scheme and the port")
	}
	if isCut(err) {
		// Not wrapped: no caller may take this for the end of a file.
		return transient{model.Unavailable.Errorf("the connection was cut (%s)", err.Error())}
	}
	return model.Unavailable.Errorf("%w", err)
}

func isCut(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && (failed.Op == "read" || failed.Op == "write") || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Unanswered is Explain for a protocol's first exchange, at which a server of
// another protocol hangs up.
func Unanswered(err error, protocol string) error {
	if isCut(err) {
		return transient{model.Unavailable.Errorf("the server hung up without an answer in %s; if it always does, check the scheme and the port", protocol)}
	}
	return Explain(err)
}

// answered reports whether err has a kind, as a server's refusal does and a
// broken connection does not.
func answered(err error) bool {
	_, ok := errors.AsType[model.ErrorKind](err)
	return ok
}

// Download returns a reader that fails when r ends before size bytes, or ctx
// ends. A size below zero is unknown. Close calls done.
func Download(ctx context.Context, r io.Reader, size int64, done func() error) io.ReadCloser {
	return &download{ctx: ctx, r: r, missing: size, done: done}
}

type download struct {
	ctx     context.Context
	r       io.Reader
	missing int64
	done    func() error
}

func (d *download) Read(p []byte) (int, error) {
	if err := d.ctx.Err(); err != nil {
		return 0, Explain(err)
	}
	n, err := d.r.Read(p)
	d.missing -= int64(n)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut
		if d.missing <= 0 {
			return n, io.EOF
		}
		err = fmt.Errorf("the download ended %d bytes early", d.missing)
	}
	return n, Explain(err)
}

func (d *download) Close() error { return Explain(d.done()) }
