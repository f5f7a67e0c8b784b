package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"inseam/cmd/bench/workload"
)

// Args are the arguments of a tool.
type Args map[string]any

// Agent is a client of inseam's MCP endpoint, with the headers that the official clients send.
type Agent struct {
	*client
	mode string
}

func newAgent(address, token string) Agent {
	return Agent{client: &client{address: address, header: jsonHeader + "Accept: application/json, text/event-stream\r\n" +
		"Mcp-Protocol-Version: 2025-11-25\r\nAuthorization: Bearer " + token + "\r\n"}}
}

// Call runs a tool, and decodes its result into result unless that is nil.
func (a Agent) Call(tool string, args Args, result any) error {
	reply, err := a.call(tool, encode(args))
	if err != nil || result == nil {
		return err
	}
	var message struct {
		Result struct{ StructuredContent any }
	}
	message.Result.StructuredContent = result
	// In an event stream the message follows "data:".
	return json.NewDecoder(bytes.NewReader(reply[bytes.IndexByte(reply, '{'):])).Decode(&message)
}

func (a Agent) call(tool string, args []byte) ([]byte, error) {
	reply, err := a.do(http.MethodPost, "/mcp",
		fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, args))
	// Quotes inside strings are escaped, so no document's text can look like these.
	if err == nil && (!bytes.Contains(reply, []byte(`"structuredContent":`)) || bytes.Contains(reply, []byte(`"isError":true`))) {
		err = fmt.Errorf("tool %s: %.500s", tool, reply)
	}
	return reply, err
}

// Time implements Searcher.
func (a Agent) Time(queries []string) ([]time.Duration, int, error) {
	return timeEach(queries, a.Search)
}

// Search returns the number of hits.
func (a Agent) Search(query string) (int, error) {
	reply, err := a.call("search", fmt.Appendf(nil, `{"q":%s}`, encode(query)))
	return bytes.Count(reply, []byte(`"score":`)), err
}

// InMode returns a client whose Rank and Snippets name a mode.
func (a Agent) InMode(mode string) Agent { return Agent{a.client, mode} }

func (a Agent) searchFor(query string) Args {
	if a.mode == "" {
		return Args{"q": query}
	}
	return Args{"q": query, "mode": a.mode}
}

// Rank returns the addresses that a search finds, best first.
func (a Agent) Rank(query string) ([]string, error) {
	var result struct{ Hits []struct{ Address string } }
	err := a.Call("search", a.searchFor(query), &result)
	addresses := make([]string, len(result.Hits))
	for i, hit := range result.Hits {
		addresses[i] = hit.Address
	}
	return addresses, err
}

// Snippets returns all that a search shows, starting with the first hit's.
func (a Agent) Snippets(query string) (all []workload.Snippet, err error) {
	var result struct {
		Hits []struct {
			Address, Snippet string
			Meta             struct{ Line int }
			Passages         []struct {
				Snippet string
				Line    int
			}
		}
	}
	err = a.Call("search", a.searchFor(query), &result)
	for _, hit := range result.Hits {
		all = append(all, workload.Snippet{Address: hit.Address, Text: hit.Snippet, Line: hit.Meta.Line})
		for _, p := range hit.Passages {
			all = append(all, workload.Snippet{Address: hit.Address, Text: p.Snippet, Line: p.Line})
		}
	}
	return all, err
}

// Grep returns the number of lines that hold text, through all pages.
func (a Agent) Grep(text string) (lines int, err error) {
	args := Args{"pattern": text, "literal": true, "limit": 1000}
	for {
		var page struct {
			Matches []struct{}
			More    bool
			Next    string
		}
		err := a.Call("grep", args, &page)
		if lines += len(page.Matches); err != nil || !page.More {
			return lines, err
		}
		args["after"] = page.Next
	}
}

// Host is the state of one host.
type Host struct {
	ID, State, Reason string
	Items             int
	Counts            struct{ Indexed, Pending, Failed int }
}

// Hosts returns every host but the pad.
func (a Agent) Hosts() (all []Host, err error) {
	for args := (Args{}); ; {
		var page struct {
			Hosts []Host
			Next  string
		}
		err := a.Call("hosts", args, &page)
		all = append(all, page.Hosts...)
		if page.Next == "" {
			return slices.DeleteFunc(all, func(h Host) bool { return h.ID == "pad" }), err
		}
		args["after"] = page.Next
	}
}

// Indexed returns how many documents outside the pad are searchable by their text.
func (a Agent) Indexed() (count int, err error) {
	hosts, err := a.Hosts()
	for _, h := range hosts {
		count += h.Counts.Indexed
	}
	return count, err
}
