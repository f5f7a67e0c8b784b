package protocol

import (
	"net/http"

	"github.com/gorilla/mux"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

// The pages that the flows send people to.
const (
	AuthorizePath = "/oauth/authorize"
	ActivatePath  = "/activate"
)

// The resources that tokens are for.
const (
	MCPPath      = "/mcp"
	ResearchPath = "/mcp/research"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"

	registerPath = "/oauth/register"
	tokenPath    = "/oauth/token"
	revokePath   = "/oauth/revoke"
	devicePath   = "/oauth/device"
)

// Mount adds the discovery documents and the endpoints that programs call, all
// under /.well-known/ and /oauth/. None uses a cookie, so any origin may call
// them. /oauth/authorize is a page, and is not among them.
func (s *Server) Mount(r *mux.Router) {
	for suffix, resource := range map[string]string{"": MCPPath, MCPPath: MCPPath, ResearchPath: ResearchPath} {
		r.HandleFunc(resourceMetadataPath+suffix, resourceMetadata(resource)).Methods(http.MethodGet, http.MethodHead)
	}
	r.HandleFunc("/.well-known/oauth-authorization-server", s.serverMetadata).Methods(http.MethodGet, http.MethodHead)
	r.HandleFunc(registerPath, s.endpoint(s.limits.registrations, http.StatusCreated, s.register)).Methods(http.MethodPost)
	r.HandleFunc(tokenPath, s.endpoint(s.limits.tokens, http.StatusOK, s.token)).Methods(http.MethodPost)
	r.HandleFunc(devicePath, s.endpoint(s.limits.devices, http.StatusOK, s.startDevice)).Methods(http.MethodPost)
	r.HandleFunc(revokePath, s.endpoint(nil, http.StatusOK, s.revokeToken)).Methods(http.MethodPost)
}

// resourceMetadata serves RFC 9728's document.
func resourceMetadata(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		origin := identity.CallerOf(r).Origin
		reply(w, http.StatusOK, map[string]any{
			"resource":                 origin + path,
			"resource_name":            "inseam",
			"authorization_servers":    []string{origin},
			"scopes_supported":         model.AllScopes.Names(),
			"bearer_methods_supported": []string{"header"},
		})
	}
}

// serverMetadata serves RFC 8414's document.
func (s *Server) serverMetadata(w http.ResponseWriter, r *http.Request) {
	origin := identity.CallerOf(r).Origin
	reply(w, http.StatusOK, map[string]any{
		"issuer":                        origin,
		"authorization_endpoint":        origin + AuthorizePath,
		"token_endpoint":                origin + tokenPath,
		"registration_endpoint":         origin + registerPath,
		"revocation_endpoint":           origin + revokePath,
		"device_authorization_endpoint": origin + devicePath,

		"scopes_supported":                               model.AllScopes.Names(),
		"response_types_supported":                       []string{"code"},
		"response_modes_supported":                       []string{"query"},
		"grant_types_supported":                          grantTypes,
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          []string{"none"},
		"revocation_endpoint_auth_methods_supported":     []string{"none"},
		"client_id_metadata_document_supported":          s.LastFetchFailure() == nil,
		"authorization_response_iss_parameter_supported": true,
	})
}

// Challenge is the WWW-Authenticate header for a request to an MCP endpoint that
// came without a valid token.
func Challenge(r *http.Request) string {
	metadata := identity.CallerOf(r).Origin + resourceMetadataPath
	if r.URL.Path == ResearchPath {
		metadata += ResearchPath
	}
	return `Bearer resource_metadata="` + metadata + `"`
}
