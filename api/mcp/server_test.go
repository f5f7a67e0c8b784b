package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"inseam/api/ops"
	"inseam/api/ops/opstest"
	"inseam/api/tools"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

func TestMain(m *testing.M) {
	extract.RunWorker()
	os.Exit(m.Run())
}

// fixture is our server, and the SDK's own over the same tools.
type fixture struct {
	*opstest.Server
	ours, reference http.Handler
	// recheck is the error of each Recheck.
	recheck func() error
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{Server: opstest.New(t), recheck: func() error { return nil }}
	f.Folder("notes", map[string]string{"a.md": strings.Repeat("A \"quokka\" came by.\n", 2000)})
	f.Sync("notes")
	c := f.Agent("test", model.AllScopes)
	s := New(Config{Ops: f.Service, Tools: tools.All(f.Service), Version: "1", Log: slog.Default(), Observe: func(string, time.Duration, error) {}})
	f.ours = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.ServePost(w, r, c, func() (ops.Caller, error) { return c, f.recheck() })
	})
	reference := sdk.NewServer(s.info, &sdk.ServerOptions{
		Capabilities: capabilities, SupportedProtocolVersions: Versions, Instructions: f.PadFolder(c),
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	for i, tool := range s.Tools {
		reference.AddTool(s.definitions[i], func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			var arguments any
			_ = json.Unmarshal(r.Params.Arguments, &arguments) // There may be none.
			value, text, err := s.run(ctx, c, tool, arguments)
			if err != nil {
				value, text = nil, model.Describe(err)
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, StructuredContent: value, IsError: err != nil}, nil
		})
	}
	f.reference = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return reference }, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	return f
}

// post takes the values of the version, method and name headers, as far as given.
func post(to http.Handler, accept, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(body))
	r.Header = http.Header{"Content-Type": {jsonType}, "Accept": {accept}}
	for i, value := range headers {
		r.Header.Set([]string{versionHeader, methodHeader, nameHeader}[i], value)
	}
	w := httptest.NewRecorder()
	to.ServeHTTP(w, r)
	return w
}

func call(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":{%s}}`, method, params)
}

func meta(version string) string {
	return fmt.Sprintf(`"_meta":{%q:%q,%q:{}}`, sdk.MetaKeyProtocolVersion, version, sdk.MetaKeyClientCapabilities)
}

const (
	newest = "2026-07-28"
	read   = `"name":"read","arguments":{"address":"notes/a.md"}`
)

func TestRepliesAreThoseOfTheSDKsServer(t *testing.T) {
	f := newFixture(t)
	hello := `,"capabilities":{},"clientInfo":{"name":"test","version":"1"}`
	for _, test := range [][]string{
		{call("initialize", `"protocolVersion":"2025-06-18"`+hello)},
		{call("initialize", `"protocolVersion":"1999-01-01"`+hello)},
		{call("initialize", `"protocolVersion":"`+newest+`"`+hello)},
		{call("initialize", `"protocolVersion":"`+newest+`"`+hello+","+meta(newest)), newest, "initialize"},
		{call("server/discover", meta(newest)), newest, "server/discover"},
		{call("server/discover", ""), "2025-11-25"},
		{call("ping", "")},
		{call("ping", meta(newest)), newest, "ping"},
		{call("no/such", meta(newest)), newest, "no/such"},
		{`{"jsonrpc":"2.0","method":"notifications/initialized"}`},
		{`{"jsonrpc":"2.0","id":"an id","method":"ping"}`},
		{call("tools/call", read)},
		{call("tools/call", read), "2025-11-25"},
		{call("tools/call", `"name":"read","arguments":[]`)},
		{call("tools/call", read+","+meta("2025-11-25")), "2025-11-25"},
		{call("tools/call", read+","+meta(newest)), newest, "tools/call", "read"},
		{call("tools/call", read+","+meta(newest)), newest, "tools/call", "=?base64?cmVhZA==?="},
		{call("tools/call", `"name":"read",`+meta(newest)), newest, "tools/call", "read"},
		{call("tools/call", read+","+meta(newest)), newest, "tools/call", "write"},
		{call("tools/call", read+","+meta(newest)), newest, "tools/call"},
		{call("tools/call", read+","+meta(newest)), newest, "tools/list", "read"},
		{call("tools/call", read+","+meta(newest)), newest},
		{call("tools/call", read+","+meta(newest)), "2025-11-25"},
		{call("tools/call", read+","+meta(newest))},
		{call("tools/call", read), newest, "tools/call", "read"},
		{call("tools/call", read+`,"_meta":{"`+sdk.MetaKeyProtocolVersion+`":"`+newest+`"}`), newest, "tools/call", "read"},
		{call("tools/call", read+","+meta("2099-01-01")), "2099-01-01", "tools/call", "read"},
		{call("tools/list", "")},
		{call("tools/list", meta(newest)), newest, "tools/list"},
	} {
		gist := func(to http.Handler) (reply struct {
			Status     int
			ID, Result any
			Error      struct{ Code, Data any }
		}) {
			w := post(to, "*/*", test[0], test[1:]...)
			_ = json.Unmarshal(w.Body.Bytes(), &reply) // A notification has no reply.
			if result, _ := reply.Result.(map[string]any); result["tools"] != nil {
				result["tools"] = len(result["tools"].([]any)) // The SDK sorts them.
			}
			reply.Status = w.Code
			return reply
		}
		if got, want := gist(f.ours), gist(f.reference); !reflect.DeepEqual(got, want) {
			t.Errorf("%q\n got %.600s\nwant %.600s", test, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
		}
	}
}

func TestAnUnknownToolIsAProtocolErrorInTheNewestVersion(t *testing.T) {
	f := newFixture(t)
	if got := post(f.ours, "*/*", call("tools/call", `"name":"nope",`+meta(newest)), newest, "tools/call", "nope").Body.String(); !strings.Contains(got, `"id":7,"error":{"code":-32602`) {
		t.Error(got)
	}
	if got := post(f.ours, "*/*", call("tools/call", `"name":"nope"`)).Body.String(); !strings.Contains(got, `"isError":true`) {
		t.Error(got)
	}
}

func TestALargeBatchRunsInOrderWhileItsTokenLasts(t *testing.T) {
	f := newFixture(t)
	checks := 0
	f.recheck = func() error {
		checks++
		return map[bool]error{true: errors.New("revoked")}[checks > 2]
	}
	text := strings.Repeat("long, [long] ", 50_000)
	write := call("tools/call", `"name":"write","arguments":{"address":"notes/b.md","content":"`+text+`"}`)
	get := call("tools/call", `"name":"get","arguments":{"address":"notes/b.md"}`)
	body := post(f.ours, streamType, " [\n"+write+" ,\t"+get+`, {"jsonrpc":"2.0","method":"notifications/x"},`+get+"] ").Body.String()
	var replies []struct{ Result json.RawMessage }
	data, _ := strings.CutPrefix(body, eventStart)
	if err := json.Unmarshal([]byte(data), &replies); err != nil || len(replies) != 3 || !strings.HasSuffix(body, "]"+eventEnd) {
		t.Fatalf("%v: %.500s", err, body)
	}
	for i, want := range []string{`"created":true`, fmt.Sprint(`"size":`, len(text)), "forbidden: "} {
		if !strings.Contains(string(replies[i].Result), want) {
			t.Errorf("reply %d lacks %s: %s", i, want, replies[i].Result)
		}
	}
}

func FuzzABatchIsSplitIntoItsMessages(f *testing.F) {
	for _, seed := range []string{`[1]`, ` [ {"a":"],"} , "x\"" ,[[]],null, -1e3 ] `, `[]`, `[1,]`, `[1] 2`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, batch []byte) {
		var want []json.RawMessage
		valid := json.Unmarshal(batch, &want) == nil && len(want) > 0 && len(want) <= maxMessages
		if !isBatch(batch) {
			return
		}
		spans, refused := split(batch)
		if valid != (refused == nil) || valid && len(spans) != len(want) {
			t.Fatalf("%d messages, %+v", len(spans), refused)
		}
		for i, s := range spans {
			if !bytes.Equal(batch[s.start:s.end], want[i]) {
				t.Errorf("message %d is %s, want %s", i, batch[s.start:s.end], want[i])
			}
			if r, refused := parse(want[i]); (r == nil) == (refused == nil) {
				t.Errorf("%s is both or neither a call and refused", want[i])
			}
		}
	})
}

func TestRelayedRepliesAreWholeLines(t *testing.T) {
	in := `{"id":"waits"}` + "\n" + strings.Repeat(`{"id":"long"}`+"\r\n\n"+`{"id":"short"}`+"\n", 20) + `{"id":"fails"}` + "\n" +
		strings.Repeat("x", MaxRequest+1) + "\n" + `{"method":"notifications/cancelled","params":{"requestId":"waits"}}`
	var out strings.Builder
	err := Relay(t.Context(), strings.NewReader(in), &out, func(ctx context.Context, message []byte, w io.Writer) (err error) {
		switch id := strings.Split(string(message), `"`)[3]; id {
		case "waits":
			<-ctx.Done()
			return ctx.Err()
		case "fails":
			_, _ = io.WriteString(w, "half a reply")
			return errors.New("the server left")
		default:
			for range map[string]int{"long": 40, "short": 1}[id] {
				_, err = io.WriteString(w, strings.Repeat(id[:1], 64<<10))
			}
			return err
		}
	})
	counts := map[string]int{}
	for line := range strings.Lines(out.String()) {
		if strings.Trim(line, line[:1]) == "\n" {
			line = fmt.Sprint(line[:1], len(line)>>16)
		}
		counts[line[:min(len(line), 29)]]++
	}
	if want := map[string]int{"l40": 20, "s1": 20, `{"jsonrpc":"2.0","id":"fails"`: 1, `{"jsonrpc":"2.0","id":null,"e`: 1}; err != nil || !reflect.DeepEqual(counts, want) {
		t.Errorf("got %v, %v", counts, err)
	}
}

// BenchmarkCall shows what the SDK's server would cost.
func BenchmarkCall(b *testing.B) {
	f := newFixture(b)
	for server, handler := range map[string]http.Handler{"ours": f.ours, "SDK": f.reference} {
		for tool, params := range map[string]string{"hosts": `"name":"hosts"`, "read": read} {
			b.Run(tool+"/"+server, func(b *testing.B) {
				for b.Loop() {
					post(handler, "*/*", call("tools/call", params))
				}
			})
		}
	}
}
