package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"inseam/api/ops"
)

const (
	// relayedAtOnce is how many small messages of one client may await their
	// replies. All that do have at most MaxRequest bytes together.
	relayedAtOnce = 32
	// A reply past longReply is passed on as it comes, while the others wait.
	longReply = 1 << 20
)

// Relay reads a message from each line of in, and gives out a line with what answer
// writes for it. It returns once in ends and every reply is written, or ctx ends.
func Relay(ctx context.Context, in io.Reader, out io.Writer, answer func(context.Context, []byte, io.Writer) error) error {
	r := &relay{out: out, answer: answer, cancels: map[string]context.CancelFunc{}}
	lines, failed := make(chan []byte), make(chan error, 1)
	// A read cannot be interrupted, so this goroutine ends with the process.
	go func() { failed <- readLines(in, lines) }()
	var running sync.WaitGroup
	defer running.Wait()
	room := ops.NewBudget(MaxRequest)
	for {
		select {
		case line := <-lines:
			call := r.accept(ctx, line)
			if call == nil {
				continue
			}
			release, err := room.Take(ctx, max(len(line), MaxRequest/relayedAtOnce))
			if err != nil {
				return nil
			}
			running.Go(func() { call(); release() })
		case err := <-failed:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// readLines sends each line that is not blank, and nil for one that is too long.
func readLines(in io.Reader, lines chan<- []byte) error {
	reader := bufio.NewReaderSize(in, 64<<10)
	var line []byte
	for {
		part, err := reader.ReadSlice('\n')
		if len(line) <= MaxRequest {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case len(line) > MaxRequest:
			lines <- nil
		case len(bytes.TrimSpace(line)) > 0:
			lines <- line
		}
		line = nil
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

type relay struct {
	answer func(context.Context, []byte, io.Writer) error

	// writing is held from the first byte of a line to its last.
	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	cancels map[string]context.CancelFunc
}

// accept deals with a line at once, or returns the call that will.
func (r *relay) accept(ctx context.Context, line []byte) (call func()) {
	if line == nil {
		r.refuse(tooLarge())
		return nil
	}
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct{ RequestID json.RawMessage }
	}
	_ = json.Unmarshal(line, &message) // The server says what is wrong with it.
	r.mu.Lock()
	defer r.mu.Unlock()
	if message.Method == "notifications/cancelled" {
		if cancel := r.cancels[string(message.Params.RequestID)]; cancel != nil {
			cancel()
		}
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	if message.ID != nil {
		r.cancels[string(message.ID)] = cancel
	}
	return func() {
		defer cancel()
		reply := &replyLine{relay: r}
		err := r.answer(ctx, line, reply)
		r.mu.Lock()
		delete(r.cancels, string(message.ID))
		r.mu.Unlock()
		reply.end(err == nil)
		if err != nil && ctx.Err() == nil && (message.ID != nil || message.Method == "") {
			r.refuse(unavailable(message.ID, err))
		}
	}
}

func (r *relay) refuse(refusal *response) {
	reply := &replyLine{relay: r}
	reply.end(encode(&reply.pending, refusal) == nil)
}

// replyLine writes one reply as one line.
type replyLine struct {
	*relay
	pending bytes.Buffer
	// begun says that a part is written, and that the line holds relay.writing.
	begun bool
}

func (l *replyLine) Write(p []byte) (int, error) {
	l.pending.Write(p)
	if l.pending.Len() < longReply {
		return len(p), nil
	}
	return len(p), l.flush()
}

func (l *replyLine) flush() error {
	if !l.begun {
		l.writing.Lock()
		l.begun = true
	}
	_, err := l.pending.WriteTo(l.out)
	return err
}

// end finishes the line. One that is not whole is dropped, if none of it has gone out.
func (l *replyLine) end(whole bool) {
	if l.begun || whole && l.pending.Len() > 0 {
		l.pending.WriteByte('\n')
		_ = l.flush() // The client has gone, and its input ends too.
		l.writing.Unlock()
	}
}
