//go:build integration

package agents

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"inseam/api/ops"
	"inseam/api/tools"
	"inseam/cmd/inseam/inseamtest"
)

func runClient(t *testing.T, program string, arguments ...string) inseamtest.Result {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, arguments...)
	cmd.Stderr, cmd.Env = &stderr, append(os.Environ(), "HOME="+t.TempDir())
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, output, &stderr)
	}
	return inseamtest.Result{Text: strings.TrimSpace(string(output))}
}

func TestTheTypeScriptClientsUseEveryTool(t *testing.T) {
	t.Parallel()
	_, agent, _ := served(t, files{"plan.md": "quarterly budget"})
	script, _ := json.Marshal([]args{
		{"name": "hosts", "arguments": args{}},
		{"name": "search", "arguments": args{"q": "budget"}},
		{"name": "get", "arguments": args{"address": "notes/plan.md"}},
		{"name": "list", "arguments": args{"prefix": "notes/"}},
		{"name": "write", "arguments": args{"address": "notes/a.md", "content": "é \"🦊\"\u2028"}},
		{"name": "edit", "arguments": args{"address": "notes/a.md", "append": "<more>"}},
		{"name": "move", "arguments": args{"address": "notes/a.md", "to": "notes/b.md"}},
		{"name": "read", "arguments": args{"address": "notes/a.md"}},
		{"name": "grep", "arguments": args{"pattern": "more"}},
		{"name": "delete", "arguments": args{"address": "notes/b.md"}},
		{"name": "changes", "arguments": args{"limit": 1}},
		{"name": "connect_host", "arguments": args{"kind": "git"}},
		{"name": "connect_status", "arguments": args{"request": "x"}},
		{"name": "disconnect_host", "arguments": args{"host": "notes"}},
	})
	for _, generation := range []string{"v1", "v2", "v2-stateless"} {
		r := runClient(t, "node", "testdata/client.cjs", generation, agent.Endpoint, agent.Token, string(script))
		expect(t, r, "hosts.padFolder", padFolder, "search.hits.*.address", at("plan.md"), "get.record.size", "16", "list.entries.*.address", at("plan.md"),
			"write.entry.created", "true", "edit.entry.created", "false", "move.entry.address", at("b.md"), "read.text", "é \"🦊\"\u2028<more>",
			"grep.matches.*.address", at("b.md"), "delete.address", at("b.md"), "changes.more", "true", "connect_host.kinds.*.kind", "git")
		if len(r.Strings("tools.*.name")) != len(tools.All(new(ops.Service))) || !strings.HasSuffix(r.Get("instructions"), padFolder) ||
			!strings.HasPrefix(r.Get("connect_status"), "not_found:") || r.Get("disconnect_host.url") == "" {
			t.Errorf("%s got %s", generation, r.Text)
		}
	}
}

func TestTheInspectorAcceptsTheSchemasAndCallsTools(t *testing.T) {
	t.Parallel()
	_, agent, _ := served(t, files{"plan.md": "quarterly budget"})
	inspect := func(endpoint string, flags ...string) inseamtest.Result {
		return runClient(t, "mcp-inspector", append([]string{"--cli", endpoint, "--transport", "http", "--header", "Authorization: Bearer " + agent.Token}, flags...)...)
	}
	expect(t, inspect(agent.Endpoint+"/research", "--method", "tools/list", "--strict"), "tools.*.name", "search fetch")
	expect(t, inspect(agent.Endpoint, "--method", "tools/list", "--strict"), "tools."+strconv.Itoa(len(tools.All(new(ops.Service)))-1)+".name", "disconnect_host")
	expect(t, inspect(agent.Endpoint, "--method", "tools/call", "--tool-name", "search", "--tool-arg", "q=budget", "topK=1"),
		"structuredContent.hits.*.address", at("plan.md"))
}

// The conformance scenarios that apply to a stateless server of tools, each with
// those of its checks that need the suite's own tools, prompts or resources.
var conformanceScenarios = map[string][]string{
	"server-initialize":        nil,
	"ping":                     nil,
	"tools-list":               nil,
	"dns-rebinding-protection": nil,
	"http-header-validation":   nil,
	"caching":                  {"sep-2549-prompts-list-caching-hints", "sep-2549-resources-list-caching-hints", "sep-2549-resources-templates-list-caching-hints"},
	"server-stateless": {
		"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400",
		"sep-2575-http-server-no-independent-requests-on-stream", "sep-2575-server-no-log-without-loglevel",
	},
}

func TestConformance(t *testing.T) {
	t.Parallel()
	server, agent, _ := served(t, nil)
	// The suite cannot send a token.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: server.Address})
		r.Out.Host = r.In.Host
		// The proxy's server closes the body when the reply starts, which can cut a quick one off.
		if r.Out.Body != nil {
			body, _ := io.ReadAll(r.Out.Body)
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
		}
		r.Out.Header.Set("Authorization", "Bearer "+agent.Token)
	}})
	defer proxy.Close()
	for name, excused := range conformanceScenarios {
		dir := t.TempDir()
		// Its exit code counts the excused checks too.
		output, err := exec.CommandContext(t.Context(), "conformance", "server", "--url", proxy.URL+"/mcp", "--scenario", name, "-o", dir).CombinedOutput()
		reports, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
		if len(reports) != 1 {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		var checks []struct{ ID, Status, ErrorMessage string }
		if text, _ := os.ReadFile(reports[0]); json.Unmarshal(text, &checks) != nil || !bytes.Contains(text, []byte(`"SUCCESS"`)) {
			t.Errorf("%s passed no check:\n%s", name, output)
		}
		for _, check := range checks {
			if (check.Status == "FAILURE" || check.Status == "WARNING") && !slices.Contains(excused, check.ID) {
				t.Errorf("%s: %+v", name, check)
			}
		}
	}
}
