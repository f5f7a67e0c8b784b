package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"inseam/hostsync/guard"
	"inseam/oauth/protocol"
)

const (
	probeWait = 10 * time.Second
	// renewalTime is how long before a certificate ends the doctor warns.
	renewalTime = 14 * 24 * time.Hour
)

// answer is what a probe got.
type answer struct {
	*http.Response
	Document struct {
		Status, Resource, Issuer string
		Servers                  []string `json:"authorization_servers"`
	}
}

func ask(ctx context.Context, method, url string) (a answer, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return a, err
	}
	client := http.Client{Timeout: probeWait, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if a.Response, err = client.Do(request); err != nil {
		return a, err
	}
	defer a.Body.Close()
	_ = json.NewDecoder(io.LimitReader(a.Body, 1<<20)).Decode(&a.Document) // Anything else fails the check on its fields.
	return a, nil
}

// probe takes the steps that an MCP client takes before it signs in.
func probe(ctx context.Context, origin string) []finding {
	health, err := ask(ctx, http.MethodGet, origin+"/healthz")
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return []finding{{"certificate", failed, err.Error(), "serve the full chain of a current certificate for this name, from an authority that clients trust"}}
	} else if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		return []finding{{"address", failed, err.Error(), "add a DNS record for this name"}}
	} else if err != nil {
		return []finding{{"address", failed, err.Error(), "check that the server or its proxy listens there, and that the firewall lets it"}}
	} else if health.Document.Status != "ok" {
		return []finding{{"address", failed, origin + "/healthz answered " + health.Status,
			"start the server with --public-url " + origin + ", and have any proxy pass every path on to it"}}
	}
	findings := []finding{{Check: "address", Status: passed, Detail: origin + " answers"}, checkCertificate(health)}

	const resourcePath, serverPath = "/.well-known/oauth-protected-resource", "/.well-known/oauth-authorization-server"
	for _, step := range []struct {
		check, method, path string
		right               func(answer) bool
	}{
		{"challenge", http.MethodPost, protocol.MCPPath, func(a answer) bool {
			return a.StatusCode == http.StatusUnauthorized && strings.Contains(a.Header.Get("WWW-Authenticate"), `"`+origin+resourcePath+`"`)
		}},
		{"resource metadata", http.MethodGet, resourcePath, func(a answer) bool {
			return a.Document.Resource == origin+protocol.MCPPath && slices.Contains(a.Document.Servers, origin)
		}},
		{"server metadata", http.MethodGet, serverPath, func(a answer) bool { return a.Document.Issuer == origin }},
	} {
		f := finding{Check: step.check, Status: passed, Detail: step.path + " names " + origin}
		if a, err := ask(ctx, step.method, origin+step.path); err != nil {
			f.Status, f.Detail = failed, err.Error()
		} else if !step.right(a) {
			f.Status, f.Detail = failed, fmt.Sprintf("%s answered %s, and does not name %s", step.path, a.Status, origin)
			f.Fix = "start the server with --public-url " + origin + ", and have any proxy pass this path and its headers on unchanged"
		}
		findings = append(findings, f)
	}
	return findings
}

func checkCertificate(a answer) finding {
	f := finding{Check: "certificate", Status: passed}
	if a.TLS == nil {
		f.Detail = "none: local clients connect, but hosted ones such as claude.ai need a public https address"
		if !guard.IsLoopback(a.Request.URL.Hostname()) {
			f.Status, f.Detail = warning, "none: tokens and passwords cross the network in the clear, and most clients refuse to sign in"
			f.Fix = "use an https public URL, with --tls-auto, --tls-cert or a proxy"
		}
		return f
	}
	ends := a.TLS.PeerCertificates[0].NotAfter
	f.Detail = "valid until " + describe(ends)
	if time.Until(ends) < renewalTime {
		f.Status, f.Fix = warning, "renew it"
	}
	return f
}
