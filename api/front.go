package api

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"inseam/oauth/identity"
	"inseam/oauth/protocol"
)

// front wraps the router rather than joining it, since the router's own
// middleware is skipped where no route matches.
func (c Config) front(router *mux.Router) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, reply := time.Now(), &recorder{ResponseWriter: w, status: http.StatusOK}
		caller := identity.Caller{Origin: c.origin(r), Address: c.clientAddress(r)}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case caller.Origin == "":
			http.Error(reply, "this server does not answer to that host name; start it with --public-url to give it one", http.StatusForbidden)
		case !allowAnyOrigin(reply, r):
			router.ServeHTTP(reply, r.WithContext(identity.WithCaller(r.Context(), caller)))
		}
		c.Metrics.observeRequest(reply.status)
		if c.Log.Enabled(r.Context(), slog.LevelDebug) {
			c.Log.Debug("request", "method", r.Method, "route", route(router, r), "status", reply.status, "client", caller.Address, "took", time.Since(start))
		}
	})
}

// route names what was asked for without the path itself, which may hold a secret.
func route(router *mux.Router, r *http.Request) string {
	var match mux.RouteMatch
	if !router.Match(r, &match) || match.Route == nil {
		return "none"
	}
	template, _ := match.Route.GetPathTemplate()
	return template
}

// recorder notes a reply's status.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// allowAnyOrigin opens to pages of any origin the routes that use no cookie, and
// reports whether it has answered a preflight.
func allowAnyOrigin(w http.ResponseWriter, r *http.Request) bool {
	switch r.URL.Path {
	case protocol.MCPPath, protocol.ResearchPath, "/llms.txt", "/oauth/register", "/oauth/token", "/oauth/revoke", "/oauth/device":
	default:
		if !strings.HasPrefix(r.URL.Path, "/.well-known/") {
			return false
		}
	}
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE, OPTIONS")
	header.Set("Access-Control-Allow-Headers", cmp.Or(r.Header.Get("Access-Control-Request-Headers"), "Authorization, Content-Type, Mcp-Protocol-Version"))
	header.Set("Access-Control-Max-Age", "7200")
	header.Set("Vary", "Access-Control-Request-Headers")
	w.WriteHeader(http.StatusNoContent)
	return true
}
