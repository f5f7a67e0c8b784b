package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The headers that repeat parts of a message, for proxies.
const (
	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
)

// request is a JSON-RPC call or notification, with the parameters of every method that is served.
type request struct {
	JSONRPC string `json:"jsonrpc"`
	// ID is nil in a notification.
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Meta            map[string]any `json:"_meta"`
		ProtocolVersion string         `json:"protocolVersion"`
		Name            string         `json:"name"`
		Arguments       any            `json:"arguments"`
	} `json:"params"`

	// modern says that it follows 2026-07-28, which has no handshake.
	modern bool
}

// response is a JSON-RPC response, and the HTTP status that goes with it. The
// status of a notification, which gets none, is Accepted.
type response struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   *jsonrpc.Error  `json:"error,omitempty"`

	status int
}

// refusal is an error response. The id is nil where none could be read.
func refusal(id json.RawMessage, status int, code int64, format string, args ...any) *response {
	return &response{JSONRPC: "2.0", ID: id, Error: &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}, status: status}
}

func badRequest(format string, args ...any) *response {
	return refusal(nil, http.StatusBadRequest, jsonrpc.CodeInvalidRequest, format, args...)
}

func badSyntax() *response {
	return refusal(nil, http.StatusBadRequest, jsonrpc.CodeParseError, "the body is not valid JSON in UTF-8")
}

// parse reads one message. It returns a response instead where no method is to run.
func parse(message []byte) (*request, *response) {
	if len(message) > smallBody && countValues(message) > maxValues {
		return nil, badRequest("too_large: a message may have %d values", maxValues)
	}
	r := new(request)
	err := json.Unmarshal(message, r)
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && mistyped == nil, !utf8.Valid(message):
		return nil, badSyntax()
	case r.JSONRPC != "2.0", r.Method == "":
		return nil, badRequest(`a message must be a JSON object with "jsonrpc":"2.0" and a method`)
	case r.ID == nil && !slices.Contains(methods, r.Method):
		return nil, &response{status: http.StatusAccepted}
	case r.ID == nil, !strings.ContainsRune(`"-0123456789`, rune(r.ID[0])):
		return nil, badRequest("a call needs an id, which is a string or a number")
	case mistyped != nil:
		return nil, refusal(r.ID, http.StatusBadRequest, jsonrpc.CodeInvalidParams, "%s cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	return r, nil
}

// countValues counts the commas and brackets outside strings. Decoded, each value
// takes many times its size.
func countValues(message []byte) (count int) {
	inString := false
	for i := 0; i < len(message); i++ {
		switch c := message[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == ',' || c == '[' || c == '{'):
			count++
		}
	}
	return count
}

// checkVersion sets r.modern, or refuses a call that breaks its version's rules.
// Header is nil for a member of a batch, and on a transport without one.
func (r *request) checkVersion(header http.Header) *response {
	refuse := func(code int64, format string, args ...any) *response {
		return refusal(r.ID, http.StatusBadRequest, code, format, args...)
	}
	declared, _ := r.Params.Meta[sdk.MetaKeyProtocolVersion].(string)
	version := declared
	if header != nil {
		version = headerValue(header, versionHeader)
	}
	if !slices.Contains(methods, r.Method) {
		r.modern = cmp.Or(version, declared) == Versions[0]
		return nil // Whatever else is wrong with it, there is no such method.
	}
	// A client that asks which versions there are need not name one.
	if declared == "" && (r.Method == "initialize" || r.Method == "server/discover" && version == "") {
		r.modern = r.Method == "server/discover"
		return nil
	}
	r.modern = version == Versions[0]
	_, hasCapabilities := r.Params.Meta[sdk.MetaKeyClientCapabilities].(map[string]any)
	switch {
	case declared != "" && declared != version:
		return refuse(sdk.CodeHeaderMismatch, "header mismatch: %s must be the version in _meta, %.80q", versionHeader, declared)
	case version != "" && !slices.Contains(Versions, version):
		unsupported := refuse(sdk.CodeUnsupportedProtocolVersion, "unsupported protocol version")
		unsupported.Error.Data, _ = json.Marshal(sdk.UnsupportedProtocolVersionData{Supported: Versions, Requested: version}) // Strings always encode.
		return unsupported
	case !r.modern:
	case declared == "" || !hasCapabilities:
		return refuse(jsonrpc.CodeInvalidParams, "_meta must have %q and %q", sdk.MetaKeyProtocolVersion, sdk.MetaKeyClientCapabilities)
	case header == nil:
	case headerValue(header, methodHeader) != r.Method:
		return refuse(sdk.CodeHeaderMismatch, "header mismatch: %s must be the method, %.80q", methodHeader, r.Method)
	case r.Method == "tools/call" && decodeHeader(headerValue(header, nameHeader)) != r.Params.Name:
		return refuse(sdk.CodeHeaderMismatch, "header mismatch: %s must be the tool's name, %.80q", nameHeader, r.Params.Name)
	}
	return nil
}

// headerValue joins a header that is repeated, which then matches nothing.
func headerValue(header http.Header, name string) string { return strings.Join(header[name], ",") }

// decodeHeader undoes the wrapping that a client may give a name.
func decodeHeader(value string) string {
	encoded, opened := strings.CutPrefix(value, "=?base64?")
	encoded, closed := strings.CutSuffix(encoded, "?=")
	if decoded, err := base64.StdEncoding.DecodeString(encoded); opened && closed && err == nil {
		return string(decoded)
	}
	return value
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
