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

// document returns the client that a Client ID Metadata Document describes.
// Failures are not cached.
func (s *Server) document(ctx context.Context, caller identity.Caller, id string) (*client, error) {
	now := s.store.Now()
	if cached, ok := s.documents.Get(id); ok && !ticket.Passed(cached.ends, now) {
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
		// The cause may name the server's resolver, or tell which internal names exist.
		s.log.Info("a client's metadata was not fetched", "url", id, "error", err)
		return nil, 0, errors.New("it was not reached at a public address")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, 0, fmt.Errorf("its server answered %d", response.StatusCode)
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
