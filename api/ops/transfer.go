package ops

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"inseam/storage/model"
)

const (
	// heldBytes bounds the memory that waits on clients. A transfer counts
	// transferBytes for its goroutine and buffers, besides what it says it holds.
	heldBytes     = 64 << 20
	transferBytes = 16 << 10
	// A client has stallWait to send anything, or to take writeBytes.
	stallWait  = 30 * time.Second
	writeBytes = 64 << 10
	// flushWait is for the last bytes, which are sent after a transfer has ended.
	flushWait = 10 * time.Minute
	// recheckEvery is how soon a transfer ends after its caller's access has.
	recheckEvery = time.Second
)

// Conn is a client's connection, or its stream within one.
type Conn interface {
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
}

// Transfers counts the memory that requests hold while they wait on their clients.
// Past the limit it cuts off those that have held the most for longest, so that a
// client that stalls never makes another wait.
type Transfers struct {
	// allowed reports whether a caller still has any access.
	allowed func(Caller) bool

	mu   sync.Mutex
	open map[*Transfer]struct{}
	held int
}

// NewTransfers returns an empty set of transfers.
func NewTransfers(allowed func(Caller) bool) *Transfers {
	return &Transfers{allowed: allowed, open: map[*Transfer]struct{}{}}
}

func (s *core) stillAllowed(c Caller) bool {
	_, err := s.auth.Access.PersonAccess(c.Person, c.Network)
	if err == nil && c.Grant != 0 {
		_, err = s.auth.Access.GrantAccess(c.Person, c.Grant)
	}
	return err == nil
}

// Transfer is one request's traffic with its client. It is cut off when the client
// stalls, when the caller's access ends, or to make room.
type Transfer struct {
	// Context ends when the transfer does.
	Context context.Context

	all    *Transfers
	conn   Conn
	cancel context.CancelCauseFunc
	// These are guarded by all.mu.
	recheck *time.Timer
	held    int
	moved   time.Time
}

var (
	errNoRoom  = model.Unavailable.Errorf("the server is short of memory, and this request had waited longest; try again")
	errRevoked = model.Forbidden.Errorf("your access ended during this request")
)

// Start opens a transfer, which its caller must End.
func (s *Transfers) Start(ctx context.Context, c Caller, conn Conn) *Transfer {
	t := &Transfer{all: s, conn: conn}
	t.Context, t.cancel = context.WithCancelCause(ctx)
	s.mu.Lock()
	s.open[t] = struct{}{}
	t.recheck = time.AfterFunc(recheckEvery, func() {
		allowed := s.allowed(c)
		s.mu.Lock()
		defer s.mu.Unlock()
		if !allowed {
			t.cut(errRevoked)
		} else if t.isOpen() {
			t.recheck.Reset(recheckEvery)
		}
	})
	s.mu.Unlock()
	t.Hold(0)
	return t
}

// Hold says how many bytes the request has in memory from now on.
func (t *Transfer) Hold(bytes int) {
	s := t.all
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.isOpen() {
		return
	}
	now := time.Now()
	s.held += transferBytes + bytes - t.held
	t.held, t.moved = transferBytes+bytes, now
	for s.held > heldBytes {
		worst, worstCost := t, 0.0
		for other := range s.open {
			if cost := float64(other.held) * now.Sub(other.moved).Seconds(); cost > worstCost {
				worst, worstCost = other, cost
			}
		}
		worst.cut(errNoRoom)
	}
}

// End stops counting the transfer, and no longer touches its connection.
func (t *Transfer) End() {
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	t.close(nil)
}

func (t *Transfer) isOpen() bool {
	_, open := t.all.open[t]
	return open
}

func (t *Transfer) close(cause error) {
	delete(t.all.open, t)
	t.all.held -= t.held
	t.held = 0
	t.recheck.Stop()
	t.cancel(cause)
}

// cut also wakes a read or write that is blocked.
func (t *Transfer) cut(cause error) {
	if t.isOpen() {
		t.close(cause)
		_, _ = t.conn.SetReadDeadline(time.Now()), t.conn.SetWriteDeadline(time.Now()) // Closed already.
	}
}

// await gives the client stallWait for one read or write, and then leaves the
// deadline at after. The context is checked once the deadline is set, so a cut is never missed.
func (t *Transfer) await(setDeadline func(time.Time) error, after time.Time, do func() (int, error)) (int, error) {
	_ = setDeadline(time.Now().Add(stallWait)) // Then do fails too.
	if t.Context.Err() != nil {
		_ = setDeadline(time.Now())
		return 0, context.Cause(t.Context)
	}
	n, err := do()
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	if t.isOpen() && (err == nil || err == io.EOF) { //nolint:errorlint // A Reader returns EOF itself.
		t.moved = time.Now()
		_ = setDeadline(after)
	}
	return n, err
}

// Reader wraps the request's body.
func (t *Transfer) Reader(body io.Reader) io.Reader { return transferReader{t, body} }

// Writer wraps the reply's body.
func (t *Transfer) Writer(body io.Writer) io.Writer { return transferWriter{t, body} }

type transferReader struct {
	*Transfer
	body io.Reader
}

func (r transferReader) Read(p []byte) (int, error) {
	return r.await(r.conn.SetReadDeadline, time.Time{}, func() (int, error) { return r.body.Read(p) })
}

type transferWriter struct {
	*Transfer
	body io.Writer
}

func (w transferWriter) Write(p []byte) (written int, err error) {
	for part := range slices.Chunk(p, writeBytes) {
		n, err := w.await(w.conn.SetWriteDeadline, time.Now().Add(flushWait), func() (int, error) { return w.body.Write(part) })
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
