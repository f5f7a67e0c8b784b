package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"inseam/oauth/identity"
	"inseam/oauth/limit"
	"inseam/storage/model"
)

const maxBody = 64 << 10

// refusal is an error of RFC 6749 and its extensions.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *refusal) Error() string { return r.Description }

// Unwrap makes a refusal Invalid where it reaches a page.
func (r *refusal) Unwrap() error { return model.Invalid }

func refuse(code, format string, args ...any) *refusal {
	// RFC 6749 allows only printable ASCII here, without quotes and backslashes.
	return &refusal{code, strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '"' || r == '\\' {
			return '?'
		}
		return r
	}, fmt.Sprintf(format, args...))}
}

// errInvalidGrant does not say which check failed.
var errInvalidGrant = refuse("invalid_grant", "the code or token is not valid; sign in again")

// endpoint makes a handler of serve, which returns the body of a success.
func (s *Server) endpoint(l *limit.Limit, status int, serve func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		var body any
		var err error
		if l != nil {
			err = l.Take(identity.CallerOf(r).Key(), s.store.Now())
		}
		if err == nil {
			body, err = serve(r)
		}
		if err == nil {
			reply(w, status, body)
		} else if refused, ok := errors.AsType[*refusal](err); ok {
			reply(w, http.StatusBadRequest, refused)
		} else if throttled, ok := errors.AsType[*limit.ThrottledError](err); ok {
			throttled.SetRetryAfter(w.Header())
			reply(w, http.StatusTooManyRequests, refuse("too_many_requests", "%v", err))
		} else {
			s.log.Error("an OAuth request failed", "path", r.URL.Path, "error", err)
			reply(w, http.StatusServiceUnavailable, refuse("temporarily_unavailable", "the server cannot use its store; try again later"))
		}
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Pragma", "no-cache")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}

// parameters reads a request's body, which is a form or a JSON object.
func parameters(r *http.Request) (url.Values, error) {
	body, err := io.ReadAll(r.Body)
	var params url.Values
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); err == nil && kind == "application/json" {
		params, err = jsonParameters(body)
	} else if err == nil {
		params, err = url.ParseQuery(string(body))
	}
	if err != nil {
		return nil, refuse("invalid_request", "the body must be a form or a JSON object, of at most %d bytes", maxBody)
	}
	// Some libraries name a public client by HTTP Basic, with no password.
	if id, _, ok := r.BasicAuth(); ok && params.Get("client_id") == "" {
		id, _ = url.QueryUnescape(id) // One that is badly escaped is missing.
		params.Set("client_id", id)
	}
	return params, checkOnce(params)
}

func jsonParameters(body []byte) (url.Values, error) {
	var object map[string]any
	err := json.Unmarshal(body, &object)
	params := url.Values{}
	for name, value := range object {
		list, ok := value.([]any)
		if !ok && value != nil {
			list = []any{value}
		}
		for _, item := range list {
			params.Add(name, fmt.Sprint(item))
		}
	}
	return params, err
}

func checkOnce(params url.Values) error {
	for name, values := range params {
		if len(values) > 1 && name != "resource" && name != "folder" {
			return refuse("invalid_request", "%.40s is given more than once", name)
		}
	}
	return nil
}

func require(params url.Values, names ...string) error {
	for _, name := range names {
		if params.Get(name) == "" {
			return refuse("invalid_request", "%s is missing", name)
		}
	}
	return nil
}

// scopesIn drops the scopes that we lack.
func scopesIn(params url.Values) model.Scopes {
	scopes, _ := model.ParseScopes(strings.Fields(params.Get("scope")))
	return scopes
}

// checkResource refuses to make a token for another server (RFC 8707).
func checkResource(params url.Values, origin string) error {
	for _, resource := range params["resource"] {
		if resource != "" && !ourResource(resource, origin) {
			return refuse("invalid_target", "this server gives tokens only for %s", origin+MCPPath)
		}
	}
	return nil
}

func ourResource(resource, origin string) bool {
	theirs, err := url.Parse(resource)
	ours, ourErr := url.Parse(origin)
	if err != nil || ourErr != nil || strings.Contains(resource, "#") || theirs.User != nil {
		return false
	}
	path := strings.TrimSuffix(theirs.Path, "/")
	sameHost := strings.EqualFold(theirs.Hostname(), ours.Hostname()) || identity.Loopback(theirs) && identity.Loopback(ours)
	return sameHost && theirs.Scheme == ours.Scheme && port(theirs) == port(ours) &&
		(path == "" || path == MCPPath || path == ResearchPath)
}

// port is "" for the scheme's own.
func port(u *url.URL) string {
	if p := u.Port(); u.Scheme+p != "https443" && u.Scheme+p != "http80" {
		return p
	}
	return ""
}
