package exclude

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/git-pkgs/gitignore"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// onDisk returns the name on this machine of a local host's path.
func (h *hostState) onDisk(p string) string {
	return filepath.Join(h.dir, filepath.FromSlash(source.Unescape(p)))
}

// repositoryOf returns the repository that holds a local host's folder, or nil.
func (h *hostState) repositoryOf(dir string) *repository {
	if h.dir == "" {
		return nil
	}
	return repositoryAround(h.onDisk(dir))
}

// readGitFiles returns the ignore files that git applies to a local folder and that
// are not in it: where it is the top of a repository, or the host's root within one,
// the user's global file, info/exclude, and each .gitignore on the way down.
func (s *Survey) readGitFiles(dir string) ([]ignoreFile, error) {
	host := s.root.host
	repo := repositoryAt(host.onDisk(dir))
	if dir == "" {
		repo = repositoryAround(host.dir)
	}
	if repo == nil {
		return nil, nil
	}
	var above []string // the folders from the repository's top down to the host's root
	for d := host.onDisk(dir); d != repo.top; d = filepath.Dir(d) {
		above = slices.Insert(above, 0, filepath.Dir(d))
	}
	names := []string{repo.globalIgnoreFile(), filepath.Join(repo.commonDir(), "info", "exclude")}
	files := []ignoreFile{
		{path: "git's global ignore file", dir: dir, up: len(above), precedence: -2},
		{path: source.Join(dir, strings.Repeat("../", len(above))+".git/info/exclude"), dir: dir, up: len(above), precedence: -1},
	}
	for i, d := range above {
		names = append(names, filepath.Join(d, ".gitignore"))
		files = append(files, ignoreFile{path: strings.Repeat("../", len(above)-i) + ".gitignore", up: len(above) - i})
	}
	for i, name := range names {
		read := func(context.Context) ([]byte, error) { return readLocalFile(name) }
		host.outer.add(name)
		// Only a .gitignore is git's to replace.
		var tracker *repository
		if files[i].precedence == 0 {
			tracker = repo
		}
		at := tracker.position()
		text, err := readLocalFile(name)
		if err != nil {
			return nil, model.KindOf(err).Errorf("%s cannot be read, so its folder is left as it is: %w", files[i].path, err)
		}
		s.remember(&files[i], unsettled{key: name, text: string(text), repo: tracker, read: read}, at)
	}
	return slices.DeleteFunc(files, func(f ignoreFile) bool { return len(f.text) == 0 && len(f.earlier) == 0 }), nil
}

// readLocalFile returns nothing for what is missing, forbidden or no regular file,
// as git does.
func readLocalFile(name string) ([]byte, error) {
	info, err := os.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, errors.Unwrap(err) // without the server's own path
	}
	defer func() { _ = file.Close() }()
	return readPatterns(file)
}

// above returns the names of the n innermost folders on a local host's path.
func (h *hostState) above(n int) []string {
	if n == 0 {
		return nil
	}
	names := strings.Split(compose(filepath.ToSlash(h.dir)), "/")
	return names[len(names)-n:]
}

// A matcher judges a host's paths by a set of ignore files, some of which may lie
// above its root.
type matcher struct {
	patterns *gitignore.Matcher
	// prefix leads from the outermost file's folder to the host's root.
	prefix string
}

// newMatcher takes files in rising order of precedence, and the text of each from textOf.
func (h *hostState) newMatcher(files []ignoreFile, textOf func(ignoreFile) string) matcher {
	depth := 0
	for _, f := range files {
		depth = max(depth, f.up)
	}
	names := h.above(depth)
	root := strings.Join(names, "/")
	build := func(keep func(f ignoreFile, pattern string) bool) matcher {
		m := matcher{patterns: gitignore.New(""), prefix: strings.TrimPrefix(root+"/", "/")}
		for _, f := range files {
			text := textOf(f)
			if f.up > 0 {
				text = strings.Join(slices.DeleteFunc(patterns(text), func(p string) bool { return !keep(f, p) }), "\n")
			}
			base := strings.Join(names[:depth-f.up], "/")
			m.patterns.AddPatternsWithSource([]byte(text), strings.Trim(base+"/"+compose(f.dir), "/"), f.path)
		}
		return m
	}
	m := build(func(ignoreFile, string) bool { return true })
	if depth == 0 || !m.patterns.Match(root+"/") {
		return m
	}
	// Whoever serves an ignored folder means it to be seen.
	return build(func(f ignoreFile, pattern string) bool {
		alone := gitignore.New("")
		alone.AddPatterns([]byte(pattern), "")
		return !alone.Match(strings.Join(names[depth-f.up:], "/") + "/")
	})
}

// source returns the ignore file that hides p, or "". A folder ends in a slash.
func (m matcher) source(p string) string {
	if match := m.patterns.MatchDetail(m.prefix + p); match.Ignored {
		return match.Source
	}
	return ""
}
