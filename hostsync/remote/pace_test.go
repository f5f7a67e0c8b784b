package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// The times are those of the bubble's clock.
func TestASyncKeepsUpWithAQuota(t *testing.T) {
	for name, timed := range map[string]bool{"with Retry-After": true, "without": false} {
		synctest.Test(t, func(t *testing.T) {
			const quota, window, calls = 50, 10 * time.Second, 1600
			var (
				p             Pacer
				mu            sync.Mutex
				all           sync.WaitGroup
				used, refused = map[time.Time]int{}, 0
			)
			serve := func() error {
				mu.Lock()
				defer mu.Unlock()
				now := time.Now().Truncate(window)
				used[now]++
				if used[now] <= quota {
					return nil
				}
				refused++
				return Throttle(map[bool]time.Duration{true: time.Until(now.Add(window))}[timed], "quota")
			}
			for range Parallel {
				all.Go(func() {
					for range calls / Parallel {
						if err := p.Pace(Background(t.Context()), serve); err != nil {
							t.Errorf("%s: %v", name, err)
						}
					}
				})
			}
			all.Wait()
			if len(used) > calls/quota*5/4 || refused > calls/5 || p.Throttled() != "" {
				t.Errorf("%s: %d windows, %d refusals, and the state %q", name, len(used), refused, p.Throttled())
			}
		})
	}
}

func TestAServerThatAlwaysRefusesIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, ctx := range []context.Context{t.Context(), Background(t.Context())} {
			var p Pacer
			calls := 0
			err := p.Pace(ctx, func() error {
				return p.Pace(ctx, func() error { calls++; return Throttle(0, "busy") })
			})
			if !errors.Is(err, model.Unavailable) || !strings.Contains(err.Error(), "throttled") || calls > maxRefusals {
				t.Errorf("after %d calls: %v", calls, err)
			}
		}
	})
}

func TestRepliesThatAskForAPause(t *testing.T) {
	const date = "Sun, 09 Sep 2001 01:46:40 GMT" // 1e9
	for _, c := range []struct {
		status  int
		headers []string
		body    string
		want    time.Duration // -1 for no throttling
	}{
		{429, nil, "", 0},
		{429, []string{"Retry-After", "soon"}, "", 0},
		{429, []string{"Retry-After", "4000000000"}, "", maxPause},
		{503, []string{"Retry-After", "Sun, 09 Sep 2001 01:47:10 GMT"}, "", 30 * time.Second},
		{503, nil, "<Error><Code>SlowDown</Code></Error>", 0},
		{503, nil, "", -1},
		{403, []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1000000090"}, "", 90 * time.Second},
		{403, []string{"X-RateLimit-Remaining", "7", "X-RateLimit-Reset", "1000000090"}, "", -1},
		{403, nil, "You have exceeded a secondary rate limit", time.Minute},
	} {
		res := &http.Response{StatusCode: c.status, Header: http.Header{"Date": {date}}}
		for i := 0; i < len(c.headers); i += 2 {
			res.Header.Set(c.headers[i], c.headers[i+1])
		}
		got := time.Duration(-1)
		if refusal, ok := errors.AsType[*throttle](throttleOf(res, []byte(c.body))); ok {
			got = refusal.wait
		}
		if got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestAnAdminsHostGoesThroughTheProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusTeapot)
		}
		_, _ = io.WriteString(w, "asked for "+r.RequestURI)
	}))
	defer proxy.Close()
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("ALL_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "inside.test")
	cfg := source.Config{Trusted: true, Dial: dialLoopback}
	client, _ := NewHTTP(cfg)
	defer client.Close()
	if got, err := get(t.Context(), client, "http://docs.test/a"); got != "asked for http://docs.test/a" {
		t.Errorf("plain HTTP gives %q (%v)", got, err)
	}
	_, secureErr := get(t.Context(), client, "https://docs.test/a")
	_, sshErr := Dial(t.Context(), cfg, "ssh", "docs.test:22")
	for address, err := range map[string]error{"docs.test:443": secureErr, "docs.test:22": sshErr} {
		if err == nil || !strings.Contains(err.Error(), "refuses to connect to "+address+" (HTTP 418") {
			t.Errorf("a tunnel to %s gives %v", address, err)
		}
	}
	if _, err := get(t.Context(), client, "https://inside.test/"); !errors.Is(err, model.Forbidden) {
		t.Errorf("a server that NO_PROXY names gives %v, and not the dialer's refusal", err)
	}
}

func FuzzNextPage(f *testing.F) {
	f.Add(`<?page=1>; rel="prev", <?page=3>; title="a, b"; rel="last next"`)
	f.Fuzz(func(t *testing.T, link string) {
		next, _ := NextPage(&http.Response{Request: httptest.NewRequest(http.MethodGet, "/", nil), Header: http.Header{"Link": {link}}})
		if next != nil && !strings.Contains(strings.ToLower(link), "next") {
			t.Errorf("%q gives %s", link, next)
		}
	})
}
