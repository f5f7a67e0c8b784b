package web

import (
	"encoding/base64"
	"encoding/json"
	"html/template"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"inseam/hostsync/guard"
	"inseam/oauth/grant"
	"inseam/oauth/protocol"
	"inseam/storage/model"
)

const (
	connectPath = agentsPath + "/connect"
	// newlyConnected is how long the page shows how a new agent is doing.
	newlyConnected = time.Hour
	arrivalsShown  = 3
)

// client is a program whose steps are in templates/connect.html.
type client struct{ ID, Name string }

var clients = []client{
	{"claude-code", "Claude Code"}, {"claude-desktop", "Claude Desktop"}, {"claude-ai", "claude.ai"}, {"chatgpt", "ChatGPT"},
	{"cursor", "Cursor"}, {"vs-code", "VS Code"}, {"codex", "Codex"}, {"other", "Something else"},
}

type connectPage struct {
	Clients  []client
	Client   client
	Endpoint string
	// Public says that the server may be reachable from a vendor's cloud.
	Public bool
	// Config is the client's own file, and Install a link that opens the client.
	Config  string
	Install template.URL
	// Arrivals are the agents that were just approved.
	Arrivals []grant.Grant
}

type object = map[string]any

func (s *agentPages) showConnect(v *visit) error {
	data := connectPage{Clients: clients, Endpoint: v.caller.Origin + protocol.MCPPath, Public: v.cookies.secure() && !isLoopback(v.caller.Origin)}
	data.Client = clients[max(slices.IndexFunc(clients, func(c client) bool { return c.ID == v.query.Get("client") }), 0)]
	switch data.Client.ID {
	case "claude-desktop":
		// The command acts as the first owner, and nobody else is shown the server's paths.
		if v.person.ID == s.people.FirstOwner().ID {
			data.Config = configFile("mcpServers", s.localCommand(v))
		}
	case "cursor":
		server := object{"url": data.Endpoint}
		data.Config = configFile("mcpServers", server)
		data.Install = template.URL("cursor://anysphere.cursor-deeplink/mcp/install?name=inseam&config=" +
			url.QueryEscape(base64.StdEncoding.EncodeToString(encode(server, ""))))
	case "vs-code":
		server := object{"type": "http", "url": data.Endpoint}
		data.Config = configFile("servers", server)
		server["name"] = "inseam"
		data.Install = template.URL("vscode:mcp/install?" + url.QueryEscape(string(encode(server, ""))))
	}
	grants, err := s.grants.List(v.person.ID)
	if err != nil {
		return err
	}
	for _, g := range grants {
		if g.Link == nil && s.store.Now().Sub(g.Created) < newlyConnected && len(data.Arrivals) < arrivalsShown {
			data.Arrivals = append(data.Arrivals, g)
		}
	}
	return v.render("connect", data)
}

// localCommand has whole paths, since a desktop app does not get the shell's environment.
func (s *agentPages) localCommand(v *visit) object {
	program, err := os.Executable()
	if err != nil {
		program = "inseam"
	}
	data, _ := filepath.Abs(s.store.Dir()) // The store was opened by this path.
	args := []string{"mcp", "--data", data}
	if v.in.Name != model.HomeNetwork {
		args = append(args, "--network", v.in.Name)
	}
	return object{"command": program, "args": args}
}

func configFile(key string, server object) string {
	return string(encode(object{key: object{"inseam": server}}, "  "))
}

// encode takes only maps and lists of strings, which always encode.
func encode(value object, indent string) (text []byte) {
	if indent == "" {
		text, _ = json.Marshal(value)
	} else {
		text, _ = json.MarshalIndent(value, "", indent)
	}
	return text
}

// isLoopback reports whether only the server's own machine can reach an origin.
func isLoopback(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && guard.IsLoopback(u.Hostname())
}
