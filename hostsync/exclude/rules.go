// Package exclude decides which of a host's files are documents, and walks a
// host by those rules. The server and linked devices share it.
//
// It errs towards hiding: no pattern overrides a built-in rule, and a folder
// whose ignore file cannot be read is neither entered nor pruned.
package exclude

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/git-pkgs/gitignore"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// ignoreFiles are in rising order of precedence.
var ignoreFiles = [...]string{".gitignore", ".inseamignore"}

// IsIgnoreFile reports whether p names an ignore file, in any letter case.
func IsIgnoreFile(p string) bool {
	name := path.Base(p)
	return strings.EqualFold(name, ignoreFiles[0]) || strings.EqualFold(name, ignoreFiles[1])
}

// Rules are those in force within one folder. They never change.
type Rules struct {
	include, exclude []glob
	// included says that a folder above matched an include pattern.
	included bool
	files    []ignoreFile
	ignore   *gitignore.Matcher
	// known is shared by all the rules of one host.
	known *knownFiles
}

type ignoreFile struct {
	path       string
	precedence int
	text       []byte
}

// New returns the rules of a host's root, before any ignore file is read.
//
// A pattern matches in any letter case. One with a slash before its end is
// matched against the whole path, any other against names at every depth.
func New(include, exclude []string) (*Rules, error) {
	r := &Rules{included: len(include) == 0, known: new(knownFiles)}
	var err error
	if r.include, err = compile(include); err != nil {
		return nil, err
	}
	r.exclude, err = compile(exclude)
	return r, err
}

type glob struct {
	given, pattern    string
	anchored, dirOnly bool
}

func compile(patterns []string) ([]glob, error) {
	var globs []glob
	for _, given := range patterns {
		pattern, dirOnly := strings.CutSuffix(fold(given), "/")
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return nil, model.Invalid.Errorf("%q is no valid pattern; try one like *.log or drafts/**", given)
		}
		anchored := strings.Contains(pattern, "/")
		globs = append(globs, glob{given, strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), anchored, dirOnly})
	}
	return globs, nil
}

// firstMatch returns the first pattern that matches, or "".
func firstMatch(globs []glob, p string, dir bool) string {
	if len(globs) == 0 {
		return ""
	}
	p = fold(p)
	for _, g := range globs {
		subject := p
		if !g.anchored {
			subject = path.Base(p)
		}
		if (dir || !g.dirOnly) && doublestar.MatchUnvalidated(g.pattern, subject) {
			return g.given
		}
	}
	return ""
}

// skip returns why an entry of the rules' own folder is excluded, or "".
func (r *Rules) skip(p string, dir bool) string {
	if reason := builtin(p); reason != "" {
		return reason
	}
	if pattern := firstMatch(r.exclude, p, dir); pattern != "" {
		return "excluded by " + pattern
	}
	if !dir && !r.included && firstMatch(r.include, p, false) == "" {
		return "matches no include pattern"
	}
	if r.ignore == nil {
		return ""
	}
	if dir {
		p += "/"
	}
	if match := r.ignore.MatchDetail(compose(p)); match.Ignored {
		return "named in " + match.Source
	}
	return ""
}

// within returns the rules for a subfolder that has these ignore files.
func (r *Rules) within(dir string, files []ignoreFile) *Rules {
	included := r.included || dir != "" && firstMatch(r.include, dir, true) != ""
	if included == r.included && len(files) == 0 {
		return r
	}
	inner := *r
	inner.included = included
	if len(files) > 0 {
		inner.files = slices.Concat(r.files, files)
		slices.SortStableFunc(inner.files, func(a, b ignoreFile) int { return a.precedence - b.precedence })
		inner.ignore = gitignore.New("")
		for _, f := range inner.files {
			inner.ignore.AddPatternsWithSource(f.text, compose(source.Parent(f.path)), f.path)
		}
	}
	return &inner
}

// Skip returns why the file at p is excluded, or "". It judges by the rules of
// the root alone, and reads no ignore file.
func (r *Rules) Skip(p string) string { return r.skipBelow("", p) }

// skipBelow judges a file anywhere below dir, the rules' own folder.
func (r *Rules) skipBelow(dir, p string) string {
	for i := len(dir) + 1; i < len(p); i++ {
		if p[i] == '/' {
			if reason := r.skip(p[:i], true); reason != "" {
				return reason
			}
			r = r.within(p[:i], nil)
		}
	}
	return r.skip(p, false)
}
