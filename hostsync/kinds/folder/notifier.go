package folder

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"inseam/hostsync/source"
)

// notifier is shared by all sources, because the system allows a user only about
// a hundred of its kind. It runs while any folder is watched.
var notifier hub

type hub struct {
	mu      sync.Mutex
	watcher *fsnotify.Watcher
	done    chan struct{}
	// folders is by full path.
	folders map[string]*watchedFolder
}

type watchedFolder struct {
	at        string
	listeners []listener
	// inner has the watched folders directly within; each knows its place there.
	inner  []*watchedFolder
	parent *watchedFolder
	place  int
	// first holds listeners while there is only one.
	first [1]listener
}

// listener is a source that knows a folder as dir.
type listener struct {
	watch *watch
	dir   string
}

func (h *hub) add(at string, l listener) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watcher == nil {
		watcher, err := fsnotify.NewBufferedWatcher(256)
		if err != nil {
			return err
		}
		h.watcher, h.done, h.folders = watcher, make(chan struct{}), map[string]*watchedFolder{}
		go h.run(watcher, h.done)
	}
	// Added even if known: the path may be another folder's by now.
	if err := h.watcher.Add(at); err != nil {
		return err
	}
	folder := h.folders[at]
	if folder == nil {
		folder = &watchedFolder{at: at}
		folder.listeners, h.folders[at] = folder.first[:0], folder
	}
	if parent := h.folders[filepath.Dir(at)]; parent != nil && parent != folder && parent != folder.parent {
		folder.parent, folder.place, parent.inner = parent, len(parent.inner), append(parent.inner, folder)
	}
	if !slices.Contains(folder.listeners, l) {
		folder.listeners = append(folder.listeners, l)
	}
	return nil
}

// leave ends one source's watches. The last to leave stops the notifier.
func (h *hub) leave(w *watch) {
	h.mu.Lock()
	for at, folder := range h.folders {
		folder.listeners = slices.DeleteFunc(folder.listeners, func(l listener) bool { return l.watch == w })
		if len(folder.listeners) == 0 {
			h.remove(at)
		}
	}
	watcher, done := h.watcher, h.done
	if watcher == nil || len(h.folders) > 0 {
		h.mu.Unlock()
		return
	}
	h.watcher = nil
	h.mu.Unlock()
	_ = watcher.Close()
	<-done
}

func (h *hub) remove(at string) {
	_ = h.watcher.Remove(at) // It may have gone with its folder.
	folder := h.folders[at]
	for _, inner := range folder.inner {
		inner.parent = nil // Another source may go on watching it.
	}
	if folder.parent != nil {
		inner, last := folder.parent.inner, len(folder.parent.inner)-1
		inner[last].place, inner[folder.place] = folder.place, inner[last]
		folder.parent.inner = slices.Delete(inner, last, last+1)
	}
	delete(h.folders, at)
}

// removeTree ends the watches of a folder that left its path, since they would
// go on reporting under that path, and returns who listened.
func (h *hub) removeTree(at string) (listeners []listener) {
	folder := h.folders[at]
	if folder == nil {
		return nil
	}
	for _, inner := range slices.Clone(folder.inner) {
		listeners = append(listeners, h.removeTree(inner.at)...)
	}
	h.remove(at)
	return append(listeners, folder.listeners...)
}

func (h *hub) run(watcher *fsnotify.Watcher, done chan struct{}) {
	defer close(done)
	var errs sync.WaitGroup
	defer errs.Wait()
	// Errors have a reader of their own: the library may hold a lock while it
	// sends one, which a call of ours is waiting for.
	lost := make(chan struct{}, 1)
	errs.Go(func() {
		for range watcher.Errors {
			select {
			case lost <- struct{}{}:
			default:
			}
		}
	})
	for {
		select {
		case event, open := <-watcher.Events:
			if !open {
				return
			}
			h.deliver(event)
		case <-lost:
			h.deliverLoss()
		}
	}
}

func (h *hub) deliver(event fsnotify.Event) {
	var parents, gone []listener
	h.mu.Lock()
	if parent := h.folders[filepath.Dir(event.Name)]; parent != nil {
		parents = slices.Clone(parent.listeners)
	}
	if event.Has(fsnotify.Rename) || event.Has(fsnotify.Remove) {
		gone = h.removeTree(event.Name)
	} else if folder := h.folders[event.Name]; folder != nil && event.Has(fsnotify.Chmod) {
		for _, l := range folder.listeners {
			if l.dir == "" {
				gone = append(gone, l) // A root has no parent to tell of it.
			}
		}
	}
	h.mu.Unlock()
	for _, l := range gone {
		l.watch.report(l.dir, true)
	}
	for _, l := range parents {
		l.watch.report(source.Join(l.dir, source.Escape(filepath.Base(event.Name))), false)
	}
}

// deliverLoss answers an overflow: anything may have changed, and any folder may
// have moved, so all watches are made anew by the listings that follow.
func (h *hub) deliverLoss() {
	watches := map[*watch]bool{}
	h.mu.Lock()
	for at, folder := range h.folders {
		for _, l := range folder.listeners {
			watches[l.watch] = true
		}
		h.remove(at)
	}
	h.mu.Unlock()
	for w := range watches {
		w.report("", false)
	}
}
