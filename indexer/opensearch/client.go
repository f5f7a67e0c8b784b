package opensearch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	official "github.com/opensearch-project/opensearch-go/v4"

	"inseam/storage/model"
)

const (
	dialWait = 2 * time.Second
	// callWait is for a call whose context has no deadline.
	callWait = 30 * time.Second
	// A node that failed is tried again this soon.
	minRevival, maxRevival = time.Second, 5 * time.Second
)

// object is a part of a request.
type object = map[string]any

// client makes calls to a cluster. Their errors reach agents, so the cluster's
// addresses and its own words, which may quote any document, go to the log alone.
type client struct {
	nodes *official.Client
	log   *slog.Logger
}

func newClient(config Config, log *slog.Logger) (*client, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	secure, err := config.tls()
	if err != nil {
		return nil, err
	}
	nodes, err := official.NewClient(official.Config{
		Addresses: config.URLs, Username: config.User, Password: config.Password,
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: dialWait}).DialContext, TLSClientConfig: secure, TLSHandshakeTimeout: callWait,
			MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true,
		},
		DiscoverNodesOnStart: new(false),
		// Every call may be repeated, and goes to the next node then.
		MaxRetries: len(config.URLs), EnableRetryOnTimeout: true,
		RetryBackoff:            func(int) time.Duration { return 10 * time.Millisecond },
		ResurrectTimeoutInitial: minRevival, ResurrectTimeoutMax: maxRevival,
	})
	return &client{nodes, cmp.Or(log, slog.New(slog.DiscardHandler))}, err
}

// Close ends the checks of the nodes' health.
func (c *client) Close() error { return c.nodes.Close() }

// refusal is an answer that is no success, to a request or to one item of a bulk.
type refusal struct {
	Status int `json:"status"`
	// Detail is an object with a type, or from a proxy anything.
	Detail json.RawMessage `json:"error"`
}

func (r *refusal) Error() string {
	var detail struct{ Type string }
	_ = json.Unmarshal(r.Detail, &detail) // The status must do then.
	return fmt.Sprintf("OpenSearch answered %d (%s)", r.Status, cmp.Or(detail.Type, http.StatusText(r.Status)))
}

// temporary reports whether the cluster is only busy, or moving a shard.
func (r *refusal) temporary() bool {
	return r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError
}

func refusedFor(err error, cause string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && strings.Contains(string(r.Detail), `"`+cause+`"`)
}

func isMissing(err error) bool { return refusedFor(err, "index_not_found_exception") }

func (c *client) refused(r *refusal) error {
	if !isMissing(r) {
		c.log.Warn("OpenSearch refused a request", "status", r.Status, "error", fmt.Sprintf("%.1000s", r.Detail))
	}
	return model.Unavailable.Errorf("%w", r)
}

// call sends body, as JSON unless it is bytes, and decodes the answer into reply.
// Either may be nil. It fails with Unavailable, or with the context's error.
func (c *client) call(ctx context.Context, method, path string, body, reply any) (err error) {
	data, encoded := body.([]byte)
	if !encoded && body != nil {
		if data, err = json.Marshal(body); err != nil {
			return err
		}
	}
	status, answer, err := c.exchange(ctx, method, path, data)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		c.log.Warn("OpenSearch cannot be reached", "error", err)
		return model.Unavailable.Errorf("the OpenSearch cluster cannot be reached; the server's log says why")
	case status >= http.StatusMultipleChoices:
		r := new(refusal)
		_ = json.Unmarshal(answer, r) // A proxy's page has no detail.
		r.Status = status
		return c.refused(r)
	case reply != nil && json.Unmarshal(answer, reply) != nil:
		return model.Unavailable.Errorf("what answers at the OpenSearch URL is not OpenSearch")
	}
	return nil
}

func (c *client) exchange(ctx context.Context, method, path string, body []byte) (status int, answer []byte, err error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callWait)
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.nodes.Stream(request)
	if response != nil {
		defer response.Body.Close()
	}
	if err != nil {
		return 0, nil, err
	}
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}
