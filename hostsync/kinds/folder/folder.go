// Package folder is the kind of host that is a folder on this machine.
//
// Everything goes through os.Root, one segment at a time, so no symbolic link is
// followed, not even within the root. Nothing stays open for more than a moment
// after its use, so a disk can be unmounted.
package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"inseam/hostsync/source"
	"inseam/indexer/cores"
	"inseam/storage/model"
)

// Kind describes folder hosts.
var Kind = source.Kind{
	Name: "folder", Summary: "A folder on the server's own disk", Example: "/srv/notes",
	Local: true, Writable: true,
	Open: func(c source.Config) (source.Source, error) { return New(c.Location, c.DataDir) },
}

// Folder is a source, a writer and a watcher.
type Folder struct {
	root string
	// private is our own data directory, or nil.
	private fs.FileInfo
	dataDir string
	// recent is for reading files. It is cleared whenever versions are handed out, so
	// that no file is read from a folder that was opened before its version was.
	// walked is for listing folders, and is cleared when a listing begins.
	recent, walked recentFolders
	watch          watch
	writing        pathLocks
}

// New returns the source for the folder at the absolute path root, which need not
// exist yet. dataDir is never shown.
func New(root, dataDir string) (*Folder, error) {
	if !filepath.IsAbs(root) {
		return nil, model.Invalid.Errorf("the folder %q must be given by its full path", root)
	}
	f := &Folder{root: filepath.Clean(root), dataDir: dataDir}
	f.private, _ = os.Stat(dataDir)
	for dir := f.root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && f.isPrivate(info) {
			return nil, model.Invalid.Errorf("%s is within inseam's own data directory; choose another folder, or another --data", root)
		}
	}
	return f, nil
}

// RealPath returns the path by which the folder dir is known. A folder that is
// missing keeps the path that it would have.
func RealPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err == nil || dir == filepath.Dir(dir) {
		return resolved, err
	}
	parent, err := RealPath(filepath.Dir(dir))
	return filepath.Join(parent, filepath.Base(dir)), err
}

func (f *Folder) isPrivate(info fs.FileInfo) bool {
	return f.private != nil && info.IsDir() && os.SameFile(info, f.private)
}

// Traits implements source.Source.
func (f *Folder) Traits() source.Traits {
	return source.Traits{Parallel: min(cores.Count+1, 16), Rescan: 5 * time.Minute, CheapStat: true}
}

// List implements source.Source.
func (f *Folder) List(context.Context, source.Request) (source.Listing, error) {
	f.recent.clear()
	f.walked.clear()
	root, err := f.openFolder("", listed)
	if err != nil {
		return source.Listing{}, err
	}
	defer closeRoot(root)
	info, err := root.Stat(".")
	if err != nil {
		return source.Listing{}, f.rootError(err)
	}
	listing := source.Listing{Root: identity(info), Revision: gitHead(root)}
	listing.ReadDir = func(ctx context.Context, dir string) ([]source.Entry, error) {
		entries, err := f.readDir(ctx, dir)
		// The root may have been swapped for an empty one since the look began.
		if now, statErr := os.Stat(f.root); err == nil && len(entries) == 0 && (statErr != nil || !os.SameFile(now, info)) {
			err = f.rootError(fs.ErrNotExist)
		}
		return entries, err
	}
	if listing.Revision != "" {
		// Learn of each new revision when it comes, not with some later deletion.
		f.watch.add(f.root, ".git")
	}
	return listing, nil
}

func (f *Folder) readDir(ctx context.Context, dir string) ([]source.Entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	folder, err := f.openListed(&f.walked, dir)
	if err != nil {
		return nil, err
	}
	defer closeRoot(folder)
	// Watching first leaves no moment in which a change is missed by both.
	f.watch.add(f.root, dir)
	file, err := folder.Open(".")
	if err != nil {
		return nil, describe(dir, err)
	}
	defer func() { _ = file.Close() }()
	infos, err := file.Readdir(-1)
	entries := make([]source.Entry, len(infos))
	for i, info := range infos {
		entries[i] = f.entry(source.Join(dir, source.Escape(info.Name())), info)
		entries[i].Mount = info.IsDir() && isMount(file, info)
	}
	f.watch.listed(dir, len(entries))
	f.recent.clear()
	return entries, describe(dir, err)
}

func (f *Folder) entry(p string, info fs.FileInfo) source.Entry {
	e := source.Entry{Path: p, Dir: info.IsDir(), Modified: info.ModTime()}
	switch {
	case inCloud(info):
		e.Skip, e.Archived, e.Version = "its bytes are only in the cloud", true, fingerprint(info)
	case isFile(info):
		e.Size, e.Version = info.Size(), fingerprint(info)
	case info.Mode()&fs.ModeSymlink != 0:
		e.Skip = "symbolic link"
	case f.isPrivate(info):
		e.Skip, e.Excluded = "inseam's own data directory", true
	case !e.Dir:
		e.Skip = "not a regular file"
	}
	return e
}

// Stat implements source.Source.
func (f *Folder) Stat(_ context.Context, p string) (source.Entry, error) {
	defer f.recent.clear()
	folder, err := f.openFolder(source.Parent(p), named)
	if err != nil {
		return source.Entry{}, err
	}
	defer closeRoot(folder)
	if p == "" {
		return source.Entry{Dir: true}, nil
	}
	info, err := lstat(folder, base(p))
	if err != nil {
		return source.Entry{}, describe(p, err)
	}
	e := f.entry(p, info)
	if e.Dir {
		if parent, err := folder.Open("."); err == nil {
			e.Mount = isMount(parent, info)
			_ = parent.Close()
		}
	}
	return e, nil
}

// Open implements source.Source.
func (f *Folder) Open(_ context.Context, p string) (io.ReadCloser, error) {
	var file *os.File
	err := f.use(&f.recent, source.Parent(p), func(folder *os.Root) (err error) {
		file, err = openFile(folder, base(p))
		return describe(p, err)
	})
	if errors.Is(err, model.NotFound) {
		// The folder may have been open since before the root went away.
		if _, rootErr := os.Stat(f.root); rootErr != nil {
			return nil, f.rootError(rootErr)
		}
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Close implements source.Source.
func (f *Folder) Close() error {
	f.recent.clear()
	f.walked.clear()
	return nil
}

// base returns the last segment of p as the disk spells it.
func base(p string) string { return source.Unescape(path.Base(p)) }

func (f *Folder) rootError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return model.Unavailable.Errorf("the folder is missing")
	}
	return model.Unavailable.Errorf("the folder cannot be opened: %w", cause(err))
}

// describe gives a failure at p its kind, and keeps the server's own paths out.
func describe(p string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, source.ErrRewrite) {
		return err
	}
	kind := model.KindOf(err)
	switch err = cause(err); {
	case errors.Is(err, fs.ErrNotExist):
		kind = model.NotFound
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.EXDEV):
		kind = model.Forbidden
	case errors.Is(err, fs.ErrExist), inUse(err):
		kind = model.Conflict
	}
	return kind.Errorf("%s: %w", path.Clean("./"+p), err)
}

func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
