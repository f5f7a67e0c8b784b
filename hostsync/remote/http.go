package remote

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Parallel is how many requests to one server overlap.
const Parallel = 16

// HTTP is one host's client. It uses no proxy, and speaks HTTP/1.1, so that each
// request has a connection of its own to watch for stalls.
type HTTP struct{ transport *http.Transport }

// NewHTTP does not connect.
func NewHTTP(cfg source.Config) (HTTP, error) {
	config, err := TLS(cfg)
	return HTTP{&http.Transport{
		DialContext:         func(ctx context.Context, _, address string) (net.Conn, error) { return Dial(ctx, cfg, address) },
		TLSClientConfig:     config,
		MaxIdleConnsPerHost: Parallel,
		IdleConnTimeout:     idleTimeout,
		// Compression changes ETags, and would unpack objects that are stored packed.
		DisableCompression: true,
	}}, err
}

// Send makes one request. The body of the answer fails when it is cut.
func (h HTTP) Send(req *http.Request) (*http.Response, error) {
	req.Header.Set("User-Agent", cmp.Or(req.UserAgent(), "inseam"))
	// Marks the request as safe to repeat on a connection that died while idle,
	// without sending the header. Writes are conditional, or staged.
	req.Header["Idempotency-Key"] = nil
	res, err := h.transport.RoundTrip(req)
	if err != nil {
		return nil, Unanswered(err, strings.ToUpper(req.URL.Scheme))
	}
	res.Body = Download(req.Context(), res.Body, -1, res.Body.Close)
	return res, nil
}

// Follow is Send, and follows redirects with the same method. Only a GET may
// leave the origin, without its credential, and never from HTTPS to HTTP.
func (h HTTP) Follow(req *http.Request) (*http.Response, error) {
	for range 6 {
		res, err := h.Send(req)
		if err != nil || res.StatusCode/100 != 3 {
			return res, err
		}
		Discard(res)
		to, err := res.Location()
		if err != nil {
			return nil, Refusal(res)
		}
		next := req.Clone(req.Context())
		next.URL, next.Host = to, ""
		if !SameOrigin(req.URL, to) {
			if req.Method != http.MethodGet || (req.URL.Scheme == "https" && to.Scheme != "https") {
				return nil, model.Unavailable.Errorf("the server redirects to %s://%s%s; use that in the location if you trust it", to.Scheme, to.Host, to.EscapedPath())
			}
			next.Header.Del("Authorization")
		}
		if req.GetBody != nil {
			if next.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
		req = next
	}
	return nil, model.Unavailable.Errorf("the server redirects in a loop")
}

// Close drops idle connections.
func (h HTTP) Close() error {
	h.transport.CloseIdleConnections()
	return nil
}

// SameOrigin reports whether a credential for one URL may go to the other.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// Discard ends an answer so that its connection can serve again.
func Discard(res *http.Response) {
	_, _ = io.CopyN(io.Discard, res.Body, 64<<10)
	_ = res.Body.Close()
}

// Refusal is the error for an unwanted status. It is never NotFound, which
// needs more proof than a 404.
func Refusal(res *http.Response) error {
	status := http.StatusText(res.StatusCode)
	switch res.StatusCode {
	case http.StatusUnauthorized:
		if res.Request.Header.Get("Authorization") == "" {
			return model.Forbidden.Errorf("the server wants a credential (HTTP 401)")
		}
		return model.Forbidden.Errorf("the server refused the credential (HTTP 401)")
	case http.StatusForbidden:
		return model.Forbidden.Errorf("the server denied access (HTTP 403)")
	case http.StatusPreconditionFailed:
		return model.Conflict.Errorf("the file changed on the host")
	case http.StatusLocked:
		return model.Conflict.Errorf("the file is locked on the host")
	case http.StatusRequestEntityTooLarge, http.StatusInsufficientStorage:
		return model.TooLarge.Errorf("the server has no room for it (HTTP %d %s)", res.StatusCode, status)
	case http.StatusTooManyRequests:
		return model.Unavailable.Errorf("the server is throttling requests (HTTP 429)")
	default:
		return model.Unavailable.Errorf("the server answered HTTP %d %s", res.StatusCode, status)
	}
}
