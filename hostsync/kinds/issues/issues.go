// Package issues is the kind of host that is the issues and pull requests of a
// repository on GitHub, Gitea or Forgejo.
//
// A look reads the repository's feeds of what changed since the last one, and merges
// them into a cache of threads, from which the documents are rendered. No feed tells
// of deletions, so all is read again once a day, and when the forge counts fewer
// items than the cache has.
package issues

import (
	"bytes"
	"context"
	"io"
	"time"

	"golang.org/x/sync/semaphore"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
)

const example = "https://github.com/owner/repo"

var token = source.Setting{Name: "token", Help: "Access token that may read issues and pull requests; none for a public repository", Secret: true}

// Kind is "issues".
var Kind = source.Kind{
	Name:     "issues",
	Summary:  "Issues and pull requests on GitHub, Gitea or Forgejo",
	Example:  example,
	Settings: []source.Setting{token, remote.CA},
	Open:     open,
}

type host struct {
	*forge
	cache *cache
	// trial says that the host is being added, and only its connection tested.
	trial bool
	// looking guards the forge, the cache's state and midway, which says that the last step went well.
	looking *semaphore.Weighted
	midway  bool
}

func open(cfg source.Config) (source.Source, error) {
	f, err := newForge(cfg)
	if err != nil {
		return nil, err
	}
	return &host{forge: f, cache: &cache{dir: cfg.CacheDir, room: cfg.Room}, trial: cfg.Host == 0, looking: semaphore.NewWeighted(1)}, nil
}

// Traits keeps a host without a token well within GitHub's 60 requests an hour.
func (h *host) Traits() source.Traits {
	if h.token == "" {
		return source.Traits{Parallel: 4, Rescan: 15 * time.Minute, GivesFields: true}
	}
	return source.Traits{Parallel: 4, Rescan: 5 * time.Minute, GivesFields: true}
}

// List goes on with a look for a while, and lists the threads known so far.
func (h *host) List(ctx context.Context, _ source.Request) (source.Listing, error) {
	if err := h.looking.Acquire(ctx, 1); err != nil {
		return source.Listing{}, remote.Explain(err)
	}
	defer h.looking.Release(1)
	if h.trial {
		return source.Listing{ReadDir: new(source.Flat).ReadDir}, h.try(ctx)
	}
	more, err := h.step(ctx)
	if err != nil {
		return source.Listing{}, err
	}
	return source.Listing{ReadDir: h.cache.list().ReadDir, More: more}, nil
}

// Stat answers from the last look.
func (h *host) Stat(_ context.Context, path string) (source.Entry, error) {
	if path == "" || path == issuesFolder || path == pullsFolder {
		return source.Entry{Path: path, Dir: true}, nil
	}
	return h.cache.find(path)
}

func (h *host) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	entry, err := h.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	if entry.Dir {
		return nil, remote.NoDocument(entry)
	}
	t := h.cache.thread(numberOf(path))
	if t.Partial {
		if t, err = h.fetchAgain(ctx, numberOf(path)); err != nil {
			return nil, err
		}
	}
	if t.Issue.Number == 0 {
		return nil, remote.Missing(path)
	}
	return io.NopCloser(bytes.NewReader(t.render())), nil
}

// fetchAgain gets a thread that the cache no longer has.
func (h *host) fetchAgain(ctx context.Context, number int) (*thread, error) {
	if err := h.looking.Acquire(ctx, 1); err != nil {
		return nil, remote.Explain(err)
	}
	defer h.looking.Release(1)
	// A new process has yet to learn which API the forge has.
	if len(h.dialects) > 1 {
		if _, err := h.repository(ctx); err != nil {
			return nil, err
		}
	}
	err := h.settle(ctx, new(look), number)
	return h.cache.thread(number), err
}

// Trim implements source.Cacher.
func (h *host) Trim(ctx context.Context, keep func(path, version string) bool) error {
	if err := h.looking.Acquire(ctx, 1); err != nil {
		return remote.Explain(err)
	}
	defer h.looking.Release(1)
	h.cache.load()
	return h.cache.trim(keep)
}
