package exclude

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// A repository is a git work tree on this machine's disk. It is read as files, so
// git need not be installed, and no program that a repository names is run.
type repository struct {
	// top is the work tree's folder, and gitDir the one with its HEAD.
	top, gitDir string
}

// repositoryAt returns the repository whose top is dir, or nil.
func repositoryAt(dir string) *repository {
	gitDir := filepath.Join(dir, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		// A submodule or a further work tree names its folder in a file.
		target, ok := strings.CutPrefix(readSmall(gitDir), "gitdir: ")
		if !ok {
			return nil
		}
		gitDir = resolve(dir, target)
	}
	return &repository{top: dir, gitDir: gitDir}
}

// repositoryAround returns the nearest repository that holds dir, or nil.
func repositoryAround(dir string) *repository {
	for {
		if r := repositoryAt(dir); r != nil || dir == filepath.Dir(dir) {
			return r
		}
		dir = filepath.Dir(dir)
	}
}

// commonDir has what all the work trees of a repository share.
func (r *repository) commonDir() string {
	return resolve(r.gitDir, readSmall(filepath.Join(r.gitDir, "commondir")))
}

// globalIgnoreFile returns the file that core.excludesFile names, or git's default.
func (r *repository) globalIgnoreFile() string {
	home, _ := os.UserHomeDir() // Without one, its files are not found.
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	configs := []string{filepath.Join(xdg, "git", "config"), filepath.Join(home, ".gitconfig")}
	if global := os.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		configs = []string{global}
	}
	file := cmp.Or(r.excludesFileIn(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), 0), filepath.Join(xdg, "git", "ignore"))
	for _, name := range append(configs, filepath.Join(r.commonDir(), "config")) {
		file = cmp.Or(r.excludesFileIn(name, 0), file)
	}
	return resolve(r.top, file)
}

// maxIncludeDepth ends configuration files that include each other.
const maxIncludeDepth = 3

func (r *repository) excludesFileIn(name string, depth int) (file string) {
	text := readSmall(name)
	if text == "" || depth > maxIncludeDepth {
		return ""
	}
	parsed := config.New()
	_ = config.NewDecoder(strings.NewReader(text)).Decode(parsed) // What stands before a mistake counts.
	include := func(options config.Options) {
		for _, p := range options.GetAll("path") {
			file = cmp.Or(r.excludesFileIn(resolve(filepath.Dir(name), p), depth+1), file)
		}
	}
	for _, section := range parsed.Sections {
		switch {
		case section.IsName("core"):
			file = cmp.Or(section.Option("excludesfile"), file)
		case section.IsName("include"):
			include(section.Options)
		case section.IsName("includeif"):
			for _, conditional := range section.Subsections {
				if r.meets(conditional.Name) {
					include(conditional.Options)
				}
			}
		}
	}
	return file
}

// meets judges the gitdir conditions of includeIf.
func (r *repository) meets(condition string) bool {
	kind, given, _ := strings.Cut(condition, ":")
	pattern, gitDir := "**/"+given, filepath.ToSlash(r.gitDir)
	if strings.HasPrefix(given, "~/") || filepath.IsAbs(given) {
		pattern = filepath.ToSlash(resolve("", given))
	}
	if strings.HasSuffix(given, "/") {
		pattern = strings.TrimSuffix(pattern, "/") + "/**"
	}
	if kind == "gitdir/i" {
		kind, pattern, gitDir = "gitdir", fold(pattern), fold(gitDir)
	}
	return kind == "gitdir" && doublestar.MatchUnvalidated(pattern, gitDir)
}

// A position is how far a repository's history of checkouts has come.
type position struct {
	// Log is the length of HEAD's reflog, and Head stands in where none is kept.
	Log  int64  `json:"log,omitempty"`
	Head string `json:"head,omitempty"`
}

func (r *repository) reflog() string { return filepath.Join(r.gitDir, "logs", "HEAD") }

func (r *repository) position() position {
	if r == nil {
		return position{}
	}
	if info, err := os.Stat(r.reflog()); err == nil {
		return position{Log: info.Size()}
	}
	return position{Head: readSmall(filepath.Join(r.gitDir, "HEAD"))}
}

// busy reports whether git may be in the middle of changing the work tree.
func (r *repository) busy() bool {
	if r == nil {
		return false
	}
	_, err := os.Stat(filepath.Join(r.gitDir, "index.lock"))
	return err == nil
}

// switchedSince reports whether git has put the work tree at another point of its
// history since then, as checkout, reset, stash and bisect do. Commits, merges and
// pulls only go forward.
func (r *repository) switchedSince(then position) bool {
	now := r.position()
	if now == then || r == nil {
		return false
	}
	log, err := os.ReadFile(r.reflog())
	if err != nil || int64(len(log)) < then.Log {
		return true
	}
	for line := range bytes.Lines(log[then.Log:]) {
		_, action, _ := strings.Cut(string(line), "\t")
		if !strings.HasPrefix(action, "commit") && !strings.HasPrefix(action, "merge") && !strings.HasPrefix(action, "pull") {
			return true
		}
	}
	return false
}

// resolve makes a path from git's files absolute.
func resolve(dir, p string) string {
	if rest, ok := strings.CutPrefix(p, "~/"); ok {
		dir, _ = os.UserHomeDir() // Without one, its files are not found.
		p = rest
	}
	if filepath.IsAbs(p) {
		return filepath.Clean(p)
	}
	return filepath.Join(dir, p)
}

// readSmall returns the trimmed text of one of git's own files, or "".
func readSmall(name string) string {
	text, _ := readLocalFile(name)
	return strings.TrimSpace(string(text))
}
