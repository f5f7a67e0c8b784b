// Package webdav is the kind of host that is a folder on a WebDAV server
// (RFC 4918), such as Nextcloud, a NAS or Apache.
package webdav

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const example = "https://ada@cloud.example.org/remote.php/dav/files/ada/Documents"

var token = source.Setting{Name: "token", Help: "Bearer token, in place of a user and password", Secret: true}

// Kind is "webdav".
var Kind = source.Kind{
	Name:     "webdav",
	Summary:  "A folder on a WebDAV server, such as Nextcloud",
	Example:  example,
	Writable: true,
	Settings: []source.Setting{remote.User, remote.Password, token, remote.CA},
	Open:     open,
}

type host struct {
	remote.CheckedWriter
	remote.HTTP
	root                  url.URL // no user, no slash at the end
	user, password, token string
}

func open(cfg source.Config) (source.Source, error) {
	u, err := remote.ParseURL(cfg.Location, example, "https", "http")
	if err != nil {
		return nil, err
	}
	h := &host{
		root:     url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")},
		user:     remote.UserOf(cfg, u),
		password: cfg.Secrets[remote.Password.Name],
		token:    strings.TrimSpace(cfg.Secrets[token.Name]),
	}
	if h.password != "" && h.user == "" {
		return nil, model.Invalid.Errorf("a password needs a user name, in the location or as the option %s", remote.User.Name)
	}
	if h.HTTP, err = remote.NewHTTP(cfg); err != nil {
		return nil, err
	}
	h.CheckedWriter = remote.NewCheckedWriter(h, h.Pacer)
	return h, nil
}

// url escapes all but the plainest characters: some servers cut a path at a
// semicolon, or read a plus as a space.
func (h *host) url(p string) string {
	escaped := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(source.Unescape(p)))
	return h.root.String() + "/" + escaped
}

// request is answered with any status. Headers come as name and value; empty
// values are left out.
func (h *host) request(ctx context.Context, method, p string, body []byte, headers ...string) (*http.Response, error) {
	if err := remote.CheckPath(p); err != nil {
		return nil, err
	}
	return h.requestURL(ctx, method, h.url(p), body, headers...)
}

func (h *host) requestURL(ctx context.Context, method, target string, body []byte, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, model.Invalid.Errorf("%w", err)
	}
	for i := 0; i < len(headers); i += 2 {
		if headers[i+1] != "" {
			req.Header.Set(headers[i], headers[i+1])
		}
	}
	if h.token != "" {
		req.Header.Set("Authorization", "Bearer "+h.token)
	} else if h.user != "" {
		req.SetBasicAuth(h.user, h.password)
	}
	if method == http.MethodGet || method == "PROPFIND" {
		return h.Follow(req)
	}
	return h.SendOnce(req)
}

func (*host) Traits() source.Traits {
	return source.Traits{Parallel: 8, Rescan: 5 * time.Minute}
}

func (h *host) List(ctx context.Context, _ source.Request) (source.Listing, error) {
	_, err := h.Stat(ctx, "")
	return source.Listing{ReadDir: h.readDir}, err
}

func (h *host) readDir(ctx context.Context, dir string) ([]source.Entry, error) {
	_, children, err := h.propfind(ctx, dir, "1")
	return children, err
}

func (h *host) Stat(ctx context.Context, p string) (source.Entry, error) {
	self, _, err := h.propfind(ctx, p, "0")
	return self.Entry, err
}

func (h *host) Open(ctx context.Context, p string) (io.ReadCloser, error) {
	// Translate asks IIS for a script's source rather than its output.
	res, err := h.request(ctx, http.MethodGet, p, nil, "Translate", "f")
	if err != nil {
		return nil, err
	}
	// A folder answers with a page, and only a length or chunks show a cut.
	framed := res.ContentLength >= 0 || len(res.TransferEncoding) > 0
	if res.StatusCode == http.StatusOK && framed && !strings.HasPrefix(res.Header.Get("Content-Type"), "text/html") {
		return res.Body, nil
	}
	entry, err := h.Stat(ctx, p)
	switch {
	case err != nil:
	case entry.Dir:
		err = remote.NoDocument(entry)
	case res.StatusCode != http.StatusOK:
		err = remote.Refusal(res)
	default:
		return remote.Download(ctx, res.Body, entry.Size, res.Body.Close), nil
	}
	remote.Discard(res)
	return nil, err
}
