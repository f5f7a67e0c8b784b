// Package git is the kind of host that is one branch of a repository.
//
// The cache holds the branch's latest commit and no history. A file's version
// is its blob's id, so only what a commit changed is downloaded or read. Blobs
// that were trimmed come back only with the whole commit.
package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/semaphore"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const example = "https://github.com/owner/repo.git"

// Kind is "git".
var Kind = source.Kind{
	Name:    "git",
	Summary: "A branch of a git repository, over HTTPS or SSH",
	Example: example,
	Settings: []source.Setting{
		{Name: "branch", Help: "Branch or tag; by default the repository's main one"},
		remote.User, remote.Password, remote.PrivateKey, remote.Passphrase, remote.HostKey, remote.CA,
	},
	Open: open,
}

type host struct {
	branch string
	server server
	cache  *remote.Shared[*cache]
	// turn is held while the cache is used.
	turn *semaphore.Weighted
}

func open(cfg source.Config) (source.Source, error) {
	server, err := newServer(cfg)
	if err != nil {
		return nil, err
	}
	return &host{
		branch: cfg.Options["branch"],
		server: server,
		cache:  remote.NewShared(func(context.Context) (*cache, error) { return openCache(cfg.CacheDir, cfg.Room), nil }),
		turn:   semaphore.NewWeighted(1),
	}, nil
}

func (*host) Traits() source.Traits { return source.Traits{Parallel: 2, Rescan: 5 * time.Minute} }

func (h *host) Throttled() string {
	if paced, ok := h.server.(source.Paced); ok {
		return paced.Throttled()
	}
	return ""
}

func (h *host) Close() error { return errors.Join(h.server.Close(), h.cache.Close()) }

func (h *host) with(ctx context.Context, use func(*cache) error) error {
	if err := h.turn.Acquire(ctx, 1); err != nil {
		return remote.Explain(err)
	}
	defer h.turn.Release(1)
	return h.cache.Once(context.WithoutCancel(ctx), func(c *cache) error {
		err := use(c)
		if errors.Is(err, errDamaged) {
			return errors.Join(err, c.clear())
		}
		return err
	})
}

func (h *host) List(ctx context.Context, req source.Request) (listing source.Listing, err error) {
	err = h.with(ctx, func(c *cache) error {
		if err := h.update(ctx, c); err != nil {
			return err
		}
		head := c.head.String()
		listing = source.Listing{ReadDir: h.readDir, Revision: head, Cursor: head, Unchanged: head == req.Since}
		return nil
	})
	return listing, err
}

// update brings the cache to the branch's latest commit.
func (h *host) update(ctx context.Context, c *cache) error {
	err := h.fetch(ctx, c)
	if errors.Is(err, errDamaged) {
		if err = c.clear(); err == nil {
			err = h.fetch(ctx, c)
		}
	}
	return err
}

// find calls use with the node at path in the commit that was last listed.
func (h *host) find(ctx context.Context, path string, use func(*cache, node) error) error {
	return h.with(ctx, func(c *cache) error {
		if c.head.IsZero() {
			if err := h.update(ctx, c); err != nil {
				return err
			}
		}
		n, err := c.find(path)
		if err != nil {
			return err
		}
		return use(c, n)
	})
}

func (h *host) readDir(ctx context.Context, dir string) (entries []source.Entry, err error) {
	err = h.find(ctx, dir, func(c *cache, folder node) error {
		if folder.mode != modeTree {
			return remote.Missing(dir)
		}
		children, err := c.tree(folder.id)
		if err != nil {
			return err
		}
		for name, child := range children {
			entries = append(entries, c.describe(source.Join(dir, name), child))
		}
		return nil
	})
	return entries, err
}

func (h *host) Stat(ctx context.Context, path string) (entry source.Entry, err error) {
	err = h.find(ctx, path, func(c *cache, n node) error {
		entry = c.describe(path, n)
		return nil
	})
	return entry, err
}

func (h *host) Open(ctx context.Context, path string) (file io.ReadCloser, err error) {
	err = h.find(ctx, path, func(c *cache, n node) error {
		if n.isFile() && c.kindOf(n.id) == plumbing.InvalidObject {
			if err = h.fetchWhole(ctx, c); err == nil {
				n, err = c.find(path)
			}
			if err != nil {
				return err
			}
		}
		if !n.isFile() {
			return remote.NoDocument(source.Entry{Path: path, Skip: n.skip()})
		}
		file, err = c.open(plumbing.BlobObject, n.id)
		return err
	})
	return file, err
}

// choose picks the branch from the server's advertisement. Of a tag with a message,
// a server sends the commit only to those who want the tag.
func (h *host) choose(ad *advertisement) (want, commit plumbing.Hash, err error) {
	names := []string{"refs/heads/" + h.branch, "refs/tags/" + h.branch, h.branch}
	if h.branch == "" {
		names = []string{"HEAD"}
	}
	var branches []string
	for name, id := range ad.refs {
		if name == names[0] {
			return id, id, nil
		}
		if name, peeled := strings.CutSuffix(name, "^{}"); slices.Contains(names, name) {
			if commit = id; !peeled { // a tag's commit comes after the tag itself
				want = id
			}
		}
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok && len(branches) < 10 {
			branches = append(branches, branch)
		}
	}
	switch {
	case ad.err != nil || !want.IsZero():
		return want, commit, ad.err
	case len(branches) == 0:
		return want, commit, model.Unavailable.Errorf("the repository has no commits")
	}
	return want, commit, model.Unavailable.Errorf("the repository has no branch %s; set the option branch to one such as %s",
		cmp.Or(h.branch, "as its default"), strings.Join(branches, ", "))
}
