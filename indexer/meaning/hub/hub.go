// Package hub downloads models by name from Hugging Face, or from a mirror of it, into
// a cache that processes share. A model that is whole in the cache needs no network.
package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// manifestFile is written last, and has the size and time of each file as it was verified.
const manifestFile = "verified.json"

var (
	namePattern = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	errNotFound = errors.New("not found")
)

// IsName reports whether s has the form of a model's name, owner/model.
func IsName(s string) bool { return namePattern.MatchString(s) }

// Client downloads models. It obeys HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
type Client struct {
	// Endpoint is https://huggingface.co if it is empty.
	Endpoint string
	Dir      string
	// Progress, which may be nil, is told how many of a model's bytes have arrived.
	Progress func(name string, done, total int64)
}

type stamp struct{ Size, Modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// Fetch returns the folder of a model that has the required files, and those of the
// optional that exist. What an earlier call left unfinished is resumed.
func (c *Client) Fetch(ctx context.Context, name string, required, optional []string) (string, error) {
	if !IsName(name) {
		return "", fmt.Errorf("%q is not the name of a model", name)
	}
	dir := filepath.Join(c.Dir, filepath.FromSlash(name))
	if isWhole(dir) {
		return dir, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if isWhole(dir) {
		return dir, nil
	}
	files, err := c.describe(ctx, name, required, optional)
	if err != nil {
		return "", err
	}
	var done, total int64
	for _, f := range files {
		total += f.size
	}
	manifest := map[string]stamp{}
	for _, f := range files {
		path := filepath.Join(dir, filepath.FromSlash(f.name))
		err := f.download(ctx, path, func(have int64) {
			if c.Progress != nil {
				c.Progress(name, done+have, total)
			}
		})
		if err != nil {
			return "", fmt.Errorf("%s: %w", f.name, err)
		}
		done, manifest[f.name] = done+f.size, stampOf(path)
	}
	data, err := json.Marshal(manifest)
	return dir, errors.Join(err, os.WriteFile(filepath.Join(dir, manifestFile), data, 0o644))
}

// Has reports whether Fetch needs no network for a model.
func (c *Client) Has(name string) bool {
	return isWhole(filepath.Join(c.Dir, filepath.FromSlash(name)))
}

// Doubt makes the next Fetch check the files in a model's folder against their checksums.
func Doubt(dir string) { _ = os.Remove(filepath.Join(dir, manifestFile)) }

func isWhole(dir string) bool {
	var manifest map[string]stamp
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return false
	}
	for name, verified := range manifest {
		if stampOf(filepath.Join(dir, filepath.FromSlash(name))) != verified {
			return false
		}
	}
	return len(manifest) > 0
}

// describe asks about each file, all at the commit of the first.
func (c *Client) describe(ctx context.Context, name string, required, optional []string) (files []file, err error) {
	base := strings.TrimSuffix(cmp.Or(c.Endpoint, "https://huggingface.co"), "/") + "/" + name + "/resolve/"
	revision := "main"
	for _, wanted := range slices.Concat(required, optional) {
		f := file{name: wanted, url: base + revision + "/" + wanted}
		commit, err := f.describe(ctx)
		if errors.Is(err, errNotFound) && slices.Contains(optional, wanted) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", wanted, err)
		}
		files, revision = append(files, f), url.PathEscape(cmp.Or(commit, revision))
	}
	return files, nil
}

func refusal(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusNotFound:
		return errNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s answered %s: the name is wrong, or the model is not public", response.Request.URL.Host, response.Status)
	}
	return fmt.Errorf("%s answered %s", response.Request.URL.Host, response.Status)
}
