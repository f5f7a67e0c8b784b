package retrieve

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"inseam/indexer"
	"inseam/storage/model"
)

const (
	// MaxQuery is the longest query, pattern or glob, in bytes.
	MaxQuery = 4096
	// maxChoices bounds the ways in which a glob's {a,b} groups can combine,
	// since matching tries them all.
	maxChoices = 256
)

// Scope is the documents that one call is about.
type Scope struct {
	Filter indexer.Filter
	// Passes, if set, checks on a record what Filter.Need, an AllOf, leaves open.
	Passes func(*model.Record) bool

	access    *model.Access
	need      model.Scopes
	hosts     map[model.HostID]bool // nil for all
	directory *model.Directory
}

// NewScope returns the documents for which access has need, on some hosts or with
// nil on all, that match one glob and not another. Either may be empty.
func NewScope(directory *model.Directory, access *model.Access, need model.Scopes, hosts []model.HostID, path, notPath string) (*Scope, error) {
	s := &Scope{access: access, need: need, directory: directory}
	if hosts != nil {
		s.hosts = make(map[model.HostID]bool, len(hosts))
		for _, host := range hosts {
			s.hosts[host] = true
		}
	}
	var pathErr, notPathErr error
	s.Filter.Glob, pathErr = parseGlob("path", path)
	s.Filter.NotGlob, notPathErr = parseGlob("notPath", notPath)
	return s, cmp.Or(pathErr, notPathErr)
}

// Spaces returns the spaces that the documents lie in.
func (s *Scope) Spaces() []model.Space {
	spaces := s.access.Spaces(s.need)
	if s.hosts == nil {
		return spaces
	}
	return slices.DeleteFunc(slices.Clone(spaces), func(space model.Space) bool { return !s.hosts[space.Host] })
}

// Holds reports whether a record, which may be nil, is in scope as it is now.
func (s *Scope) Holds(r *model.Record) bool {
	return r != nil && r.Network == s.access.Network && s.access.Allows(s.need, r.Space()) &&
		(s.hosts == nil || s.hosts[r.Host]) && s.directory.Host(r.Host) != nil &&
		s.Filter.PassesTime(r.Modified) && s.Filter.PassesPath(model.WholePath(r.Path)) && (s.Passes == nil || s.Passes(r))
}

// PathMisses reports whether there is a path that no document in the index matches.
// It only explains an empty answer, so a failure to find out is a no.
func (s *Scope) PathMisses(ctx context.Context, index indexer.View) bool {
	if s.Filter.Glob == "" {
		return false
	}
	ids, err := index.Candidates(ctx, indexer.Filter{Glob: s.Filter.Glob}, 0, 1)
	return err == nil && len(ids) == 0
}

// CheckLength refuses an argument of over MaxQuery bytes.
func CheckLength(name, value string) error {
	if len(value) > MaxQuery {
		return model.TooLarge.Errorf("%s has %d bytes, and the limit is %d; use a shorter one", name, len(value), MaxQuery)
	}
	return nil
}

// parseGlob turns a pattern as a host's includes have them into a glob on the whole
// path. Without a slash it is a name at any depth, and a folder or an archive stands for
// all within it.
func parseGlob(name, pattern string) (string, error) {
	if err := CheckLength(name, pattern); err != nil || pattern == "" {
		return "", err
	}
	if strings.HasPrefix(pattern, model.Scheme) || !doublestar.ValidatePattern(pattern) {
		return "", model.Invalid.Errorf("%s %.200q is no glob on the path within a host; use one like *.pdf or notes/2025", name, pattern)
	}
	choices := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		if choices *= max(2, strings.Count(group, ",")+1); choices > maxChoices {
			return "", model.Invalid.Errorf("%s %.200q has over %d combinations of {a,b}; use fewer", name, pattern, maxChoices)
		}
	}
	glob, onlyFolders := strings.CutSuffix(indexer.FoldPath(pattern), "/")
	if glob == "" || glob == "." {
		return "**", nil
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	switch {
	case strings.HasSuffix(glob, "**"):
		return glob, nil
	case onlyFolders:
		return glob + "{/**/*," + model.MemberMark + "**/*}", nil
	}
	return glob + "{,/**/*," + model.MemberMark + "**/*}", nil
}
