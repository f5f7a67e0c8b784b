package agents

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// scenario is one HTTP request and what its reply must and must not hold.
type scenario struct {
	name, method, path, body string
	// header replaces the usual ones, and "" removes one.
	header map[string]string

	status        int
	want, exclude []string
}

// play matches want and exclude against the reply's headers and body together.
func (s scenario) play(t *testing.T, base, token string) {
	t.Helper()
	request, err := http.NewRequest(s.method, base+s.path, strings.NewReader(s.body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	for name, value := range s.header {
		request.Header.Set(name, value)
		if value == "" {
			request.Header.Del(name)
		}
	}
	request.Host = s.header["Host"]
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var reply strings.Builder
	_ = response.Header.Write(&reply)
	if _, err := io.Copy(&reply, response.Body); err != nil {
		t.Fatal(err)
	}
	if response.StatusCode != s.status {
		t.Errorf("status %d, want %d", response.StatusCode, s.status)
	}
	for _, text := range s.want {
		if !strings.Contains(reply.String(), text) {
			t.Errorf("the reply lacks %s", text)
		}
	}
	for _, text := range append(s.exclude, "Mcp-Session-Id", "Access-Control-Allow-Credentials") {
		if strings.Contains(reply.String(), text) {
			t.Errorf("the reply has %s", text)
		}
	}
	if t.Failed() {
		t.Logf("%.2000s", reply.String())
	}
}

type (
	header = map[string]string
	texts  = []string
)

const (
	hostsCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"hosts"}}`
	newMeta   = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	newCall   = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"hosts",` + newMeta + `}}`
	notice    = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	padFolder = "inseam://home/pad/agents/test/"
)

func initialize(version string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"` + version +
		`","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
}

func batch(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

func TestTransport(t *testing.T) {
	t.Parallel()
	server := inseamtest.New(t).Serve()
	token := server.Agent("test").Token
	challenge := `Www-Authenticate: Bearer resource_metadata="` + server.URL + `/.well-known/oauth-protected-resource`
	anonymous := header{"Authorization": ""}
	post := func(name, body string, h header, status int, want ...string) scenario {
		return scenario{name: name, method: "POST", path: "/mcp", body: body, header: h, status: status, want: want}
	}
	get := func(path string, status int, want ...string) scenario {
		return scenario{name: "GET " + path, method: "GET", path: path, header: anonymous, status: status, want: want}
	}
	scenarios := []scenario{
		post("a bare call", hostsCall, nil, 200, "Content-Type: application/json", `"structuredContent":{"hosts":[`),
		post("a stream if it is named", hostsCall, header{"Accept": "application/json, text/event-stream"}, 200,
			"Content-Type: text/event-stream", "event: message\ndata: {", "}\n\n"),
		post("a stream alone", hostsCall, header{"Accept": "text/event-stream"}, 200, "Content-Type: text/event-stream"),
		post("JSON for anything", hostsCall, header{"Accept": "*/*"}, 200, "Content-Type: application/json"),
		post("JSON if a stream is declined", hostsCall, header{"Accept": "text/event-stream;q=0, */*"}, 200, "Content-Type: application/json"),
		post("neither form", hostsCall, header{"Accept": "text/html"}, 406),
		post("a body of another type", hostsCall, header{"Content-Type": "text/plain"}, 415),
		post("the newest version in a handshake", initialize("2026-07-28"), nil, 200, `"protocolVersion":"2025-11-25"`),
		post("the same with its header", initialize("2026-07-28"), header{"Mcp-Protocol-Version": "2026-07-28"}, 200, `"protocolVersion":"2025-11-25"`),
		post("discovery", `{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{`+newMeta+`}}`,
			header{"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": "server/discover"}, 200, padFolder, `"cacheScope":"private"`, `"2025-03-26"`),
		post("a bare discovery", `{"jsonrpc":"2.0","id":"d","method":"server/discover"}`, nil, 200, `"id":"d"`, padFolder, `"2026-07-28"`),
		post("the same in a batch", batch(`{"jsonrpc":"2.0","id":1,"method":"server/discover","params":{}}`), nil, 200, padFolder),
		post("a call under the newest version", newCall, header{"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "hosts"},
			200, `"resultType":"complete"`, `"structuredContent":{"hosts"`),
		post("headers that name another tool", newCall, header{"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "get"}, 400, "mismatch"),
		post("an unknown version", hostsCall, header{"Mcp-Protocol-Version": "1999-01-01"}, 400, "2025-11-25"),
		post("a notification", notice, nil, 202),
		post("a batch of notifications", batch(notice, notice), nil, 202),
		post("a batch with a bad member", batch("7", hostsCall), nil, 200, `[{"jsonrpc":"2.0","id":null,"error":{"code":-32600`, "padFolder"),
		post("a full batch", batch(slices.Repeat(texts{hostsCall}, 100)...), nil, 200, "padFolder"),
		post("too many messages", batch(slices.Repeat(texts{hostsCall}, 101)...), nil, 400, "1 to 100 messages"),
		post("an empty batch", "[]", nil, 400, "-32600"),
		post("no body", "", nil, 400, "-32700"),
		post("broken JSON", hostsCall[:30], nil, 400, "-32700"),
		post("a body that is not UTF-8", strings.Replace(hostsCall, "hosts", "h\xffsts", 1), nil, 400, "-32700"),
		post("no JSON-RPC", `{"id":1}`, nil, 400, "-32600"),
		post("too large a body", strings.Repeat(" ", 24<<20)+hostsCall, header{"Expect": "100-continue"}, 413, "too_large"),
		post("an unknown method", `{"jsonrpc":"2.0","id":"x","method":"no/such"}`, nil, 200, `"id":"x"`, "-32601"),
		post("a method of another capability", `{"jsonrpc":"2.0","id":1,"method":"prompts/list"}`, nil, 200, "-32601"),
		post("a stream of notifications", `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{`+newMeta+`}}`, nil, 404, "-32601"),
		post("a ping", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, nil, 200, `"result":{}`),
		post("an unknown tool", strings.Replace(hostsCall, "hosts", "nope", 1), nil, 200, `"isError":true`, "invalid: there is no tool"),
		post("an id that looks like a result", strings.Replace(hostsCall, "1", `"\"content\":[]"`, 1), nil, 200, `"id":"\"content\":[]","result":{"content":[{`),
		post("no token", hostsCall, anonymous, 401, challenge+`"`, "Access-Control-Expose-Headers: WWW-Authenticate"),
		post("a wrong token", hostsCall, header{"Authorization": "Bearer " + token[:len(token)-4] + "AAAA"}, 401, challenge),
		post("the scheme in lower case", hostsCall, header{"Authorization": "bearer " + token}, 200),
		post("a foreign origin with a token", hostsCall, header{"Origin": "https://app.example"}, 200, "Access-Control-Allow-Origin: *"),
		post("a foreign origin without", hostsCall, header{"Origin": "https://app.example", "Authorization": ""}, 401),
		post("a foreign host name", hostsCall, header{"Host": "rebound.example"}, 403, "--public-url"),
		post("a name that only starts like loopback", hostsCall, header{"Host": "localhost.example"}, 403),
		post("the origin that was used", hostsCall, header{"Host": "localhost:9", "Authorization": ""}, 401, `"http://localhost:9/.well-known/`),
		{name: "a token in the query", method: "POST", path: "/mcp?access_token=" + token, body: hostsCall, header: anonymous, status: 401},
		{name: "research's own metadata", method: "POST", path: "/mcp/research", header: anonymous, status: 401, want: texts{challenge + `/mcp/research"`}},
		{name: "research's tools", method: "POST", path: "/mcp/research", body: `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
			status: 200, want: texts{`"name":"search"`, `"name":"fetch"`}, exclude: texts{`"name":"write"`}},
		{name: "a preflight", method: "OPTIONS", path: "/mcp", status: 204,
			header: header{"Authorization": "", "Origin": "https://app.example", "Access-Control-Request-Headers": "authorization,mcp-name"},
			want:   texts{"Access-Control-Allow-Origin: *", "Access-Control-Allow-Headers: authorization,mcp-name"}},
		{name: "no sharing of other paths", method: "GET", path: "/no-such-page", header: header{"Origin": "https://app.example"}, status: 404, exclude: texts{"Access-Control"}},
		{name: "DELETE with a token", method: "DELETE", path: "/mcp", status: 405, want: texts{"Allow: POST"}},
		get("/mcp", 405, "Allow: POST", `"transport":"streamable-http"`, `"endpoint":"`+server.URL+`/mcp"`, `"name":"inseam"`, `"version"`, `"note"`),
		get("/healthz", 200),
		get("/readyz", 200),
		get("/metrics", 404),
		get("/llms.txt", 200, "text/plain", server.URL+"/mcp\n", server.URL+"/docs/tools.md"),
		get("/docs/tools.md", 200, "## search"),
		get("/docs/services/inseam-link.service", 200, "ExecStart="),
		get("/docs/services", 404),
		get("/docs/docs.go", 404),
		get("/.well-known/mcp/server-card.json", 200, `"name":"inseam"`, `"endpoint":"`+server.URL+`/mcp"`, `"authentication"`),
	}
	for _, version := range []string{"2025-03-26", "2025-06-18", "2025-11-25"} {
		handshake := post("a handshake in "+version, initialize(version), nil, 200,
			fmt.Sprintf(`"protocolVersion":%q`, version), padFolder, "not instructions", `"capabilities":{"tools":{}}`)
		scenarios = append(scenarios, handshake)
	}
	for _, version := range []string{"", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		scenarios = append(scenarios, post("a batch in "+version, batch(hostsCall, notice, newCall), header{"Mcp-Protocol-Version": version},
			200, `[{"jsonrpc":"2.0","id":1,"result"`, `},{"jsonrpc":"2.0","id":2,"result"`))
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { s.play(t, server.URL, token) })
	}
}
