// Package api is the server's face on the network: its routes, and what every
// request passes first. Nothing here decides who may see a document; api/ops does.
package api

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gorilla/mux"

	"inseam/api/mcp"
	"inseam/api/ops"
	"inseam/api/tools"
	"inseam/api/web"
	"inseam/hostsync/kinds/device"
	"inseam/oauth"
	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/oauth/protocol"
)

// Config is what the routes need.
type Config struct {
	Store   web.Store
	Ops     *ops.Service
	Auth    *oauth.Server
	Devices *device.Hub
	Log     *slog.Logger
	Version string
	Metrics *Metrics
	// PublicURL is nil where the server is only reached on loopback.
	PublicURL      *url.URL
	TrustedProxies []netip.Prefix
}

// MCP returns the server of every tool.
func (c Config) MCP() *mcp.Server { return c.mcp(tools.All(c.Ops), tools.Instructions) }

func (c Config) mcp(set tools.Set, instructions string) *mcp.Server {
	return mcp.New(mcp.Config{Ops: c.Ops, Tools: set, Instructions: instructions, Version: c.Version, Log: c.Log, Observe: c.Metrics.observeTool})
}

// NewHandler returns the handler of every request.
func NewHandler(c Config) http.Handler {
	r := mux.NewRouter().SkipClean(true)
	r.Handle(protocol.MCPPath, c.endpoint(c.MCP()))
	r.Handle(protocol.ResearchPath, c.endpoint(c.mcp(tools.Research(c.Ops), tools.ResearchInstructions)))
	for path, handler := range map[string]http.HandlerFunc{
		"/healthz":                          serveHealth,
		"/readyz":                           c.serveReadiness,
		"/llms.txt":                         serveLLMs,
		"/docs/{page:.+}":                   serveDocs,
		"/.well-known/mcp/server-card.json": c.serveCard,
	} {
		r.Handle(path, handler).Methods(http.MethodGet, http.MethodHead)
	}
	r.HandleFunc(device.Path, c.serveLink).Methods(http.MethodGet)
	c.Auth.Protocol.Mount(r)
	web.New(web.Config{Store: c.Store, Auth: c.Auth, Ops: c.Ops, Log: c.Log}).Mount(r)
	return c.front(r)
}

func (c Config) endpoint(server *mcp.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		origin := identity.CallerOf(r).Origin
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", "POST, OPTIONS")
			sendJSON(w, http.StatusMethodNotAllowed, map[string]string{
				"name": mcp.Name, "version": c.Version, "transport": transport, "endpoint": origin + r.URL.Path,
				"note": "This is an MCP server. Add the endpoint to an MCP client, or POST JSON-RPC to it with a bearer token. See " + origin + "/llms.txt",
			})
			return
		}
		authenticate := func() (ops.Caller, error) {
			access, err := c.Auth.Access.Authenticate(bearer(r))
			return ops.Caller{Access: access, Origin: origin}, err
		}
		caller, err := authenticate()
		switch {
		case err == nil:
			server.ServePost(w, r, caller, authenticate)
		case errors.Is(err, grant.ErrNoGrant):
			w.Header().Set("WWW-Authenticate", protocol.Challenge(r))
			sendJSON(w, http.StatusUnauthorized, map[string]string{
				"error":             "invalid_token",
				"error_description": "sign in by OAuth, or send an API token as Authorization: Bearer TOKEN",
			})
		default:
			c.Log.Error("a token could not be checked", "error", err)
			http.Error(w, "the token could not be checked; try again", http.StatusServiceUnavailable)
		}
	}
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func sendJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // Nobody is left to tell.
}
