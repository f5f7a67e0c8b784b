package git

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
)

// The type bits of a tree entry's mode. go-git's object package would read trees
// too, but brings an OpenPGP library and its start-up time.
const (
	modeMask = 0o170000
	modeTree = 0o040000
	modeFile = 0o100000
	modeLink = 0o120000
)

// node is an entry of a tree.
type node struct {
	mode uint64
	id   plumbing.Hash
}

func (n node) isFile() bool { return n.mode == modeFile }

func (n node) skip() string {
	switch n.mode {
	case modeFile, modeTree:
		return ""
	case modeLink:
		return "symbolic link"
	default:
		return "submodule"
	}
}

// find returns the node at path in the head commit.
func (c *cache) find(path string) (node, error) {
	if path == "" {
		return c.top()
	}
	parent, err := c.find(source.Parent(path))
	if err != nil {
		return node{}, err
	}
	var siblings map[string]node
	if parent.mode == modeTree {
		siblings, err = c.tree(parent.id)
	}
	n, found := siblings[path[strings.LastIndexByte(path, '/')+1:]]
	if err == nil && !found {
		err = remote.Missing(path)
	}
	return n, err
}

func (c *cache) top() (node, error) {
	if c.root.mode == 0 {
		commit, err := c.read(plumbing.CommitObject, c.head)
		if err != nil {
			return node{}, err
		}
		if c.root, c.when = parseCommit(commit); c.root.mode == 0 {
			return node{}, fmt.Errorf("%s is not a commit", c.head)
		}
	}
	return c.root, nil
}

func parseCommit(data []byte) (root node, when time.Time) {
	header, _, _ := bytes.Cut(data, []byte("\n\n"))
	for line := range strings.SplitSeq(string(header), "\n") {
		if id, ok := strings.CutPrefix(line, "tree "); ok && root.mode == 0 { // git too takes the first
			root = node{modeTree, plumbing.NewHash(id)}
		} else if strings.HasPrefix(line, "committer ") {
			date, _, _ := strings.Cut(strings.TrimSpace(line[strings.LastIndexByte(line, '>')+1:]), " ")
			seconds, _ := strconv.ParseUint(date, 10, 33)
			when = time.Unix(int64(seconds), 0)
		}
	}
	return root, when
}

// tree returns a folder's nodes by their escaped names.
func (c *cache) tree(id plumbing.Hash) (map[string]node, error) {
	if nodes, known := c.trees[id]; known {
		return nodes, nil
	}
	data, err := c.read(plumbing.TreeObject, id)
	if err != nil {
		return nil, err
	}
	nodes, err := parseTree(data)
	if err == nil {
		c.trees[id] = nodes
	}
	return nodes, err
}

// parseTree reads entries of an octal mode, a space, a name, a zero byte and an id.
func parseTree(data []byte) (map[string]node, error) {
	nodes := map[string]node{}
	for len(data) > 0 {
		header, rest, _ := bytes.Cut(data, []byte{0})
		octal, name, _ := strings.Cut(string(header), " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(rest) < len(plumbing.ZeroHash) {
			return nil, errors.New("the repository has a malformed tree")
		}
		if remote.IsSegment(name) {
			nodes[source.Escape(name)] = node{mode & modeMask, plumbing.Hash(rest)}
		}
		data = rest[len(plumbing.ZeroHash):]
	}
	return nodes, nil
}

// describe gives every file the head commit's time: its own would need the history.
func (c *cache) describe(path string, n node) source.Entry {
	entry := source.Entry{Path: path, Dir: n.mode == modeTree, Modified: c.when, Skip: n.skip()}
	if n.isFile() {
		entry.Version, entry.Size = n.id.String(), c.blobSize(n.id)
	}
	return entry
}
