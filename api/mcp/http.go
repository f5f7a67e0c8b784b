package mcp

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"inseam/api/ops"
)

const (
	jsonType   = "application/json"
	streamType = "text/event-stream"
	eventStart = "event: message\ndata: "
	// largeBody is the size from which a body waits its turn to be read.
	largeBody = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// ServePost answers a POST whose caller is known.
func (s *Server) ServePost(w http.ResponseWriter, r *http.Request, c ops.Caller) {
	form := replyType(r.Header.Values("Accept"))
	if form == "" {
		refuse(w, http.StatusNotAcceptable, "Accept must allow application/json or text/event-stream")
		return
	}
	if given, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); given != jsonType {
		refuse(w, http.StatusUnsupportedMediaType, "Content-Type must be application/json")
		return
	}
	body, done := s.readBody(w, r, c)
	if done == nil {
		return
	}
	out, _ := buffers.Get().(*bytes.Buffer)
	defer func() {
		out.Reset()
		if out.Cap() <= largeBody {
			buffers.Put(out)
		}
	}()
	out.WriteString(eventStart)
	status := s.Answer(r.Context(), c, r.Header, body, out)
	done()
	if status == http.StatusOK && form == streamType {
		out.WriteString("\n\n")
		send(w, status, streamType, out.Bytes())
	} else {
		send(w, status, jsonType, out.Bytes()[len(eventStart):])
	}
}

// readBody returns the body and what to call once it is dealt with, or else
// refuses the request.
func (s *Server) readBody(w http.ResponseWriter, r *http.Request, c ops.Caller) (body []byte, done func()) {
	if r.ContentLength > MaxRequest {
		refuse(w, http.StatusRequestEntityTooLarge, tooLargeText)
		return nil, nil
	}
	done = func() {}
	if r.ContentLength < 0 || r.ContentLength > largeBody {
		var err error
		if done, err = s.uploads.Enter(r.Context(), c); err != nil {
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusTooManyRequests, err.Error())
			return nil, nil
		}
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := buffer.ReadFrom(http.MaxBytesReader(w, r.Body, MaxRequest))
	if err == nil {
		return buffer.Bytes(), done
	}
	done()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		refuse(w, http.StatusRequestEntityTooLarge, tooLargeText)
	} else {
		refuse(w, http.StatusBadRequest, "the body did not arrive whole")
	}
	return nil, nil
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

func refuse(w http.ResponseWriter, status int, message string) {
	var out bytes.Buffer
	Refuse(&out, nil, jsonrpc.CodeInvalidRequest, message)
	send(w, status, jsonType, out.Bytes())
}

func send(w http.ResponseWriter, status int, form string, body []byte) {
	if len(body) > 0 {
		w.Header().Set("Content-Type", form)
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // Nobody is left to tell.
}
