//go:build integration

package signin

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"inseam/cmd/bench/proc"
	"inseam/cmd/inseam/inseamtest"
)

var authorizeURL = regexp.MustCompile(`http://\S+/oauth/authorize\?\S+`)

// attend runs a program that prints a URL to approve. It opens that, calls approve,
// tells the program where the browser ended, and returns what it prints afterwards.
func (s *scene) attend(approve func(), program string, arguments ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*inseamtest.Patience)
	defer cancel()
	var stderr, rest bytes.Buffer
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	s.ok(err)
	stdout, err := cmd.StdoutPipe()
	s.ok(err)
	s.ok(cmd.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if link := authorizeURL.FindString(lines.Text()); link != "" {
			s.Open(link)
			approve()
			_, _ = io.WriteString(stdin, s.Location()+"\n") // One with a callback of its own may have ended.
			_ = stdin.Close()
		} else {
			fmt.Fprintln(&rest, lines.Text())
		}
	}
	if err := cmd.Wait(); err != nil {
		s.t.Fatalf("%s: %v\n%s%s", program, err, &rest, &stderr)
	}
	return rest.String()
}

func TestTheTypeScriptClientsSignInAndRefresh(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	s.DisableScripts()
	var folders []string
	for _, generation := range []string{"v1", "v2"} {
		report := inseamtest.Result{Text: s.attend(func() {
			s.signIn()
			s.Sees("Connect TypeScript client?", "127.0.0.1, a program on this computer")
			s.approveNotes()
			s.Sees("back at the client")
		}, "node", "testdata/client.cjs", generation, s.origin+"/mcp", s.callback)}
		s.equal(report.Get("before.hits.*.address")+" "+report.Get("after.hits.*.address")+" "+report.Get("rotated"), plan+" "+plan+" true")
		folders = append(folders, report.Get("padFolder"))
	}
	s.equal(folders[1], folders[0]) // It registered afresh under the same name.
}

func TestThePythonClientSignsInAndCallsATool(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	report := inseamtest.Result{Text: s.attend(func() {
		s.signIn()
		s.Sees("Connect Python client?")
		s.approveNotes()
	}, "python3", "testdata/client.py", s.origin+"/mcp")}
	s.equal(report.Get("hits.*.address"), plan)
}

func TestDoctorTellsWhyAClientsMetadataWasNotFetched(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	// The address guard refuses loopback, as a closed network would any address.
	document := strings.Replace(s.callback, "http:", "https:", 1)
	s.Open(s.origin + "/oauth/authorize?client_id=" + url.QueryEscape(document))
	s.Sees("connect again")
	if report := s.server.Site.Must("doctor"); !strings.Contains(report, `could not fetch "`+document) {
		t.Errorf("doctor says:\n%s", report)
	}
}

func TestTheGoClientSignsInAndRefreshes(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	var first *oauth2.Token
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "<script>alert(1)</script>", RedirectURIs: []string{s.callback}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			s.Open(args.URL)
			s.signIn()
			s.Sees("Connect <script>alert(1)</script>?", "127.0.0.1")
			s.approveNotes()
			back, err := url.Parse(s.Location())
			s.ok(err)
			return &auth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state"), Iss: back.Query().Get("iss")}, nil
		},
		// Without its access token, the client has to refresh at once.
		NewTokenSource: func(ctx context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			first = token
			return config.TokenSource(ctx, &oauth2.Token{RefreshToken: token.RefreshToken}), nil
		},
	})
	s.ok(err)
	transport := &mcp.StreamableClientTransport{Endpoint: s.server.URL + "/mcp/research", OAuthHandler: handler}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	s.ok(err)
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "search", Arguments: inseamtest.Args{"query": "budget"}})
	s.ok(err)
	s.equal(inseamtest.Result{Text: result.Content[0].(*mcp.TextContent).Text}.Get("results.*.id"), plan)
	source, err := handler.TokenSource(t.Context())
	s.ok(err)
	current, err := source.Token()
	s.ok(err)
	if current.RefreshToken == first.RefreshToken {
		t.Error("the refresh token was not rotated")
	}
}

func TestTheConformanceSuitesAuthorizationScenarios(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	free, err := proc.FreeAddress()
	s.ok(err)
	_, port, _ := net.SplitHostPort(free)
	client := s.register(`{"client_name":"Conformance","redirect_uris":["http://127.0.0.1/callback"]}`)
	output := s.attend(func() { s.signIn(); s.Press("[value=approve]") },
		"conformance", "authorization", "--url", s.origin, "--client-id", client, "--resource", s.origin+"/mcp", "--port", port)
	for _, scenario := range []string{"authorization-server-metadata-endpoint", "authorization-code-grant"} {
		if !regexp.MustCompile(scenario + `: [1-9]\d* passed, 0 failed`).MatchString(output) {
			t.Errorf("%s did not pass:\n%s", scenario, output)
		}
	}
}

func TestAScriptSignsInByDeviceCode(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	config := oauth2.Config{
		ClientID: s.register(`{"client_name":"Nightly report","grant_types":["urn:ietf:params:oauth:grant-type:device_code","refresh_token"]}`),
		Endpoint: oauth2.Endpoint{DeviceAuthURL: s.origin + "/oauth/device", TokenURL: s.origin + "/oauth/token"},
	}
	started, err := config.DeviceAuth(t.Context())
	s.ok(err)
	s.Open(started.VerificationURI)
	s.signIn()
	s.Type("[name=user_code]", "AAAA-AAAA")
	s.Press("button.primary")
	s.Sees("That code is wrong")
	s.Look("activate")
	s.Type("[name=user_code]", strings.ToLower(started.UserCode))
	s.Press("button.primary")
	s.Sees("Connect Nightly report?", started.UserCode)
	s.Click("[name=scope][value=write]")
	s.Click(`[name="write.home"][value=notes]`)
	s.Choose("[name=duration]", "7d")
	s.Look("approval-device")
	s.Press("[value=approve]")
	s.Look("decided")
	started.Interval = 1
	token, err := config.DeviceAccessToken(t.Context(), started)
	s.ok(err)
	agent := s.server.WithToken(token.AccessToken)
	agent.Must("write", inseamtest.Args{"address": "notes/report.md", "content": "done"})
	agent.Fails("forbidden", "write", inseamtest.Args{"address": "diary/report.md", "content": "done"})

	link := s.postForm("/oauth/device", "client_id=inseam-link&scope=link&name=laptop&folder=/home/me/Documents&folder=/home/me/Papers")
	s.Open(link.Get("verification_uri_complete"))
	s.Sees("Link laptop?", "/home/me/Papers", "read-only")
	s.Look("approval-link")
	s.Press("[value=approve]")
	s.equal(s.postForm("/oauth/token", "grant_type=urn:ietf:params:oauth:grant-type:device_code&client_id=inseam-link&device_code="+link.Get("device_code")).Get("scope"), "link")
	s.server.Agent("backup script")
	s.Open(s.origin + "/agents")
	s.Sees("write: notes", "Ends in 7 days", "Last used just now", "linked device", "Never used")
	s.Look("agents")
	s.Press(`[aria-label="Revoke Nightly report"]`)
	if _, err := agent.Try("hosts", nil); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("after the revocation: %v", err)
	}
}
