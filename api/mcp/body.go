package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"inseam/api/ops"
	"inseam/storage/model"
)

// The limits of one request.
const (
	MaxRequest  = 24 << 20
	maxMessages = 100
	maxValues   = 1 << 15
	// smallBody is the largest that waits in memory.
	smallBody = 64 << 10
)

func tooLarge() *response {
	return refusal(nil, http.StatusRequestEntityTooLarge, jsonrpc.CodeInvalidRequest, "too_large: a request may have 24 MiB; send less at once")
}

// span is where a message lies in a body.
type span struct{ start, end int }

// body is a request's bytes, in memory or in a spool.
type body struct {
	size   int
	memory []byte
	spool  *ops.Spool
	// leave gives up a large body's turn.
	leave func()
}

func (b *body) large() bool { return b.size > smallBody }

// receive reads a request's body, which its caller must close even if it is refused.
// A large one is taken before its turn: on HTTP/2, one left unread holds up the others.
func (b *body) receive(limits ops.Limits, t *ops.Transfer, c ops.Caller, from io.Reader) *response {
	t.Hold(smallBody)
	from = io.LimitReader(t.Reader(from), MaxRequest+1)
	start, err := io.ReadAll(io.LimitReader(from, smallBody+1))
	switch {
	case err != nil, len(start) <= smallBody:
		b.memory = start
	case limits.Spools.HaveRoom():
		b.spool, err = limits.Spools.Fill(c, io.MultiReader(bytes.NewReader(start), from))
	default:
		// On a full disk the call still runs, so that its tool can say what is wrong.
		t.Hold(MaxRequest)
		b.memory, err = io.ReadAll(io.MultiReader(bytes.NewReader(start), from))
	}
	b.size = len(b.memory)
	if b.spool != nil {
		b.size = int(b.spool.Size())
	}
	t.Hold(cap(b.memory))
	if b.size > MaxRequest {
		return tooLarge()
	}
	if err == nil && b.large() {
		b.leave, err = limits.Uploads.Enter(t.Context, c)
	}
	switch {
	case errors.Is(err, model.Unavailable):
		return unavailable(nil, err)
	case err != nil:
		return badRequest("the body did not arrive whole")
	}
	return nil
}

func unavailable(id json.RawMessage, err error) *response {
	return refusal(id, http.StatusServiceUnavailable, jsonrpc.CodeInternalError, "%s", model.Describe(err))
}

func (b *body) close() {
	if b.spool != nil {
		b.spool.Close()
	}
	if b.leave != nil {
		b.leave()
	}
}

// load returns a part of the body, once the budget has room for the work on it.
func (b *body) load(ctx context.Context, budget *ops.Budget, part span) (data []byte, release func(), err error) {
	release = func() {}
	if part.end-part.start > smallBody {
		if release, err = budget.Take(ctx, part.end-part.start); err != nil {
			return nil, nil, err
		}
	}
	if b.spool == nil {
		return b.memory[part.start:part.end], release, nil
	}
	data = make([]byte, part.end-part.start)
	if _, err = b.spool.ReadAt(data, int64(part.start)); err != nil {
		release()
	}
	return data, release, err
}

func isBatch(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) }

// length is a JSON value of which only the size is kept.
type length int

func (n *length) UnmarshalJSON(value []byte) error {
	*n = length(len(value))
	return nil
}

// split finds the messages of a batch.
func split(batch []byte) (messages []span, refused *response) {
	if !json.Valid(batch) {
		return nil, badSyntax()
	}
	decoder := json.NewDecoder(bytes.NewReader(batch))
	_, err := decoder.Token()
	for err == nil && decoder.More() && len(messages) <= maxMessages {
		var size length
		err = decoder.Decode(&size)
		end := int(decoder.InputOffset())
		messages = append(messages, span{end - int(size), end})
	}
	if err != nil || len(messages) == 0 || len(messages) > maxMessages {
		return nil, badRequest("a batch must have 1 to %d messages", maxMessages)
	}
	return messages, nil
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func newBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

// recycle keeps no large buffer, which a small reply would then hold.
func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= 4*smallBody {
		buffer.Reset()
		buffers.Put(buffer)
	}
}
