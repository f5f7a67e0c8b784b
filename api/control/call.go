package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
)

// maxCuts is how many holders may die under one call before it is taken for the cause.
const maxCuts = 3

// Whether a call may be broken off and made again.
const (
	once       = false
	repeatable = true
)

type handler struct {
	repeatable bool
	run        func(ctx context.Context, b *Backend, input []byte, peer peer) error
}

// peer is the command at the other end of a call.
type peer struct {
	conn net.Conn
	body io.Reader
	out  io.Writer
}

// calls is filled as this package's variables are defined.
var calls = map[string]*handler{}

// Call is something that a command asks of the holder.
type Call[In, Out any] struct{ name string }

// None is the input or result of a call that has none.
type None struct{}

func register[In any](name string, repeatable bool, run func(context.Context, *Backend, In, peer) error) {
	calls[name] = &handler{repeatable, func(ctx context.Context, b *Backend, input []byte, p peer) error {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return err
		}
		return run(ctx, b, in, p)
	}}
}

func define[In, Out any](name string, repeatable bool, run func(context.Context, *Backend, In) (Out, error)) Call[In, Out] {
	register(name, repeatable, func(ctx context.Context, b *Backend, in In, p peer) error {
		out, err := run(ctx, b, in)
		if err != nil {
			return err
		}
		encoder := json.NewEncoder(p.out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(out)
	})
	return Call[In, Out]{name}
}

// Do makes the call, on a later holder too if this one leaves.
func (call Call[In, Out]) Do(ctx context.Context, c *Client, in In) (out Out, err error) {
	input, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	for cuts := 0; ; {
		l, err := c.reach(ctx)
		if err != nil {
			return out, err
		}
		var reply bytes.Buffer
		switch err = l.exchange(ctx, request{Call: call.name, Input: input}, nil, &reply); {
		case err == nil:
			return out, json.Unmarshal(reply.Bytes(), &out)
		case errors.Is(err, errCut) && calls[call.name].repeatable && cuts < maxCuts:
			cuts++
		case !errors.Is(err, errAgain):
			return out, err
		}
	}
}

// Stream is a call that takes and gives bytes, of any length. It is never made twice.
type Stream[In any] struct{ name string }

func defineStream[In any](name string, run func(context.Context, *Backend, In, peer) error) Stream[In] {
	register(name, once, run)
	return Stream[In]{name}
}

// Do sends in and body, and writes the result to out.
func (s Stream[In]) Do(ctx context.Context, c *Client, in In, body []byte, out io.Writer) error {
	input, err := json.Marshal(in)
	if err != nil {
		return err
	}
	l, err := c.reach(ctx)
	if err != nil {
		return err
	}
	return l.exchange(ctx, request{Call: s.name, Input: input}, body, out)
}

// defineAs defines a call whose input embeds As.
func defineAs[In interface{ resolve(*Backend) (actor, error) }, Out any](
	name string, repeatable bool, run func(context.Context, actor, In) (Out, error),
) Call[In, Out] {
	return define(name, repeatable, func(ctx context.Context, b *Backend, in In) (none Out, err error) {
		a, err := in.resolve(b)
		if err != nil {
			return none, err
		}
		return run(ctx, a, in)
	})
}
