package sourcetest

import (
	"context"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"inseam/hostsync/guard"
)

// Wire is the network between a source and its server, which a test can
// measure and break. The zero value works.
type Wire struct {
	mu       sync.Mutex
	conns    map[*wireConn]bool
	off      bool
	received int64
	cutAt    int64 // 0 for never
	// Of the connections, each hangUpEvery'th is closed at once.
	hangUpEvery, dialed, hungUp int
}

// Dial serves as source.Config.Dial.
func (w *Wire) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// No test reaches past this machine, whatever default a source falls back on.
	if name, _, _ := net.SplitHostPort(address); !guard.IsLoopback(name) {
		return nil, fmt.Errorf("a test dials %s, which is not on loopback", address)
	}
	if w.off {
		return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
	}
	w.dialed++
	if w.hangUpEvery > 0 && (w.dialed-1)%w.hangUpEvery == 0 {
		w.hungUp++
		ours, theirs := net.Pipe()
		go func() {
			_, _ = theirs.Read(make([]byte, 4096))
			_ = theirs.Close()
		}()
		return ours, nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if w.conns == nil {
		w.conns = map[*wireConn]bool{}
	}
	c := &wireConn{Conn: conn, wire: w}
	w.conns[c] = true
	return c, nil
}

// Stop serves as Host.Stop: it breaks every connection and refuses new ones.
func (w *Wire) Stop() (start func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.off = true
	for c := range w.conns {
		_ = c.Conn.Close()
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.off = false
	}
}

// HangUp serves as Faults.Throttle for SSH, whose servers turn a connection away
// without a word when too many start at once.
func (w *Wire) HangUp(every int, _ time.Duration) (refused func() int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hangUpEvery, w.dialed, w.hungUp = every, 0, 0
	return func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.hungUp
	}
}

// Cut serves as Host.Cut. It breaks one connection, once.
func (w *Wire) Cut(n int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cutAt = w.received + n
}

// Received counts the bytes that came from the server.
func (w *Wire) Received() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.received
}

// Open counts the connections that the source has not closed.
func (w *Wire) Open() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.conns)
}

type wireConn struct {
	net.Conn
	wire *Wire
}

func (c *wireConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	w := c.wire
	w.mu.Lock()
	defer w.mu.Unlock()
	w.received += int64(n)
	if w.cutAt > 0 && w.received >= w.cutAt {
		w.cutAt = 0
		_ = c.Conn.Close()
		return 0, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	}
	return n, err
}

func (c *wireConn) Close() error {
	c.wire.mu.Lock()
	delete(c.wire.conns, c)
	c.wire.mu.Unlock()
	return c.Conn.Close()
}
