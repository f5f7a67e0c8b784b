// Package device is both ends of the link by which a folder on another computer
// is a host. The device dials out, with one WebSocket for each folder; over it the
// server makes calls, and the device answers them and reports changes.
//
// Neither end trusts the other. The device applies its root, its exclusions and
// read-only to every call, and keeps nothing open between calls. The server bounds
// and checks all that it receives, and ends a link that breaks the protocol.
package device

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
)

const (
	// Each end sends something every pingPause, and gives up after maxSilence.
	pingPause  = 10 * time.Second
	maxSilence = 30 * time.Second
	// maxBlocked is how long the other end may talk without taking one block.
	maxBlocked = 2 * time.Minute
	// lingerTime is how long a lazy frame waits for others to share its packet.
	lingerTime = 2 * time.Millisecond
	blockSize  = 64 << 10
)

// frame is one message. On the wire it follows its length, in one compressed
// stream; an empty one is a ping.
type frame struct {
	data []byte
	lazy bool
}

// wire carries frames over a connection.
type wire struct {
	conn net.Conn
	out  chan frame
}

func newWire(conn net.Conn, backlog int) *wire {
	return &wire{conn: conn, out: make(chan frame, backlog)}
}

// send waits for room in the queue, or drops the frame once ctx has ended.
func (w *wire) send(ctx context.Context, f frame) {
	select {
	case w.out <- f:
	case <-ctx.Done():
	}
}

// run hands each frame, of at most limit bytes, to receive, which may keep it. It
// returns why the connection ended, and has closed it by then.
func (w *wire) run(ctx context.Context, limit int, receive func([]byte) error) error {
	ctx, end := context.WithCancelCause(ctx)
	var parts sync.WaitGroup
	parts.Go(func() { end(w.write(ctx)) })
	parts.Go(func() {
		end(readFrames(s2.NewReader(deadlineConn{w.conn}, s2.ReaderMaxBlockSize(blockSize)), limit, receive))
	})
	<-ctx.Done()
	_ = w.conn.Close() // It may have broken already.
	parts.Wait()
	return context.Cause(ctx)
}

func readFrames(r io.Reader, limit int, receive func([]byte) error) error {
	in := bufio.NewReader(r)
	for {
		size, err := binary.ReadUvarint(in)
		switch {
		case err != nil:
			return err
		case size > uint64(limit):
			return malformed("a frame is too long")
		case size == 0:
			continue
		}
		data := make([]byte, size)
		if _, err := io.ReadFull(in, data); err != nil {
			return err
		}
		if err := receive(data); err != nil {
			return err
		}
	}
}

func (w *wire) write(ctx context.Context) error {
	packets := bufio.NewWriterSize(deadlineConn{w.conn}, blockSize)
	out := s2.NewWriter(packets, s2.WriterBlockSize(blockSize), s2.WriterConcurrency(1))
	ping := time.NewTicker(pingPause)
	defer ping.Stop()
	var linger <-chan time.Time
	for due := false; ; {
		var err error
		select {
		case f := <-w.out:
			err = writeFrame(out, f.data)
			if due = due || !f.lazy; linger == nil && f.lazy {
				linger = time.After(lingerTime)
			}
		case <-ping.C:
			due, err = true, writeFrame(out, nil)
		case <-linger:
			due, linger = true, nil
		case <-ctx.Done():
			return nil
		}
		if err == nil && due && len(w.out) == 0 {
			due, err = false, errors.Join(out.Flush(), packets.Flush())
		}
		if err != nil {
			return err
		}
	}
}

func writeFrame(out io.Writer, data []byte) error {
	_, err := out.Write(binary.AppendUvarint(nil, uint64(len(data))))
	for block := range slices.Chunk(data, blockSize) {
		if err == nil {
			_, err = out.Write(block)
		}
	}
	return err
}

var (
	errSilent = errors.New("the other end fell silent")
	errHungUp = errors.New("the other end closed it")
)

// deadlineConn gives up on silence, and never on a transfer that is only slow.
type deadlineConn struct{ net.Conn }

func (p deadlineConn) Write(b []byte) (int, error) {
	if err := p.SetWriteDeadline(time.Now().Add(maxBlocked)); err != nil {
		return 0, err
	}
	return p.Conn.Write(b)
}

func (p deadlineConn) Read(b []byte) (int, error) {
	deadline := time.Now().Add(maxSilence)
	if err := p.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	n, err := p.Conn.Read(b)
	switch {
	case err != nil && !time.Now().Before(deadline):
		err = errSilent
	case errors.Is(err, io.EOF):
		err = errHungUp
	}
	return n, err
}
