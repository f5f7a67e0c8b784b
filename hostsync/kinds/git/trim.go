package git

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/go-git/go-git/v5/plumbing"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
)

// trimmedFile has the sizes of the head commit's blobs that were trimmed.
const trimmedFile = "trimmed"

// Trim implements source.Cacher.
func (h *host) Trim(ctx context.Context, keep func(path, version string) bool) error {
	return h.with(ctx, func(c *cache) error {
		if c.head.IsZero() {
			return c.clear() // of what a crash left
		}
		root, err := c.top()
		if err != nil {
			return err
		}
		kept := map[plumbing.Hash]bool{}
		if err := c.judge(root.id, "", keep, kept); err != nil {
			return err
		}
		return c.trim(kept)
	})
}

// judge notes each blob below a tree, with true if any of its paths is to be kept.
func (c *cache) judge(tree plumbing.Hash, dir string, keep func(path, version string) bool, kept map[plumbing.Hash]bool) error {
	nodes, err := c.tree(tree)
	for name, n := range nodes {
		switch path := source.Join(dir, name); {
		case err != nil:
			return err
		case n.mode == modeTree:
			err = c.judge(n.id, path, keep, kept)
		case n.mode == modeFile || n.mode == modeLink:
			kept[n.id] = kept[n.id] || keep(path, n.id.String())
		}
	}
	return err
}

func (c *cache) trim(kept map[plumbing.Hash]bool) error {
	sizes := map[plumbing.Hash]int64{}
	for id := range kept {
		if kept[id] {
			continue
		}
		sizes[id] = c.blobSize(id)
		if err := os.Remove(c.file(plumbing.BlobObject, id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	c.trimmed = sizes
	return remote.Save(c.path(trimmedFile), sizes)
}

// blobSize is -1 for a blob that came only as its differences from a trimmed one.
func (c *cache) blobSize(id plumbing.Hash) int64 {
	if size, err := c.size(plumbing.BlobObject, id); err == nil {
		return size
	}
	if c.trimmed == nil {
		c.trimmed, _ = remote.Load[map[plumbing.Hash]int64](c.path(trimmedFile))
	}
	if size, known := c.trimmed[id]; known {
		return size
	}
	return -1
}

// fetchWhole gets every blob of the branch's latest commit. Few servers send one alone.
func (h *host) fetchWhole(ctx context.Context, c *cache) error {
	c.turnTo(plumbing.ZeroHash)
	defer c.loadHead()
	return h.update(ctx, c)
}
