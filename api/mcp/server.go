// Package mcp serves the tools over the Model Context Protocol, statelessly.
//
// The official SDK checks every message and frames its reply. Around it, this
// package takes batches under any version and answers in whichever form the
// client accepts. A tool runs once the SDK has accepted the call, and its result
// is put into the SDK's frame: inside the SDK it would run on a new stack, would
// not learn that its client left, and would be encoded four times over.
package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"inseam/api/ops"
	"inseam/api/tools"
	"inseam/storage/model"
)

// Name is the server's name in the protocol.
const Name = "inseam"

// Versions are the versions of the protocol that are served, newest first.
var Versions = []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"}

// methods are those that the SDK may answer. It would also offer empty lists of
// prompts and resources, and streams that never speak.
var methods = []string{"initialize", "server/discover", "ping", "tools/list"}

// How many calls of each kind one token may run at once.
const (
	lookupsAtOnce = 16
	heavyAtOnce   = 4
	uploadsAtOnce = 2
)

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
	protocol                http.Handler
	lookups, heavy, uploads *ops.Gate
}

// New returns a server of the given tools.
func New(c Config) *Server {
	s := &Server{Config: c, lookups: ops.NewGate(lookupsAtOnce), heavy: ops.NewGate(heavyAtOnce), uploads: ops.NewGate(uploadsAtOnce)}
	server := sdk.NewServer(&sdk.Implementation{Name: Name, Version: c.Version}, &sdk.ServerOptions{
		Capabilities:              &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		SupportedProtocolVersions: Versions,
		SetCacheable:              func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	server.AddReceivingMiddleware(s.receive(Definitions(c.Tools)))
	s.protocol = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: MaxRequest,
		// The routes check Host, and know the public one.
		DisableLocalhostProtection: true,
	})
	return s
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

// receive answers for the tools. They are not registered with the SDK, which
// would then encode a tool's schema again at each call.
func (s *Server) receive(definitions []*sdk.Tool) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			x, _ := ctx.Value(exchangeKey{}).(*exchange)
			if call, ok := req.(*sdk.CallToolRequest); ok {
				x.call = call.Params
				return &sdk.CallToolResult{Content: []sdk.Content{}}, nil
			}
			if !slices.Contains(methods, method) && !strings.HasPrefix(method, "notifications/") {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this server has only tools, and pushes nothing"}
			}
			result, err := next(ctx, method, req)
			if err != nil {
				return nil, err
			}
			switch result := result.(type) {
			case *sdk.ListToolsResult:
				result.Tools = definitions
			case *sdk.InitializeResult:
				result.Instructions = s.Instructions + s.Ops.PadFolder(x.caller)
			case *sdk.DiscoverResult:
				result.Instructions = s.Instructions + s.Ops.PadFolder(x.caller)
			}
			return result, nil
		}
	}
}

// callTool appends the members of a call's result: the tool's JSON both as text
// and as it is, or else the error.
func (s *Server) callTool(ctx context.Context, x *exchange, out *bytes.Buffer) {
	tool, err := s.Tools.Find(x.call.Name)
	if err == nil {
		start := time.Now()
		err = s.run(ctx, x, tool)
		s.Observe(tool.Name, time.Since(start), err)
	}
	out.WriteString(`"content":[{"type":"text","text":`)
	if err != nil {
		_ = encode(out, model.Describe(err)) // A string always encodes.
		out.WriteString(`}],"isError":true`)
		return
	}
	_ = encode(out, x.result.String())
	out.WriteString(`}],"structuredContent":`)
	out.Write(x.result.Bytes())
}

func (s *Server) run(ctx context.Context, x *exchange, tool *tools.Tool) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			s.Log.Error("a tool failed", "tool", tool.Name, "fault", fault, "stack", string(debug.Stack()))
			err = model.Unavailable.Errorf("the server failed on this call, and its log has the cause; try another way")
		}
	}()
	gate := s.heavy
	if tool.Effect == tools.Looks {
		gate = s.lookups
	}
	leave, err := gate.Enter(ctx, x.caller)
	if err != nil {
		return err
	}
	defer leave()
	result, err := tool.Call(ctx, x.caller, x.call.Arguments)
	if err != nil {
		return err
	}
	return encode(&x.result, result)
}

// encode appends value as JSON on one line, with no line end.
func encode(to *bytes.Buffer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	to.Truncate(to.Len() - 1)
	return nil
}
