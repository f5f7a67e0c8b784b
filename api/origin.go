package api

import (
	"net/http"
	"net/url"
	"strings"

	"inseam/hostsync/guard"
	"inseam/storage/model"
)

// ParsePublicURL reads the address at which clients reach the server.
func ParsePublicURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return nil, model.Invalid.Errorf("the public URL must look like https://inseam.example.org")
	}
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, model.Invalid.Errorf("the public URL must have no path; use %s://%s", u.Scheme, u.Host)
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(strings.ToLower(u.Host), usualPort)}, nil
}

// origin returns the public URL for a request, or "" if its Host is not ours.
// That is what stops a page from reaching a local server by a name of its own.
func (c Config) origin(r *http.Request) string {
	asked := url.URL{Host: r.Host}
	switch local := guard.IsLoopback(asked.Hostname()); {
	case c.PublicURL != nil && (local || strings.EqualFold(asked.Hostname(), c.PublicURL.Hostname())):
		return c.PublicURL.String()
	case !local:
		return ""
	case r.TLS != nil:
		return "https://" + strings.ToLower(r.Host)
	}
	return "http://" + strings.ToLower(r.Host)
}
