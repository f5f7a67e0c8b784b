package agents

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"inseam/cmd/inseam/inseamtest"
)

// desktop is the official Go client on `inseam mcp`.
type desktop struct {
	*sdk.ClientSession
	t *testing.T
}

func startDesktop(t *testing.T, site *inseamtest.Site, flags ...string) desktop {
	t.Helper()
	command := site.Command(append([]string{"mcp", "--listen", "127.0.0.1:0"}, flags...)...)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: command}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return desktop{session, t}
}

func (d desktop) call(tool string, arguments args) string {
	d.t.Helper()
	result, err := d.CallTool(d.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return err.Error()
	}
	text, _ := result.Content[0].(*sdk.TextContent)
	return text.Text
}

func (d desktop) finds(word string) {
	d.t.Helper()
	inseamtest.Eventually(d.t, "the client finds "+word, func() bool {
		found := d.call("search", args{"q": word})
		if !strings.HasPrefix(found, `{"hits"`) {
			d.t.Fatal(found)
		}
		return strings.Contains(found, word+".md")
	})
}

func TestDesktopClientsShareAStoreAndOutliveItsHolder(t *testing.T) {
	t.Parallel()
	site, dir := synced(t, files{"first.md": "text"})
	first, second := startDesktop(t, site), startDesktop(t, site, "--name", "editor", "--scopes", "search")
	first.finds("first")
	if refused := second.call("read", args{"address": "notes/first.md"}); !strings.HasPrefix(refused, "forbidden:") {
		t.Errorf("a read without the scope gave %s", refused)
	}
	if told := second.InitializeResult().Instructions; !strings.HasSuffix(told, "inseam://home/pad/agents/editor/") {
		t.Errorf("the instructions are %s", told)
	}

	if err := first.Close(); err != nil {
		t.Errorf("the holder ended with %v", err)
	}
	inseamtest.WriteFile(t, dir+"/second.md", "text")
	second.finds("second")

	server := site.Serve()
	inseamtest.WriteFile(t, dir+"/third.md", "text")
	second.finds("third")

	server.Kill()
	inseamtest.WriteFile(t, dir+"/fourth.md", "text")
	second.finds("fourth")

	site.Must("token", "revoke", "editor")
	if refused := second.call("hosts", nil); !strings.Contains(refused, "revoked") {
		t.Errorf("a revoked grant gave %s", refused)
	}
}

func TestPipedMessagesAreAllAnswered(t *testing.T) {
	t.Parallel()
	site, _ := synced(t, nil)
	lines := []string{initialize("2025-06-18"), notice, "", "not json", strings.Repeat("x", 24<<20+1), batch(hostsCall), newCall}
	o := site.Feed(strings.Join(lines, "\r\n"), "mcp", "--listen", "127.0.0.1:0")
	for _, want := range []string{`"protocolVersion":"2025-06-18"`, "-32700", "too_large", `[{"jsonrpc":"2.0","id":1,`, `"resultType":"complete"`} {
		if o.Code != 0 || strings.Count(o.Stdout, "\n") != 5 || !strings.Contains(o.Stdout, want) {
			t.Errorf("want %s among five replies, got %+v", want, o)
		}
	}
}
