package folder

import (
	"hash/crc32"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"inseam/hostsync/source"
)

const (
	// Where not every folder can be watched, the whole is listed again and again:
	// at most this often, and with a pause for each entry that keeps the listings
	// to a small share of one core.
	pollPause         = 1500 * time.Millisecond
	pollPausePerEntry = 200 * time.Microsecond
)

// watch is one source's use of the process's notifier. Folders are added as they
// are listed, so that excluded ones take no watch.
type watch struct {
	mu sync.Mutex
	// changed is nil while nobody watches.
	changed func(path string)
	missed  bool
	// sizes has the number of entries in each listed folder, by sizeKey.
	sizes   map[uint32]int32
	entries int
	// poll, unless nil, will ask for a listing, since a folder could not be watched.
	poll *time.Timer
}

// Watch implements source.Watcher.
func (f *Folder) Watch(changed func(path string)) (stop func()) {
	w := &f.watch
	w.mu.Lock()
	w.changed = changed
	missed := w.missed
	w.mu.Unlock()
	if missed {
		changed("") // A listing came first, and watched nothing.
	}
	return w.stop
}

func (w *watch) stop() {
	w.mu.Lock()
	if w.poll != nil {
		w.poll.Stop()
	}
	w.changed, w.poll = nil, nil
	w.mu.Unlock()
	notifier.leave(w)
}

// pollLater is called with mu held.
func (w *watch) pollLater() {
	if w.poll != nil {
		return
	}
	w.poll = time.AfterFunc(max(pollPause, time.Duration(w.entries)*pollPausePerEntry), func() {
		w.mu.Lock()
		w.poll = nil
		w.mu.Unlock()
		w.report("", false)
	})
}

func (w *watch) listed(dir string, entries int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sizes == nil {
		w.sizes = map[uint32]int32{}
	}
	w.entries += entries - int(w.sizes[sizeKey(dir)])
	w.sizes[sizeKey(dir)] = int32(entries)
}

// sizeKey saves keeping each path. Two folders that share a key count as one.
func sizeKey(dir string) uint32 { return crc32.ChecksumIEEE([]byte(dir)) }

func (w *watch) add(root, dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == nil {
		w.missed = true
		return
	}
	at := filepath.Join(root, filepath.FromSlash(source.Unescape(dir)))
	if strings.HasSuffix(at, dir) {
		dir = at[len(at)-len(dir):] // Both are kept, and so share their bytes.
	}
	if w.entries >= watchBudget || notifier.add(at, listener{w, dir}) != nil {
		w.pollLater()
	}
}

// report passes on a change at p; gone says that p was a folder, and is no more.
func (w *watch) report(p string, gone bool) {
	w.mu.Lock()
	changed := w.changed
	if gone {
		w.entries -= int(w.sizes[sizeKey(p)])
		delete(w.sizes, sizeKey(p))
	}
	w.mu.Unlock()
	if changed != nil {
		changed(p)
	}
}
