package schema

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Link is a value of LinksTo, without a heading or a label: [[target]] for a wiki link,
// and a bare path for a Markdown link.
type Link string

const noteExtension = ".md"

// Target returns the path or the name that was written, folded and without a note's extension.
func (l Link) Target() string { return strings.TrimSuffix(whole(string(l)), noteExtension) }

// Name returns the last part of Target.
func (l Link) Name() string { return path.Base(l.Target()) }

// File is a document that a link may lead to.
type File struct {
	Path    string
	Aliases []string
}

// Resolve returns the number of the file that a link in the note at from leads to, or -1.
// The files are of that note's host, and include all with the link's Name.
//
// It goes by Obsidian's rules: the path from the note's folder if the link starts with a
// dot, then the path from the root, then the shortest path that ends so, those below the
// note's folder first. A Markdown link is tried from the note's folder even without a
// dot, as all other programs do, and an alias serves where no file has the name.
func (l Link) Resolve(from string, files []File) int {
	target, folder := l.Target(), path.Dir("/"+fold(from))
	at := func(want string) int {
		return slices.IndexFunc(files, func(f File) bool { return "/"+Link(f.Path).Target() == want })
	}
	dotted, rooted := strings.HasPrefix(target, "./") || strings.HasPrefix(target, "../"), strings.HasPrefix(target, "/")
	wiki := strings.HasPrefix(string(l), "[[")
	if dotted || !wiki && !rooted {
		if n := at(path.Join(folder, target)); n >= 0 || dotted {
			return n
		}
	}
	if n := at(path.Join("/", target)); n >= 0 {
		return n
	}
	// A vault may lie anywhere in its host, so even a path from its root is only an end.
	n := nearest(folder, files, func(f File) bool { return strings.HasSuffix(Link(f.Path).Target(), path.Join("/", target)) })
	if n >= 0 || !wiki {
		return n
	}
	return nearest(folder, files, func(f File) bool {
		return slices.ContainsFunc(f.Aliases, func(alias string) bool { return whole(alias) == target })
	})
}

// nearest returns the number of the file that fits and is below the deepest folder that
// it shares with folder, and then has the shortest path, or -1.
func nearest(folder string, files []File, fits func(File) bool) int {
	best, bestShared := -1, -1
	for n, f := range files {
		if !fits(f) {
			continue
		}
		shared, at := folder, "/"+fold(f.Path)
		for shared != "/" && !strings.HasPrefix(at, shared+"/") {
			shared = path.Dir(shared)
		}
		if best < 0 || cmp.Or(bestShared-len(shared), len(f.Path)-len(files[best].Path), strings.Compare(f.Path, files[best].Path)) < 0 {
			best, bestShared = n, len(shared)
		}
	}
	return best
}
