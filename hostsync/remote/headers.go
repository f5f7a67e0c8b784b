package remote

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// throttleOf returns a Throttle error if a failed reply asks for fewer requests,
// and otherwise nil.
func throttleOf(res *http.Response, body []byte) error {
	wait, timed := retryAfter(res)
	switch status := res.StatusCode; {
	case status == http.StatusTooManyRequests:
	case status == http.StatusServiceUnavailable && (timed || bytes.Contains(body, []byte("<Code>SlowDown"))):
	case status == http.StatusForbidden && timed:
	case status == http.StatusForbidden && bytes.Contains(body, []byte("secondary rate limit")):
		wait = time.Minute // as GitHub asks
	default:
		return nil
	}
	return Throttle(wait, "the server asks for fewer requests (HTTP %d)", res.StatusCode)
}

// retryAfter reads how long a server wants to be left alone.
func retryAfter(res *http.Response) (wait time.Duration, timed bool) {
	value := res.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(value); err == nil {
		return at.Sub(ServerTime(res)), true
	}
	reset, err := strconv.ParseInt(res.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil || !QuotaSpent(res) {
		return 0, false
	}
	return time.Unix(reset, 0).Sub(ServerTime(res)), true
}

// QuotaSpent reports whether a reply says that the next request will be throttled.
func QuotaSpent(res *http.Response) bool { return res.Header.Get("X-RateLimit-Remaining") == "0" }

// ServerTime is the time of a reply by the server's clock, which may differ from ours.
func ServerTime(res *http.Response) time.Time {
	if now, err := http.ParseTime(res.Header.Get("Date")); err == nil {
		return now
	}
	return time.Now()
}

var (
	linkValue = regexp.MustCompile(`<([^>]*)>([^<]*)`)
	linkRel   = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))`)
)

// NextPage returns the target of a reply's Link with rel="next" (RFC 8288), or
// nil if it has none.
func NextPage(res *http.Response) (*url.URL, error) {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(res.Header.Values("Link"), ","), -1) {
		rel := linkRel.FindStringSubmatch(link[2])
		if rel != nil && slices.Contains(strings.Fields(strings.ToLower(rel[1]+rel[2])), "next") {
			next, err := res.Request.URL.Parse(link[1])
			return next, Explain(err)
		}
	}
	return nil, nil
}
