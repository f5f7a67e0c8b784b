package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"inseam/hostsync/guard"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Parallel is how many requests to one server overlap.
const Parallel = 16

// HTTP is one host's client. It speaks HTTP/1.1, so that each request has a
// connection of its own to watch for stalls.
type HTTP struct {
	*Pacer
	// transports has one for each scheme, as each may have its own proxy.
	transports map[string]*http.Transport
}

// NewHTTP does not connect.
func NewHTTP(cfg source.Config) (HTTP, error) {
	config, err := TLS(cfg)
	return HTTP{new(Pacer), map[string]*http.Transport{"http": newTransport(cfg, "http", config), "https": newTransport(cfg, "https", config)}}, err
}

func newTransport(cfg source.Config, scheme string, config *tls.Config) *http.Transport {
	t := &http.Transport{
		DialContext:         func(ctx context.Context, _, address string) (net.Conn, error) { return Dial(ctx, cfg, scheme, address) },
		TLSClientConfig:     config,
		MaxIdleConnsPerHost: Parallel,
		IdleConnTimeout:     idleTimeout,
		// Compression changes ETags, and would unpack objects that are stored packed.
		DisableCompression: true,
	}
	if cfg.Trusted && scheme == "http" {
		// Many proxies forward plain requests, and open tunnels to port 443 only.
		t.Proxy = func(req *http.Request) (*url.URL, error) { return guard.Proxy(scheme, Address(req.URL, "80")) }
		t.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, cfg, nil, address) }
	}
	return t
}

// Send makes a request that changes nothing. It waits while the server throttles,
// and tries again after a fault of a gateway. The body of the reply fails when it
// is cut.
func (h HTTP) Send(req *http.Request) (*http.Response, error) {
	return h.SendFresh(req.Context(), func() (*http.Request, error) { return rewind(req) })
}

// SendFresh is Send for a request that must be built anew for each try, as one
// whose signature expires must.
func (h HTTP) SendFresh(ctx context.Context, build func() (*http.Request, error)) (res *http.Response, err error) {
	overloaded := 0
	err = Retry(ctx, func() error {
		return h.Pace(ctx, func() error {
			req, err := build()
			if err != nil {
				return err
			}
			if res, err = h.SendOnce(req); err != nil {
				return err
			}
			switch res.StatusCode {
			case http.StatusServiceUnavailable:
				// With no word of why, this is nginx's rate limit or a server that is down.
				overloaded++
				if overloaded <= maxOverloads && h.servedLately() {
					return Throttle(0, "the server is overloaded (HTTP 503)")
				}
				return transient{errServerFault}
			case http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
				return transient{errServerFault}
			}
			return nil
		})
	})
	if err != nil && !errors.Is(err, errServerFault) {
		return nil, Explain(err)
	}
	return res, nil
}

// maxOverloads is how many pauses a plain 503 gets, which last about a minute in all.
const maxOverloads = 9

// errServerFault has a request repeated. Callers see the last reply instead.
var errServerFault = errors.New("the server failed")

// SendOnce makes a request at once, and fails with a Throttle error where the
// server asks for a pause. It is for changes: a CheckedWriter repeats those together with
// the check that they rest on.
func (h HTTP) SendOnce(req *http.Request) (*http.Response, error) {
	transport := h.transports[req.URL.Scheme]
	if transport == nil {
		return nil, model.Unavailable.Errorf("the server points to a URL that is not HTTP")
	}
	req.Header.Set("User-Agent", cmp.Or(req.UserAgent(), "inseam"))
	// Marks the request as safe to repeat on a connection that died while idle,
	// without sending the header. Writes are conditional, or staged.
	req.Header["Idempotency-Key"] = nil
	res, err := transport.RoundTrip(req)
	if err != nil {
		return nil, Unanswered(err, strings.ToUpper(req.URL.Scheme))
	}
	if res.StatusCode < http.StatusBadRequest {
		res.Body = Download(req.Context(), res.Body, -1, res.Body.Close)
		return res, nil
	}
	body, _ := io.ReadAll(io.LimitReader(res.Body, 64<<10)) // the status tells enough without it
	_ = res.Body.Close()
	res.Body = io.NopCloser(bytes.NewReader(body))
	if err := throttleOf(res, body); err != nil {
		return nil, err
	}
	return res, nil
}

// rewind returns a copy of a request, with its body at the start.
func rewind(req *http.Request) (next *http.Request, err error) {
	next = req.Clone(req.Context())
	if req.GetBody != nil {
		next.Body, err = req.GetBody()
	}
	return next, err
}

// Follow is Send, and follows redirects with the same method. Only a GET may
// leave the origin, without its credential, and never from HTTPS to HTTP.
func (h HTTP) Follow(req *http.Request) (*http.Response, error) {
	return h.follow(req, req.Method == http.MethodGet)
}

// FollowWithin is Follow, and never leaves the origin.
func (h HTTP) FollowWithin(req *http.Request) (*http.Response, error) { return h.follow(req, false) }

func (h HTTP) follow(req *http.Request, mayLeave bool) (*http.Response, error) {
	for range 6 {
		res, err := h.Send(req)
		if err != nil || res.StatusCode/100 != 3 || res.StatusCode == http.StatusNotModified {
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
			if !mayLeave || (req.URL.Scheme == "https" && to.Scheme != "https") {
				return nil, model.Unavailable.Errorf("the server redirects to %s://%s%s; use that in the location if you trust it", to.Scheme, to.Host, to.EscapedPath())
			}
			next.Header.Del("Authorization")
		}
		req = next
	}
	return nil, model.Unavailable.Errorf("the server redirects in a loop")
}

// Close drops idle connections.
func (h HTTP) Close() error {
	for _, transport := range h.transports {
		transport.CloseIdleConnections()
	}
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
	default:
		return model.Unavailable.Errorf("the server answered HTTP %d %s", res.StatusCode, status)
	}
}
