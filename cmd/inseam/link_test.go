package main

import "testing"

func TestLinkFindsTheServersOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"Inseam.Example.org": "https://inseam.example.org", "https://example.org:8443/mcp/": "https://example.org:8443",
		"http://localhost:7411/": "http://localhost:7411", "http://[::1]:7411": "http://[::1]:7411",
		"http://example.org": "", "http://192.0.2.1:7411": "", "http://localhost.example.org": "", "ftp://example.org": "",
	} {
		if got, err := linkOrigin(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q (%v), want %q", text, got, err, want)
		}
	}
}
