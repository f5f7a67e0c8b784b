// Package query answers searches and greps from the index and the stored text.
//
// The index only proposes: each document is checked against the catalog, and
// phrases, snippets and grep's matches come from its text. Whatever lies outside
// the caller's Access has no effect on a result, a score or a suggestion.
package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"inseam/indexer"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// MaxQuery is the longest query, pattern or glob, in bytes.
	MaxQuery = 4096
	// defaultBudget is the time after which a call returns what it has.
	defaultBudget = 1500 * time.Millisecond
	// maxChoices bounds the ways in which a glob's {a,b} groups can combine,
	// since matching tries them all.
	maxChoices = 256
)

// Searcher answers queries. It is safe for concurrent use.
type Searcher struct {
	store   *storage.Store
	indexer *indexer.Indexer
	budget  time.Duration
}

// New returns a searcher over a store and its indexer.
func New(store *storage.Store, x *indexer.Indexer) *Searcher {
	return &Searcher{store: store, indexer: x, budget: defaultBudget}
}

// SetBudget changes the time after which a call returns what it has. It is called before any.
func (s *Searcher) SetBudget(budget time.Duration) { s.budget = budget }

// scope is the documents that one call is about.
type scope struct {
	access    *model.Access
	need      model.Scopes
	hosts     map[model.HostID]bool // nil for all
	filter    indexer.Filter
	directory *storage.Directory
}

func (s *Searcher) scope(access *model.Access, need model.Scopes, hosts []model.HostID, glob string) (*scope, error) {
	c := &scope{access: access, need: need, directory: s.store.Directory()}
	if hosts != nil {
		c.hosts = make(map[model.HostID]bool, len(hosts))
		for _, host := range hosts {
			c.hosts[host] = true
		}
	}
	var err error
	c.filter.Glob, err = parseGlob(glob)
	return c, err
}

func (c *scope) spaces() []model.Space {
	spaces := c.access.Spaces(c.need)
	if c.hosts == nil {
		return spaces
	}
	return slices.DeleteFunc(slices.Clone(spaces), func(space model.Space) bool { return !c.hosts[space.Host] })
}

// holds reports whether a record, which may be nil, is in scope as it is now.
func (c *scope) holds(r *model.Record) bool {
	return r != nil && r.Network == c.access.Network && c.access.Allows(c.need, r.Space()) &&
		(c.hosts == nil || c.hosts[r.Host]) && c.directory.Host(r.Host) != nil &&
		c.filter.PassesTime(r.Modified) && c.filter.PassesPath(r.Path)
}

// globMisses reports whether there is a glob that no document in scope passes. It
// only explains an empty answer, so a failure to find out is a no.
func (c *scope) globMisses(ctx context.Context, index indexer.View) bool {
	if c.filter.Glob == "" {
		return false
	}
	ids, err := index.Candidates(ctx, indexer.Filter{Glob: c.filter.Glob}, 0, 1)
	return err == nil && len(ids) == 0
}

func checkLength(name, value string) error {
	if len(value) > MaxQuery {
		return model.TooLarge.Errorf("%s has %d bytes, and the limit is %d; use a shorter one", name, len(value), MaxQuery)
	}
	return nil
}

// parseGlob checks a glob on the path. One that ends in a slash means all below that folder.
func parseGlob(glob string) (string, error) {
	if err := checkLength("path", glob); err != nil {
		return "", err
	}
	if strings.HasPrefix(glob, model.Scheme) || !doublestar.ValidatePattern(glob) {
		return "", model.Invalid.Errorf("path %.200q is no glob on the path within a host; use one like **/*.pdf or notes/**", glob)
	}
	choices := 1
	for _, group := range strings.Split(glob, "{")[1:] {
		if choices *= max(2, strings.Count(group, ",")+1); choices > maxChoices {
			return "", model.Invalid.Errorf("path %.200q has over %d combinations of {a,b}; use fewer", glob, maxChoices)
		}
	}
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return norm.NFC.String(strings.TrimPrefix(glob, "/")), nil
}
