package folder

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"inseam/hostsync/source"
)

const (
	// recentLife is how long a folder stays open for the next of its entries.
	recentLife = 100 * time.Millisecond
	// maxRecent keeps a fast walk from using up the process's descriptors.
	maxRecent = 128
)

// recentFolders saves the walk from the root for each file or folder.
type recentFolders struct {
	mu   sync.RWMutex
	open map[string]*os.Root
	// round counts the clearings.
	round int
}

// openListed opens a folder that a listing named, from its parent.
func (f *Folder) openListed(r *recentFolders, dir string) (folder *os.Root, err error) {
	if dir == "" {
		return f.openFolder(dir, listed)
	}
	err = f.use(r, source.Parent(dir), func(parent *os.Root) (err error) {
		folder, err = f.descend(parent, base(dir), listed)
		return describe(dir, err)
	})
	return folder, err
}

// use runs read on a folder that a listing named, which then stays open in r.
func (f *Folder) use(r *recentFolders, dir string, read func(*os.Root) error) error {
	r.mu.RLock()
	folder, round := r.open[dir], r.round
	r.mu.RUnlock()
	if folder != nil {
		if err := read(folder); !errors.Is(err, fs.ErrClosed) {
			return err
		}
	}
	folder, err := f.openListed(r, dir)
	if err != nil {
		return err
	}
	err = read(folder)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.round != round || r.open[dir] != nil {
		closeRoot(folder)
		return err
	}
	if len(r.open) == maxRecent {
		r.closeAll()
	}
	if r.open == nil {
		r.open = map[string]*os.Root{}
		time.AfterFunc(recentLife, r.clear)
	}
	r.open[dir] = folder
	return err
}

func (r *recentFolders) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeAll()
	r.open = nil
	r.round++
}

func (r *recentFolders) closeAll() {
	for _, folder := range r.open {
		closeRoot(folder)
	}
	clear(r.open)
}
