package api

import (
	_ "embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/gorilla/mux"

	"inseam/api/mcp"
	"inseam/docs"
	"inseam/oauth/identity"
	"inseam/oauth/protocol"
	"inseam/storage/model"
)

const (
	transport = "streamable-http"
	plainText = "text/plain; charset=utf-8"
)

//go:embed llms.txt
var llms string

func serveLLMs(w http.ResponseWriter, r *http.Request) {
	origin := identity.CallerOf(r).Origin
	w.Header().Set("Content-Type", plainText)
	fmt.Fprint(w, strings.ReplaceAll(llms, "{origin}", origin))
	pages, _ := fs.Glob(docs.Pages, "*.md")
	for _, page := range pages {
		text, _ := docs.Pages.ReadFile(page)
		title, _, _ := strings.Cut(strings.TrimPrefix(string(text), "# "), "\n")
		fmt.Fprintf(w, "- [%s](%s/docs/%s)\n", strings.TrimSpace(title), origin, page)
	}
}

func serveDocs(w http.ResponseWriter, r *http.Request) {
	text, err := docs.Pages.ReadFile(mux.Vars(r)["page"])
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", plainText)
	_, _ = w.Write(text) // Nobody is left to tell.
}

func (c Config) serveCard(w http.ResponseWriter, r *http.Request) {
	origin := identity.CallerOf(r).Origin
	sendJSON(w, http.StatusOK, map[string]any{
		"name": mcp.Name, "version": c.Version,
		"description": "Search, read and write a person's documents on many hosts, even while a host is off.",
		"endpoint":    origin + protocol.MCPPath, "transport": transport, "protocolVersions": mcp.Versions,
		"documentation": origin + "/llms.txt",
		"authentication": map[string]any{
			"required": true, "schemes": []string{"oauth2", "bearer"}, "scopes": model.AllScopes.Names(),
			"resourceMetadata": origin + "/.well-known/oauth-protected-resource",
		},
	})
}

func serveHealth(w http.ResponseWriter, _ *http.Request) {
	sendJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

func (c Config) serveReadiness(w http.ResponseWriter, r *http.Request) {
	if err := c.Ops.Upkeep.Ready(r.Context()); err != nil {
		c.Log.Warn("not ready", "error", err)
		sendJSON(w, http.StatusServiceUnavailable, map[string]string{"status": "not ready"})
		return
	}
	sendJSON(w, http.StatusOK, map[string]string{"status": "ready"})
}
