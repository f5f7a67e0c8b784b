package control

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"inseam/storage/model"
	"inseam/storage/wait"
)

// requestWait is how long a client may take to say what it wants.
const requestWait = 10 * time.Second

// Holder answers other commands while this process has the store open.
type Holder struct {
	backend  *Backend
	greeting greeting
	listener net.Listener

	// leaving ends the calls that can be made again, and aborted the rest.
	leaving, aborted context.Context
	leave, abort     context.CancelFunc
	running          sync.WaitGroup
}

// Hold starts to answer on the data directory's socket. A server gives its
// address; any other holder gives "", and is asked to leave when one starts.
func Hold(b *Backend, server string) (*Holder, error) {
	listener, err := listen(b.Store.Dir())
	if err != nil {
		return nil, err
	}
	h := &Holder{backend: b, greeting: greeting{server}, listener: listener}
	h.aborted, h.abort = context.WithCancel(context.Background())
	h.leaving, h.leave = context.WithCancel(h.aborted)
	h.running.Go(h.accept)
	return h, nil
}

// Close stops answering. It waits for the calls that must not run twice, and
// cancels them when ctx ends.
func (h *Holder) Close(ctx context.Context) error {
	defer context.AfterFunc(ctx, h.abort)()
	defer h.abort()
	h.leave()
	err := errors.Join(removeSocket(h.backend.Store.Dir()), h.listener.Close())
	h.running.Wait()
	return err
}

func (h *Holder) accept() {
	for h.leaving.Err() == nil {
		conn, err := h.listener.Accept()
		if err != nil {
			_ = wait.For(h.leaving, retryPause) // Out of descriptors, or closed, which the loop sees.
			continue
		}
		h.running.Go(func() { h.answer(conn) })
	}
}

func (h *Holder) answer(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(h.aborted, func() { conn.Close() })()
	out := frameWriter{gob.NewEncoder(conn)}
	var req request
	if err := errors.Join(conn.SetReadDeadline(time.Now().Add(requestWait)), out.Encode(h.greeting)); err != nil {
		return
	}
	in := bufio.NewReader(conn) // The decoder reads no further than it must from this.
	if gob.NewDecoder(in).Decode(&req) != nil || conn.SetReadDeadline(time.Time{}) != nil {
		return
	}
	last := frame{Last: true}
	if err := h.run(conn, in, req, out); errors.Is(err, errAgain) {
		last.Again = true
	} else if err != nil {
		last.Kind, last.Error = string(model.KindOf(err)), err.Error()
	}
	_ = out.Encode(last) // Nobody is left to tell.
}

var errAgain = errors.New("the holder of the store left")

func (h *Holder) run(conn net.Conn, in io.Reader, req request, out frameWriter) (err error) {
	if req.Call == makeWay {
		if h.greeting.Server == "" {
			h.leave()
		}
		return nil
	}
	call := calls[req.Call]
	if call == nil {
		return model.Invalid.Errorf("the inseam that is running does not know %q; restart it with this version", req.Call)
	}
	parent := h.aborted
	if call.repeatable {
		parent = h.leaving
	}
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	body, feed := io.Pipe()
	defer body.Close()
	h.running.Go(func() {
		_, err := io.CopyN(feed, in, req.BodySize)
		feed.CloseWithError(err)
		// A client sends nothing more, so this ends only when it leaves.
		_, _ = io.Copy(io.Discard, in)
		cancel()
	})
	defer func() {
		if fault := recover(); fault != nil {
			h.backend.Log.Error("a command failed", "call", req.Call, "fault", fault, "stack", string(debug.Stack()))
			err = model.Unavailable.Errorf("%s failed: %v", req.Call, fault)
		}
	}()
	if err = call.run(ctx, h.backend, req.Input, peer{conn, body, out}); err != nil && call.repeatable && parent.Err() != nil {
		return errAgain
	}
	return err
}

// frameWriter sends what is written to it as frames.
type frameWriter struct{ *gob.Encoder }

func (w frameWriter) Write(p []byte) (int, error) { return len(p), w.Encode(frame{Data: p}) }
