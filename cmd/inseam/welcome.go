package main

import (
	"context"
	"runtime"
	"strings"

	"inseam/cmd/inseam/node"
	"inseam/oauth/protocol"
	"inseam/storage/model"
)

// welcome tells the person what is served, and how to connect an agent.
func (a *app) welcome(ctx context.Context, n *node.Node, hosts []*model.Host) error {
	setup, err := n.Auth.Logins.SetupLink(ctx)
	if err != nil {
		a.log.Warn("the link that sets up the owner could not be made", "error", err)
	}
	endpoint := n.Origin + protocol.MCPPath
	result := map[string]string{"url": n.Origin, "endpoint": endpoint}
	if setup != "" {
		result["setup"] = n.Origin + setup
	}
	return a.print(result, func(p *page) {
		p.line("inseam is serving at %s", n.Origin)
		for _, h := range hosts {
			p.row("", h.Name, h.Location, map[bool]string{true: "writable", false: "read-only"}[h.Writable])
		}
		if setup != "" {
			p.line("")
			p.line("Set up your sign-in first (the link works once):")
			p.row("", result["setup"])
		}
		p.line("")
		p.line("Connect an agent to %s", endpoint)
		p.row("", "Claude Code", "claude mcp add --transport http --scope user inseam "+endpoint)
		p.row("", "A desktop client", "have it run: inseam mcp"+a.repeatedFlags())
		p.row("", "A script", "send a bearer token from: inseam token create NAME"+a.repeatedFlags())
		p.line("")
	})
}

// repeatedFlags are those that another command needs to act where this one does.
func (a *app) repeatedFlags() (flags string) {
	if a.data != defaultDataDir() {
		flags += " --data " + quoted(a.data)
	}
	if a.as.Network != "" {
		flags += " --network " + a.as.Network
	}
	if a.as.User != "" {
		flags += " --user " + quoted(a.as.User)
	}
	return flags
}

// quoted makes text one word for the system's shell.
func quoted(text string) string {
	if runtime.GOOS == "windows" {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
