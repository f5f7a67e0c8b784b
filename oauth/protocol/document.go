package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/oauth/identity"
	"inseam/oauth/internal/ticket"
	"inseam/storage/model"
)

const (
	documentTimeout = 5 * time.Second
	cachedDocuments = 512
	// A document is kept for its max-age, within these bounds.
	minDocumentLife = time.Minute
	maxDocumentLife = 24 * time.Hour
)

var maxAge = regexp.MustCompile(`(?i)\bmax-age=(\d{1,9})`)

type cachedDocument struct {
	client *client
	ends   time.Time
}

// FetchFailure is a metadata document that the server could not reach.
type FetchFailure struct {
	URL   string    `json:"url"`
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
}

// LastFetchFailure returns that of the last day, or nil. While there is one, the
// server does not advertise metadata documents, so clients register instead.
func (s *Server) LastFetchFailure() *FetchFailure {
	if f := s.unfetched.Load(); f != nil && !ticket.Passed(f.At.Add(maxDocumentLife), s.store.Now()) {
		return f
	}
	return nil
}

// document returns the client that a Client ID Metadata Document describes.
// Failures are not cached, and the last copy serves while its server is out of reach.
func (s *Server) document(ctx context.Context, caller identity.Caller, id string) (*client, error) {
	now := s.store.Now()
	cached, known := s.documents.Get(id)
	if known && !ticket.Passed(cached.ends, now) {
		return cached.client, nil
	}
	if u, ok := plainURL(id); !ok || model.CheckPath(strings.Trim(u.Path, "/")) != nil {
		return nil, refuse("invalid_client", "a client id that is a URL needs a path without dot segments, and no user or fragment")
	}
	if err := s.limits.documents.Take(caller.Key(), now); err != nil {
		return nil, err
	}
	id = strings.Clone(id)
	c, life, err := s.fetchDocument(ctx, id)
	if errors.Is(err, model.Unavailable) && ctx.Err() == nil {
		s.log.Warn("a client's metadata was not fetched, so clients are asked to register instead", "url", id, "error", err)
		s.unfetched.Store(&FetchFailure{URL: id, Cause: err.Error(), At: now})
		if known && !ticket.Passed(cached.ends.Add(maxDocumentLife), now) {
			return cached.client, nil
		}
		// The cause may name the server's resolver, or tell which internal names exist.
		return nil, refuse("invalid_client", "this server could not fetch the client's metadata at %s; go back to the app and connect again, and it will sign in another way", id)
	}
	if err != nil {
		return nil, refuse("invalid_client", "the client's metadata at %s cannot be used: %.300v", id, err)
	}
	s.documents.Add(id, cachedDocument{c, now.Add(life)})
	return c, nil
}

func (s *Server) fetchDocument(ctx context.Context, id string) (*client, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Accept", "application/json")
	// A bare round trip follows no redirect, as the specification asks.
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return nil, 0, model.Unavailable.Errorf("%w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		// Bot filters and proxies answer with any status.
		return nil, 0, model.Unavailable.Errorf("its server answered %d", response.StatusCode)
	}
	var m clientMetadata
	if err := json.NewDecoder(http.MaxBytesReader(nil, response.Body, maxBody)).Decode(&m); err != nil {
		return nil, 0, fmt.Errorf("it must be a JSON object of at most %d bytes: %w", maxBody, err)
	}
	switch {
	case m.ID != id:
		return nil, 0, errors.New("its client_id is not its own URL")
	case m.Name == "":
		return nil, 0, errors.New("it has no client_name")
	case m.AuthMethod != "" && m.AuthMethod != "none" && !slices.Contains(m.AuthMethods, "none"):
		return nil, 0, errors.New("it does not allow the token_endpoint_auth_method none")
	}
	var seconds int
	if match := maxAge.FindStringSubmatch(response.Header.Get("Cache-Control")); match != nil {
		seconds, _ = strconv.Atoi(match[1]) // It has at most nine digits.
	}
	c, err := m.accept(id)
	return c, min(max(time.Duration(seconds)*time.Second, minDocumentLife), maxDocumentLife), err
}
