package protocol

import (
	"net/url"
	"slices"
	"strings"

	"inseam/oauth/identity"
)

// maxRedirectBytes bounds one client's redirect URIs together.
const maxRedirectBytes = 4096

// browserSchemes are handled by the browser itself, and so lead to no app.
var browserSchemes = []string{
	"about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "view-source", "ws", "wss",
}

// plainURL parses an absolute URL that browsers read as we do, and that cannot
// pass for another when it is shown.
func plainURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	odd := strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' || r == '#' })
	return u, err == nil && !odd && u.Scheme != "" && u.User == nil && !strings.Contains(u.Host, "%") &&
		!strings.ContainsFunc(u.Host, func(r rune) bool { return r > '~' })
}

func checkRedirect(uri string) error {
	u, ok := plainURL(uri)
	switch {
	case !ok:
	case u.Scheme == "https":
		ok = u.Hostname() != ""
	case u.Scheme == "http":
		ok = identity.Loopback(u)
	default:
		ok = !slices.Contains(browserSchemes, u.Scheme)
	}
	if !ok {
		return refuse("invalid_redirect_uri", "%.200s must be https, http on a loopback address, or an app's own scheme, and have no fragment", uri)
	}
	return nil
}

// sameRedirect reports whether asked is registered, or differs from a loopback
// one only in its port (RFC 8252).
func sameRedirect(registered, asked string) bool {
	return withoutLoopbackPort(registered) == withoutLoopbackPort(asked)
}

func withoutLoopbackPort(uri string) string {
	u, ok := plainURL(uri)
	if !ok || !identity.Loopback(u) || u.Scheme != "http" && u.Scheme != "https" {
		return uri
	}
	return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}

// siteOf is the part of a checked redirect URI that tells a person where it leads.
func siteOf(uri string) string {
	u, _ := plainURL(uri)
	if u.Scheme == "https" || u.Scheme == "http" {
		return strings.ToLower(u.Hostname())
	}
	return u.Scheme + "://" + u.Hostname()
}
