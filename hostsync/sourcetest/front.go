package sourcetest

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Front stands before an HTTP server, and makes it behave as public services do.
type Front struct {
	// URL is where it listens.
	URL  string
	next http.Handler

	mu sync.Mutex
	// Of the requests, each every'th is refused, with retryAfter if that is not zero.
	every, count int
	retryAfter   time.Duration
	refused      int
	omit         bool
	// cutAfter, if above zero, is how many more bytes of bodies pass before one is cut.
	cutAfter int64
}

// NewFront serves next until the test ends.
func NewFront(t *testing.T, next http.Handler) *Front {
	f := &Front{next: next}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// Relay returns a handler that passes requests on to a server of the test's. They
// keep their Host, so signatures stay valid.
func Relay(t *testing.T, origin string) http.Handler {
	target, err := url.Parse(origin)
	Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	transport := &http.Transport{DialContext: new(Wire).Dial, DisableCompression: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	t.Cleanup(transport.CloseIdleConnections)
	proxy.Transport = transport
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	return proxy
}

// Throttle serves as Faults.Throttle.
func (f *Front) Throttle(every int, retryAfter time.Duration) (refused func() int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.every, f.count, f.retryAfter, f.refused = every, 0, retryAfter, 0
	return func() int {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.refused
	}
}

// OmitMetadata serves as Faults.OmitMetadata: replies have no ETag from now on.
func (f *Front) OmitMetadata() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.omit = true
}

// Cut serves as Host.Cut, for a source that does not connect over a Wire.
func (f *Front) Cut(n int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cutAfter = n
}

type cutter struct {
	http.ResponseWriter
	front *Front
}

func (c cutter) Write(p []byte) (int, error) {
	c.front.mu.Lock()
	left := c.front.cutAfter
	c.front.cutAfter -= int64(len(p))
	c.front.mu.Unlock()
	if left <= 0 || left > int64(len(p)) {
		return c.ResponseWriter.Write(p)
	}
	_, _ = c.ResponseWriter.Write(p[:left-1])
	_ = http.NewResponseController(c.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

var etagElement = regexp.MustCompile(`(?is)<(\w+:)?(get)?etag[^>/]*>[^<]*</[^>]*>`)

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	refuse, retryAfter, omit := f.every > 0 && f.count%f.every == 0, f.retryAfter, f.omit
	f.count++
	if refuse {
		f.refused++
	}
	f.mu.Unlock()
	switch {
	case refuse:
		if retryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		}
		w.WriteHeader(http.StatusTooManyRequests)
	case omit:
		reply := httptest.NewRecorder()
		f.next.ServeHTTP(reply, r)
		for name, values := range reply.Header() {
			if name != "Etag" && name != "ETag" && (name != "Content-Length" || r.Method == http.MethodHead) {
				w.Header()[name] = values
			}
		}
		w.WriteHeader(reply.Code)
		_, _ = w.Write(etagElement.ReplaceAll(reply.Body.Bytes(), nil))
	default:
		f.next.ServeHTTP(cutter{w, f}, r)
	}
}

// Behind returns the host with the faults of its front.
func (h Host) Behind(f *Front) Host {
	h.Throttle, h.OmitMetadata = f.Throttle, f.OmitMetadata
	return h
}
