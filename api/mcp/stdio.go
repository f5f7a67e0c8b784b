package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"inseam/storage/model"
)

// relayedAtOnce is how many messages of one client may await their replies.
const relayedAtOnce = 32

// Relay reads a message from each line of in, and writes to out what answer makes
// of it. It returns once in ends and every reply is written, or ctx ends.
func Relay(ctx context.Context, in io.Reader, out io.Writer, answer func(context.Context, []byte) ([]byte, error)) error {
	r := &relay{out: out, answer: answer, cancels: map[string]context.CancelFunc{}}
	lines, failed := make(chan []byte), make(chan error, 1)
	// A read cannot be interrupted, so this goroutine ends with the process.
	go func() { failed <- readLines(in, lines) }()
	var running sync.WaitGroup
	defer running.Wait()
	room := make(chan struct{}, relayedAtOnce)
	for {
		select {
		case line := <-lines:
			if call := r.accept(ctx, line); call != nil {
				room <- struct{}{}
				running.Go(func() { call(); <-room })
			}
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
	answer func(context.Context, []byte) ([]byte, error)

	mu      sync.Mutex
	out     io.Writer
	cancels map[string]context.CancelFunc
}

// accept deals with a line at once, or returns the call that will.
func (r *relay) accept(ctx context.Context, line []byte) (call func()) {
	var refusal bytes.Buffer
	if line == nil {
		Refuse(&refusal, nil, jsonrpc.CodeInvalidRequest, tooLargeText)
		r.send(refusal.Bytes())
		return nil
	}
	e, _ := peek(line)
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Method == "notifications/cancelled" {
		if cancel := r.cancels[string(e.Params.RequestID)]; cancel != nil {
			cancel()
		}
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	if e.ID != nil {
		r.cancels[string(e.ID)] = cancel
	}
	return func() {
		defer cancel()
		reply, err := r.answer(ctx, line)
		if err != nil && ctx.Err() == nil && (e.ID != nil || e.Method == "") {
			Refuse(&refusal, e.ID, jsonrpc.CodeInternalError, model.Describe(err))
			reply = refusal.Bytes()
		}
		r.mu.Lock()
		delete(r.cancels, string(e.ID))
		r.mu.Unlock()
		r.send(reply)
	}
}

func (r *relay) send(reply []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(reply) > 0 {
		fmt.Fprintf(r.out, "%s\n", reply)
	}
}
