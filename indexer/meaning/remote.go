package meaning

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"inseam/indexer/meaning/kernel"
)

// remote is a server with an OpenAI-style embeddings endpoint.
type remote struct{ url, model, key string }

// refusedError is a server's answer that it cannot embed these texts.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

var remoteClient = &http.Client{Timeout: 2 * time.Minute}

// endpoint takes a server's root, its /v1, or the endpoint itself.
func endpoint(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("--meaning-url must be a URL like http://localhost:8080/v1")
	}
	if u.Path = strings.TrimSuffix(u.Path, "/"); u.Path == "" {
		u.Path = "/v1"
	}
	u.Path = strings.TrimSuffix(u.Path, "/embeddings") + "/embeddings"
	return u.String(), nil
}

func (r *remote) embed(ctx context.Context, texts []string) ([][]float32, error) {
	body, err := json.Marshal(map[string]any{"model": r.model, "input": texts, "encoding_format": "float"})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	response, err := remoteClient.Do(request)
	if err != nil {
		return nil, publicError{"the embeddings server cannot be reached", err}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(io.LimitReader(response.Body, 300))
		err := publicError{"the embeddings server answered " + response.Status, fmt.Errorf("%q", said)}
		switch response.StatusCode {
		// Each is what some server answers to a text that is too long.
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError:
			return nil, refusedError{err}
		}
		return nil, err
	}
	var answer struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<20)).Decode(&answer); err != nil {
		return nil, fmt.Errorf("the embeddings server's answer is not in OpenAI's format: %w", err)
	}
	vectors := make([][]float32, len(texts))
	for _, item := range answer.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			kernel.Unit(item.Embedding)
			vectors[item.Index] = item.Embedding
		}
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) > maxDimensions || len(vector) != len(vectors[0]) {
			return nil, fmt.Errorf("the embeddings server did not give %d vectors of one length, up to %d", len(texts), maxDimensions)
		}
	}
	return vectors, nil
}
