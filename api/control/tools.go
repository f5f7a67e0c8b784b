package control

import (
	"context"
	"encoding/json"

	"inseam/api/mcp"
	"inseam/api/ops"
	"inseam/storage/model"
)

// ToolCall is a call of a tool that changes nothing, by a person.
type ToolCall struct {
	As
	Name      string
	Arguments any
}

// GrantRef names a grant without a secret.
type GrantRef struct {
	Person model.PersonID
	Grant  model.GrantID
}

// The calls behind the tools for people, and behind `inseam mcp`.
var (
	Tool = defineAs("tool", repeatable, callTool)
	// Change is Tool for one that writes, which must not run twice.
	Change     = defineAs("change", once, callTool)
	LocalGrant = defineAs("local grant", repeatable, func(ctx context.Context, a actor, in NewGrant) (GrantRef, error) {
		terms, err := a.terms(in)
		if err != nil {
			return GrantRef{}, err
		}
		grant, err := a.Auth.Grants.Local(ctx, in.Name, terms)
		return GrantRef{grant.Person, grant.ID}, err
	})
	// MCP takes a message or a batch from a client on this machine.
	MCP = defineStream("mcp message", func(ctx context.Context, b *Backend, in GrantRef, p peer) error {
		check := func() (ops.Caller, error) {
			access, err := b.Auth.Access.GrantAccess(in.Person, in.Grant)
			return ops.Caller{Access: access, Origin: b.Origin}, err
		}
		caller, err := check()
		if err != nil {
			return err
		}
		return b.MCP.Answer(ctx, mcp.Client{Conn: p.conn, Body: p.body, Out: p.out, Caller: caller, Recheck: check})
	})
	// Stay never succeeds. It goes from holder to holder, so its client takes the
	// store over as soon as nobody else has it.
	Stay = define("stay", repeatable, func(ctx context.Context, _ *Backend, _ None) (None, error) {
		<-ctx.Done()
		return None{}, ctx.Err()
	})
)

func callTool(ctx context.Context, a actor, in ToolCall) (json.RawMessage, error) {
	tool, err := a.MCP.Tools.Find(in.Name)
	if err != nil {
		return nil, err
	}
	caller, err := a.caller()
	if err != nil {
		return nil, err
	}
	result, err := tool.Call(ctx, caller, in.Arguments)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}
