// Package mcp serves the tools over the Model Context Protocol, statelessly.
//
// Without sessions or pushes the protocol is five methods, which this package
// answers itself, in the official SDK's types. The SDK's server opens a session for
// each call, copies its body several times, and takes no batch under newer versions.
// A test holds this package to that server's answers.
//
// No client decides how much memory is used. A large request waits on disk until
// there is room to work on it, a batch is answered one message at a time, and a
// reply is counted until it is sent.
package mcp

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"inseam/api/ops"
	"inseam/api/tools"
	"inseam/storage/model"
)

// Name is the server's name in the protocol.
const Name = "inseam"

// Versions are the versions of the protocol that are served, newest first. All but
// the first begin with a handshake.
var Versions = []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"}

// methods are the calls that are served, under one version or another.
var methods = []string{"initialize", "server/discover", "ping", "tools/list", "tools/call"}

var capabilities = &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}

// Config is what a Server needs.
type Config struct {
	Ops     *ops.Service
	Tools   tools.Set
	Version string
	// Instructions are followed by the caller's pad folder.
	Instructions string
	Log          *slog.Logger
	// Observe is told of each call of a tool that exists.
	Observe func(tool string, took time.Duration, err error)
}

// Server is one MCP endpoint.
type Server struct {
	Config
	definitions []*sdk.Tool
	info        *sdk.Implementation
}

// New returns a server of the given tools.
func New(c Config) *Server {
	return &Server{c, Definitions(c.Tools), &sdk.Implementation{Name: Name, Version: c.Version}}
}

// Definitions are tools as tools/list gives them.
func Definitions(set tools.Set) []*sdk.Tool {
	list := make([]*sdk.Tool, len(set))
	for i, t := range set {
		hints := &sdk.ToolAnnotations{ReadOnlyHint: t.Effect.ReadOnly(), IdempotentHint: t.Effect.ReadOnly(), OpenWorldHint: new(false)}
		if !hints.ReadOnlyHint {
			hints.DestructiveHint = new(t.Effect == tools.Replaces)
		}
		list[i] = &sdk.Tool{Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: t.Schema(), Annotations: hints}
	}
	return list
}

// respond runs a call.
func (s *Server) respond(ctx context.Context, c ops.Caller, r *request) *response {
	result := map[string]any{}
	switch {
	case r.Method == "tools/call":
		tool, err := s.Tools.Find(r.Params.Name)
		if err != nil && r.modern {
			return refusal(r.ID, http.StatusOK, jsonrpc.CodeInvalidParams, "%v", err)
		}
		var value any
		var text string
		if err == nil {
			value, text, err = s.run(ctx, c, tool, r.Params.Arguments)
		}
		result = toolResult(value, text, err)
	case r.Method == "tools/list":
		result["tools"], result["ttlMs"], result["cacheScope"] = s.definitions, 0, "private"
	case r.Method == "server/discover" && r.modern:
		result["supportedVersions"], result["ttlMs"], result["cacheScope"] = Versions, 0, "private"
		result["capabilities"], result["instructions"] = capabilities, s.Instructions+s.Ops.PadFolder(c)
	case r.Method == "initialize" && !r.modern:
		result["protocolVersion"], result["serverInfo"] = Versions[max(slices.Index(Versions, r.Params.ProtocolVersion), 1)], s.info
		result["capabilities"], result["instructions"] = capabilities, s.Instructions+s.Ops.PadFolder(c)
	case r.Method == "ping" && !r.modern:
	default:
		status := http.StatusOK
		if r.modern {
			status = http.StatusNotFound
		}
		return refusal(r.ID, status, jsonrpc.CodeMethodNotFound, "there is no method %.80q in this version; this server has only tools, and pushes nothing", r.Method)
	}
	return s.success(r, result)
}

func (s *Server) success(r *request, result map[string]any) *response {
	if r.modern {
		result["resultType"], result["_meta"] = "complete", map[string]any{sdk.MetaKeyServerInfo: s.info}
	}
	return &response{JSONRPC: "2.0", ID: r.ID, Result: result, status: http.StatusOK}
}

// textContent is the SDK's TextContent without its MarshalJSON, which costs a second pass.
type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// toolResult has a tool's value both as it is and as text, or else the error.
func toolResult(value any, text string, err error) map[string]any {
	if err != nil {
		return map[string]any{"content": []textContent{{"text", model.Describe(err)}}, "isError": true}
	}
	return map[string]any{"content": []textContent{{"text", text}}, "structuredContent": value}
}

// run returns a tool's result, and that as JSON.
func (s *Server) run(ctx context.Context, c ops.Caller, tool *tools.Tool, arguments any) (value any, text string, err error) {
	defer func(start time.Time) {
		if fault := recover(); fault != nil {
			s.Log.Error("a tool failed", "tool", tool.Name, "fault", fault, "stack", string(debug.Stack()))
			err = model.Unavailable.Errorf("the server failed on this call, and its log has the cause; try another way")
		}
		s.Observe(tool.Name, time.Since(start), err)
	}(time.Now())
	if value, err = tool.Call(ctx, c, arguments); err != nil {
		return nil, "", err
	}
	buffer := newBuffer()
	defer recycle(buffer)
	err = encode(buffer, value)
	return value, buffer.String(), err
}
