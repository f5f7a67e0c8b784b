// Package exclude decides which of a host's files are documents, and walks a
// host by those rules. The server and linked devices share it.
//
// It errs towards hiding: no pattern overrides a built-in rule, and a folder
// whose ignore file cannot be read is neither entered nor pruned. A rule hides at
// once, but stops hiding only when its removal has settled; one that git took away
// by a checkout goes on hiding.
package exclude

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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
	// ignore[0] judges by the ignore files as they are, and the rest by earlier texts.
	ignore []matcher
	host   *hostState
}

// hostState is shared by all the rules of one host.
type hostState struct {
	// dir is the host's folder, if that is on this machine.
	dir     string
	known   knownFiles
	history *history
	outer   outerWatch
}

type ignoreFile struct {
	// path names the file to people. Its patterns are relative to the host's folder
	// dir, or to the one that is up levels above the root.
	path, dir  string
	up         int
	precedence int
	text       string
	earlier    []earlierText
}

// New returns the rules of a host's root, before any ignore file is read.
//
// A pattern matches in any letter case. One with a slash before its end is
// matched against the whole path, any other against names at every depth.
func New(include, exclude []string) (*Rules, error) {
	r := &Rules{included: len(include) == 0, host: &hostState{history: &history{files: map[string]*fileHistory{}}}}
	var err error
	if r.include, err = compile(include); err != nil {
		return nil, err
	}
	r.exclude, err = compile(exclude)
	return r, err
}

// Open is New for a host that is synced. What its ignore files have said is kept in
// historyFile. dir is its folder on this machine, or "" if it lies elsewhere.
func Open(include, exclude []string, dir, historyFile string) (*Rules, error) {
	r, err := New(include, exclude)
	if err != nil {
		return nil, err
	}
	r.host.dir, r.host.history.file = dir, historyFile
	if err := r.host.history.load(); err != nil {
		return nil, fmt.Errorf("the earlier ignore rules cannot be read; to go on without them, delete %s: %w", historyFile, err)
	}
	return r, nil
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
	p = compose(p)
	if file := r.ignore[0].source(p); file != "" {
		return "named in " + file
	}
	for _, earlier := range r.ignore[1:] {
		if file := earlier.source(p); file != "" {
			return "named in " + file + " before it changed; if that lasts, !name in .inseamignore shows it"
		}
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
		inner.ignore = r.host.matchers(inner.files)
	}
	return &inner
}

// matchers returns one for the files as they are, and one for each step back.
func (h *hostState) matchers(files []ignoreFile) []matcher {
	all := []matcher{h.newMatcher(files, func(f ignoreFile) string { return f.text })}
	for step := 0; slices.ContainsFunc(files, func(f ignoreFile) bool { return step < len(f.earlier) }); step++ {
		all = append(all, h.newMatcher(files, func(f ignoreFile) string {
			if step < len(f.earlier) {
				return f.earlier[step].Text
			}
			return f.text
		}))
	}
	return all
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
