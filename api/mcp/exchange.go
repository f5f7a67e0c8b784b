package mcp

import (
	"context"
	"io"
	"net/http"

	"inseam/api/ops"
	"inseam/api/tools"
	"inseam/storage/model"
)

// Client is the other end of one request.
type Client struct {
	Conn ops.Conn
	Body io.Reader
	Out  io.Writer
	// Caller is who sent the request. Recheck tells what they reach now, for a
	// message that has had to wait.
	Caller  ops.Caller
	Recheck func() (ops.Caller, error)
}

// exchange is one request, from its body to the last byte of its reply.
type exchange struct {
	*Server
	Client
	transfer *ops.Transfer
	body     body

	// header and http are nil on a transport other than HTTP.
	header http.Header
	http   http.ResponseWriter
	// stream says that a successful reply is an event.
	stream bool
}

// Answer writes the reply to a message or a batch, on a transport without
// headers. Notifications get none. An error means that the reply was cut short.
func (s *Server) Answer(ctx context.Context, c Client) error {
	return (&exchange{Server: s, Client: c}).serve(ctx)
}

func (x *exchange) serve(ctx context.Context) error {
	x.transfer = x.Ops.Limits.Transfers.Start(ctx, x.Caller, x.Conn)
	defer x.transfer.End()
	defer x.body.close()
	if refused := x.body.receive(x.Ops.Limits, x.transfer, x.Caller, x.Body); refused != nil {
		return x.sendAlone(refused)
	}
	data, release, err := x.body.load(x.transfer.Context, x.Ops.Limits.LargeRequests, span{0, x.body.size})
	if err != nil {
		return x.sendAlone(unavailable(nil, err))
	}
	if !isBatch(data) {
		reply, leave := x.answer(data, x.header, x.body.large())
		release()
		defer leave()
		return x.sendAlone(reply)
	}
	messages, refused := split(data)
	release()
	if refused != nil {
		return x.sendAlone(refused)
	}
	return x.serveBatch(messages)
}

// serveBatch sends each reply before it starts on the next message.
func (x *exchange) serveBatch(messages []span) error {
	before, end := "[", "]"
	if x.stream {
		before, end = eventStart+before, end+eventEnd
	}
	for _, message := range messages {
		if err := x.transfer.Context.Err(); err != nil {
			return err
		}
		data, release, err := x.body.load(x.transfer.Context, x.Ops.Limits.LargeRequests, message)
		if err != nil {
			return err
		}
		reply, leave := x.answer(data, nil, true)
		release()
		if reply.status != http.StatusAccepted {
			err = x.send(before, reply, "", func(int) {
				if before != "," {
					x.sendHeader(http.StatusOK, -1)
				}
			})
			before = ","
		}
		leave()
		if err != nil {
			return err
		}
	}
	if before != "," {
		return x.sendAlone(&response{status: http.StatusAccepted})
	}
	_, err := io.WriteString(x.transfer.Writer(x.Out), end)
	return err
}

// answer runs one message. The caller's turn lasts until leave is called, after the
// reply is sent, so a token that does not read its replies soon gets no more.
func (x *exchange) answer(message []byte, header http.Header, waited bool) (reply *response, leave func()) {
	leave = func() {}
	r, reply := parse(message)
	if reply == nil {
		reply = r.checkVersion(header)
	}
	if reply != nil {
		return reply, leave
	}
	// A large body has had its turn, and must not wait while it has a share of the budget.
	if !x.body.large() {
		gate := x.Ops.Limits.Lookups
		if tool, err := x.Tools.Find(r.Params.Name); err == nil && tool.Effect != tools.Looks {
			gate = x.Ops.Limits.Heavy
		}
		turn, err := gate.Enter(x.transfer.Context, x.Caller)
		if err != nil {
			return x.fail(r, err), leave
		}
		leave = turn
	}
	caller := x.Caller
	if waited {
		var err error
		if caller, err = x.Recheck(); err != nil {
			return x.fail(r, model.Forbidden.Errorf("the token is no longer valid")), leave
		}
	}
	return x.respond(x.transfer.Context, caller, r), leave
}

// fail answers a call that could not start.
func (x *exchange) fail(r *request, err error) *response {
	if r.Method != "tools/call" {
		return unavailable(r.ID, err)
	}
	return x.success(r, toolResult(nil, "", err))
}

func (x *exchange) sendAlone(reply *response) error {
	if reply.status == http.StatusAccepted {
		x.sendHeader(reply.status, 0)
		return nil
	}
	status, before, after := reply.status, "", ""
	if x.stream && status == http.StatusOK {
		before, after = eventStart, eventEnd
	}
	return x.send(before, reply, after, func(size int) { x.sendHeader(status, size) })
}

// send writes a reply between two texts, after calling start with the size of all three.
func (x *exchange) send(before string, reply *response, after string, start func(size int)) error {
	out := newBuffer()
	defer recycle(out)
	out.WriteString(before)
	if err := encode(out, reply); err != nil {
		return err
	}
	out.WriteString(after)
	*reply = response{status: reply.status} // Only the bytes are counted, so nothing else may stay.
	x.transfer.Hold(cap(x.body.memory) + out.Cap())
	defer x.transfer.Hold(cap(x.body.memory))
	start(out.Len())
	_, err := x.transfer.Writer(x.Out).Write(out.Bytes())
	return err
}
