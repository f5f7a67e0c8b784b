package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"inseam/storage/model"
)

const (
	// headFile names the commit whose trees are all there.
	headFile = "head"
	// maxEntries and maxDepth bound a commit, whose trees may name each other many times.
	maxEntries = 2_000_000
	maxDepth   = 2048
)

// cache is the objects of one commit on disk. All of it can be fetched again.
type cache struct {
	objects
	head  plumbing.Hash
	root  node // of head, once read
	when  time.Time
	trees map[plumbing.Hash]map[string]node
	// trimmed is the content of trimmedFile, once read.
	trimmed map[plumbing.Hash]int64
}

func openCache(dir string, room func() error) *cache {
	c := &cache{objects: objects{filepath.Join(dir, "git"), room}}
	c.loadHead()
	return c
}

func (c *cache) loadHead() {
	head, _ := os.ReadFile(c.path(headFile)) // without it, all is fetched
	c.turnTo(plumbing.NewHash(string(head)))
}

func (c *cache) turnTo(head plumbing.Hash) {
	*c = cache{objects: c.objects, head: head, trees: map[plumbing.Hash]map[string]node{}}
}

// Close has nothing to release but memory.
func (*cache) Close() error { return nil }

func (c *cache) clear() error {
	c.turnTo(plumbing.ZeroHash)
	return os.RemoveAll(c.path())
}

// receive stores a pack that completes the commit head, and removes all else.
// After a failure it has the commit that it had before, or none.
func (c *cache) receive(ctx context.Context, pack io.Reader, head plumbing.Hash) error {
	before := c.head
	whole := before.IsZero()
	err := unpack(ctx, pack, c.objects)
	// What differs from a trimmed blob is left out, until its file is opened.
	if err == nil || !whole && errors.Is(err, errNoBase) {
		err = c.keepOnly(head, whole)
	}
	if err != nil && (whole || c.keepOnly(before, false) != nil) {
		return errors.Join(err, c.clear())
	}
	return err
}

// keepOnly names the commit last, so that no crash leaves deleted content behind it.
// whole says that no blob may be missing.
func (c *cache) keepOnly(head plumbing.Hash, whole bool) error {
	c.turnTo(head)
	root, err := c.top()
	if err != nil {
		return err
	}
	if _, err := c.count(root.id, 0, map[plumbing.Hash]int{}, new(int)); err != nil {
		return err
	}
	live := map[plumbing.Hash]bool{head: true}
	for id, nodes := range c.trees {
		live[id] = true
		for _, n := range nodes {
			if n.mode == modeFile || n.mode == modeLink {
				live[n.id] = true
			}
		}
	}
	missing, err := c.sweep(live)
	switch {
	case err != nil:
		return err
	case missing > 0 && whole:
		return damaged(fs.ErrNotExist)
	}
	return os.WriteFile(c.path(headFile), []byte(head.String()), 0o600)
}

// count reads the trees below one, and adds their paths to total, a long name as several.
func (c *cache) count(id plumbing.Hash, depth int, counted map[plumbing.Hash]int, total *int) (int, error) {
	count, known := counted[id]
	var nodes map[string]node
	var err error
	if !known {
		nodes, err = c.tree(id)
	}
	for name := range nodes {
		count += 1 + len(name)/128
	}
	if *total += count; *total > maxEntries || depth > maxDepth {
		return 0, model.TooLarge.Errorf("the branch has over %d files and folders, or over %d levels of them", maxEntries, maxDepth)
	}
	for _, n := range nodes {
		if n.mode == modeTree && err == nil {
			var below int
			below, err = c.count(n.id, depth+1, counted, total)
			count += below
		}
	}
	counted[id] = count
	return count, err
}
