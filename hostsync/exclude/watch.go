package exclude

import (
	"fmt"
	"os"
	"sync"
	"time"
)

// outerPoll is how often the ignore files outside a folder are looked at.
const outerPoll = time.Second

// outerWatch polls the ignore files that lie outside a host's folder. A host
// outside any repository has none, and no timer.
type outerWatch struct {
	// stamps has each file's stamp, by name.
	stamps sync.Map

	mu      sync.Mutex
	changed func()
	// found says that there is a file, and polling that a look is due or under way.
	found, polling bool
}

// WatchOuter calls changed when an ignore file changes that the folder's own watcher
// does not see, until stop is called. A look that is under way then may still call it.
func (r *Rules) WatchOuter(changed func()) (stop func()) {
	w := &r.host.outer
	w.update(func() { w.changed = changed })
	return func() { w.update(func() { w.changed = nil }) }
}

func (w *outerWatch) add(name string) {
	w.stamps.LoadOrStore(name, stampOf(name))
	w.update(func() { w.found = true })
}

// update changes the state, and sets the timer if that calls for a look.
func (w *outerWatch) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	if w.found && w.changed != nil && !w.polling {
		w.polling = true
		// All hosts look at the same moment, since waking the process costs more than a look.
		time.AfterFunc(time.Until(time.Now().Truncate(outerPoll).Add(outerPoll)), w.look)
	}
}

func (w *outerWatch) look() {
	defer w.update(func() { w.polling = false })
	w.mu.Lock()
	changed := w.changed
	w.mu.Unlock()
	if changed == nil {
		return
	}
	for name, seen := range w.stamps.Range {
		if now := stampOf(name.(string)); now != seen {
			w.stamps.Store(name, now)
			changed()
		}
	}
}

func stampOf(name string) string {
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
