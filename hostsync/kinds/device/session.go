package device

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"inseam/storage/model"
)

// A call fails once the device has answered nothing at all for this long, though
// it is still connected: its disk hangs.
const (
	answerWait  = time.Minute
	listingWait = 30 * time.Minute
)

var (
	errOff     = model.Unavailable.Errorf("the device is not connected")
	errStalled = model.Unavailable.Errorf("the device does not answer")
)

// session is the server's end of one connection.
type session struct {
	wire    *wire
	changed func(path string)
	// end closes the connection.
	end     context.CancelFunc
	answers atomic.Int64

	mu     sync.Mutex
	lastID int64
	// calls is nil once the connection has ended.
	calls map[int64]*call
}

// call is a request and, once done is closed, its outcome.
type call struct {
	request
	// result reads the answer, and part each frame before it. Both run on the
	// connection's goroutine, also after the caller has left.
	result func(*decoder)
	part   func(*decoder) error

	session *session
	done    chan struct{}
	err     error
}

func newSession(conn net.Conn, changed func(string), end context.CancelFunc) *session {
	return &session{wire: newWire(conn, maxCalls), changed: changed, end: end, calls: map[int64]*call{}}
}

func (s *session) run(ctx context.Context) error {
	err := s.wire.run(ctx, maxAnswer, s.receive)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		c.finish(errOff)
	}
	s.calls = nil
	return err
}

// start sends a call without blocking. s may be nil, for a device that is off.
func (s *session) start(c *call) *call {
	c.session, c.done = s, make(chan struct{})
	if s == nil {
		return c.finish(errOff)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.calls == nil:
		return c.finish(errOff)
	case len(s.calls) == maxCalls || len(s.wire.out) == cap(s.wire.out):
		return c.finish(errStalled)
	}
	s.lastID++
	c.id, s.calls[s.lastID] = s.lastID, c
	s.wire.out <- frame{c.encode(), c.bulk}
	return c
}

func (c *call) finish(err error) *call {
	c.err = err
	close(c.done)
	return c
}

// claim takes a call off the session. Whoever gets it finishes it.
func (s *session) claim(id int64) *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.calls[id]
	delete(s.calls, id)
	return c
}

// wait returns the call's outcome. Only after nil may its result be used.
func (c *call) wait(ctx context.Context) error {
	select {
	case <-c.done:
		return c.err
	default:
	}
	timeout := answerWait
	if c.op == opList && len(c.under) > 0 {
		timeout = listingWait
	}
	defer c.session.claim(c.id)
	for {
		before := c.session.answers.Load()
		select {
		case <-c.done:
			return c.err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(timeout):
			if c.session.answers.Load() == before {
				return errStalled
			}
		}
	}
}

// receive takes one frame. One for a call that was given up is dropped.
func (s *session) receive(data []byte) error {
	d := &decoder{rest: data}
	switch d.count(answerFrame) {
	case changesFrame:
		for d.more() {
			if p := d.path(); d.err == nil {
				s.changed(p)
			}
		}
	case partFrame:
		s.receivePart(d)
	case answerFrame:
		s.receiveAnswer(d)
	}
	return d.err
}

func (s *session) receivePart(d *decoder) {
	id := d.number()
	if id == 0 {
		s.answers.Add(1)
	}
	s.mu.Lock()
	c := s.calls[id]
	s.mu.Unlock()
	if c == nil {
		return
	}
	d.require(c.part != nil, "a listing came unasked")
	if d.err != nil {
		return
	}
	if err := c.part(d); err != nil && s.claim(id) != nil {
		c.finish(err)
	}
}

func (s *session) receiveAnswer(d *decoder) {
	c := s.claim(d.number())
	if c == nil {
		return
	}
	s.answers.Add(1)
	err := d.outcome()
	if err == nil && c.result != nil {
		c.result(d)
	}
	if fault := d.end(); fault != nil {
		err = model.Unavailable.Errorf("%w", fault)
	}
	c.finish(err)
}
