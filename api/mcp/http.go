package mcp

import (
	"encoding/json"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"inseam/api/ops"
)

const (
	jsonType   = "application/json"
	streamType = "text/event-stream"
	eventStart = "event: message\ndata: "
	eventEnd   = "\n\n"
)

// ServePost answers a POST whose caller is known. Client says what recheck is for.
func (s *Server) ServePost(w http.ResponseWriter, r *http.Request, c ops.Caller, recheck func() (ops.Caller, error)) {
	form := replyType(r.Header.Values("Accept"))
	given, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	x := &exchange{Server: s, Client: Client{http.NewResponseController(w), r.Body, w, c, recheck}, header: r.Header, http: w, stream: form == streamType}
	var refused *response
	switch {
	case form == "":
		refused = refusal(nil, http.StatusNotAcceptable, jsonrpc.CodeInvalidRequest, "Accept must allow application/json or text/event-stream")
	case given != jsonType:
		refused = refusal(nil, http.StatusUnsupportedMediaType, jsonrpc.CodeInvalidRequest, "Content-Type must be application/json")
	case r.ContentLength > MaxRequest:
		refused = tooLarge()
	case x.serve(r.Context()) != nil:
		panic(http.ErrAbortHandler) // So that the client does not take a part for the whole.
	default:
		return
	}
	x.sendHeader(refused.status, -1)
	_ = json.NewEncoder(w).Encode(refused) // Nobody is left to tell.
}

// sendHeader starts an HTTP reply. The size is -1 where it is not known.
func (x *exchange) sendHeader(status, size int) {
	if x.http == nil {
		return
	}
	header := x.http.Header()
	header.Set("Cache-Control", "no-store")
	switch {
	case status == http.StatusOK && x.stream:
		header.Set("Content-Type", streamType)
	case size != 0:
		header.Set("Content-Type", jsonType)
	}
	if status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	if size >= 0 {
		header.Set("Content-Length", strconv.Itoa(size))
	}
	x.http.WriteHeader(status)
}

// replyType picks the form of a reply, or "" if the client accepts neither.
func replyType(accept []string) string {
	all := strings.Join(accept, ",")
	if strings.TrimSpace(all) == "" {
		return jsonType
	}
	form := ""
	for item := range strings.SplitSeq(all, ",") {
		name, parameters, _ := mime.ParseMediaType(item)
		if weight, err := strconv.ParseFloat(parameters["q"], 64); err == nil && weight == 0 {
			continue
		}
		switch {
		case name == streamType:
			return streamType
		case name == jsonType, name == "application/*", name == "*/*":
			form = jsonType
		case name == "text/*" && form == "":
			form = streamType
		}
	}
	return form
}
