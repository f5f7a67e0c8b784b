package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"inseam/api/ops"
)

// The limits of one request.
const (
	MaxRequest  = 24 << 20
	maxMessages = 100

	tooLargeText = "too_large: a request may have 24 MiB; send less at once"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
)

// discovery is a whole server/discover, given its id and a version.
const discovery = `{"jsonrpc":"2.0","id":%s,"method":"server/discover","params":{"_meta":{"` +
	sdk.MetaKeyProtocolVersion + `":%q,"` + sdk.MetaKeyClientCapabilities + `":{}}}}`

type exchangeKey struct{}

// exchange is one message's way through the SDK, whose reply it collects.
type exchange struct {
	caller ops.Caller
	// call is set once the SDK has accepted a call of a tool.
	call *sdk.CallToolParamsRaw

	header http.Header
	status int
	// reply is the SDK's, and result the tool's, which belongs inside it.
	reply, result bytes.Buffer
}

func (x *exchange) Header() http.Header         { return x.header }
func (x *exchange) WriteHeader(status int)      { x.status = status }
func (x *exchange) Write(p []byte) (int, error) { return x.reply.Write(p) }

var exchanges = sync.Pool{New: func() any { return &exchange{header: http.Header{}} }}

func (x *exchange) release() {
	clear(x.header)
	x.caller, x.call = ops.Caller{}, nil
	x.reply.Reset()
	x.result.Reset()
	exchanges.Put(x)
}

// envelope is what this package needs to know of a message.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name string         `json:"name"`
		Meta map[string]any `json:"_meta"`
		// RequestID is the call that a notification cancels.
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

// peek reads what it can of a message, and reports whether that is JSON at all.
// The SDK reports anything else that is wrong with it.
func peek(message []byte) (e envelope, valid bool) {
	_, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(message, &e))
	return e, !broken && utf8.Valid(message)
}

// impliedHeaders are those that a client would have sent with this message alone.
func (e envelope) impliedHeaders() http.Header {
	version, _ := e.Params.Meta[sdk.MetaKeyProtocolVersion].(string)
	if version == "" {
		return http.Header{}
	}
	return http.Header{versionHeader: {version}, methodHeader: {e.Method}, nameHeader: {e.Params.Name}}
}

// Answer appends the reply to a message or a batch to out, and returns its HTTP
// status. Notifications get no reply. Header is nil on a transport without one.
func (s *Server) Answer(ctx context.Context, c ops.Caller, header http.Header, body []byte, out *bytes.Buffer) int {
	body = bytes.TrimSpace(body)
	if !bytes.HasPrefix(body, []byte("[")) {
		return s.answerOne(ctx, c, header, body, out)
	}
	if !json.Valid(body) {
		return refuseSyntax(out)
	}
	batch, err := split(body)
	if err != nil {
		Refuse(out, nil, jsonrpc.CodeInvalidRequest, err.Error())
		return http.StatusBadRequest
	}
	start, separator := out.Len(), byte('[')
	for _, message := range batch {
		before := out.Len()
		out.WriteByte(separator)
		if s.answerOne(ctx, c, nil, message, out) == http.StatusAccepted {
			out.Truncate(before)
		} else {
			separator = ','
		}
	}
	if out.Len() == start {
		return http.StatusAccepted
	}
	out.WriteByte(']')
	return http.StatusOK
}

func split(batch []byte) (messages []json.RawMessage, err error) {
	decoder := json.NewDecoder(bytes.NewReader(batch))
	for _, err = decoder.Token(); err == nil && decoder.More() && len(messages) <= maxMessages; {
		messages = append(messages, nil)
		err = decoder.Decode(&messages[len(messages)-1])
	}
	if len(messages) == 0 || len(messages) > maxMessages {
		return nil, fmt.Errorf("a batch must have 1 to %d messages", maxMessages)
	}
	return messages, err
}

func (s *Server) answerOne(ctx context.Context, c ops.Caller, header http.Header, message []byte, out *bytes.Buffer) int {
	e, valid := peek(message)
	switch {
	case !valid:
		return refuseSyntax(out)
	case message[0] != '{':
		Refuse(out, nil, jsonrpc.CodeInvalidRequest, "a message must be a JSON object")
		return http.StatusBadRequest
	// A handshake is how older clients find a version, whatever they hope for.
	case header == nil, e.Method == "initialize" && e.Params.Meta[sdk.MetaKeyProtocolVersion] == nil:
		header = e.impliedHeaders()
	}
	if e.Method == "server/discover" && e.ID != nil && header.Get(versionHeader) == "" && e.Params.Meta[sdk.MetaKeyProtocolVersion] == nil {
		// The SDK wants to be told a version even by a client that asks which there are.
		return s.answerOne(ctx, c, nil, fmt.Appendf(nil, discovery, e.ID, Versions[0]), out)
	}
	if e.Method == "subscriptions/listen" {
		// The SDK would open a stream even to refuse this.
		Refuse(out, e.ID, jsonrpc.CodeMethodNotFound, "this server pushes nothing; ask the changes tool what is new")
		return http.StatusNotFound
	}
	x, _ := exchanges.Get().(*exchange)
	defer x.release()
	x.caller, x.status = c, http.StatusOK
	// The SDK is not told if the client leaves, lest it return while it still uses x.
	request := (&http.Request{Method: http.MethodPost, Header: protocolHeaders(header), Body: io.NopCloser(bytes.NewReader(message))}).
		WithContext(context.WithValue(context.Background(), exchangeKey{}, x))
	s.protocol.ServeHTTP(x, request)

	reply := bytes.TrimSpace(x.reply.Bytes())
	// With its bare quotes, this cannot be part of the id that the client chose.
	before, after, empty := bytes.Cut(reply, []byte(`"content":[]`))
	switch {
	case x.status == http.StatusAccepted:
	case x.header.Get("Content-Type") != jsonType:
		return refusal(e, x.status, string(reply), out)
	case x.call == nil || !empty:
		out.Write(reply)
	default:
		out.Write(before)
		s.callTool(ctx, x, out)
		out.Write(after)
	}
	return x.status
}

func refuseSyntax(out *bytes.Buffer) int {
	Refuse(out, nil, jsonrpc.CodeParseError, "the body is not valid JSON in UTF-8")
	return http.StatusBadRequest
}

func protocolHeaders(from http.Header) http.Header {
	header := http.Header{"Content-Type": {jsonType}, "Accept": {"*/*"}}
	for _, name := range [...]string{versionHeader, methodHeader, nameHeader} {
		if values := from[name]; values != nil {
			header[name] = values
		}
	}
	return header
}

// refusal puts what the SDK refused in plain text as JSON-RPC would.
func refusal(e envelope, status int, text string, out *bytes.Buffer) int {
	unknownMethod := strings.Contains(text, "not handled")
	switch {
	case unknownMethod && e.ID == nil:
		return http.StatusAccepted
	case unknownMethod:
		Refuse(out, e.ID, jsonrpc.CodeMethodNotFound, fmt.Sprintf("there is no method %.80q", e.Method))
		return http.StatusOK
	}
	Refuse(out, e.ID, jsonrpc.CodeInvalidRequest, fmt.Sprintf("%.300s", text))
	return status
}

// Refuse appends a JSON-RPC error. The id is nil where none could be read.
func Refuse(out *bytes.Buffer, id json.RawMessage, code int64, message string) {
	_ = encode(out, struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: message}}) // The id was read as JSON.
}
