package exclude

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"inseam/hostsync/source"
	"inseam/storage/wait"
)

const (
	// settleTime is how long an ignore file must stay as it is, before a rule that
	// it lost stops hiding. localPoll is how often one on this machine is read meanwhile.
	settleTime = 2 * time.Second
	localPoll  = 20 * time.Millisecond
	// outerPoll is how often the ignore files outside a folder are looked at.
	outerPoll = time.Second
)

// An unsettled ignore file has lost a rule, or gained an exception.
type unsettled struct {
	key, text string
	repo      *repository
	read      func(context.Context) ([]byte, error)
}

// Settle ends a look. If ignore files have stopped hiding something, it waits to
// see that they stay so, and reports that another look may then show more.
func (s *Survey) Settle(ctx context.Context) (again bool, err error) {
	h := s.root.host.history
	h.forget(func(key string) bool {
		dir := source.Parent(key)
		_, entered := s.Folders[dir]
		return !filepath.IsAbs(key) && !entered && s.rules[dir] == nil && s.Missing(dir) && !s.Excludes(dir+"/-")
	})
	if len(s.unsettled) == 0 {
		return false, h.save()
	}
	poll := settleTime
	if s.root.host.dir != "" {
		poll = localPoll
	}
	// It is saved first, since the wait may be cut short.
	err = h.save()
	waiting := s.unsettled
	for end := time.Now().Add(settleTime); len(waiting) > 0 && time.Now().Before(end); {
		if err := wait.For(ctx, poll); err != nil {
			return false, err
		}
		waiting = slices.DeleteFunc(waiting, func(u unsettled) bool {
			text, err := u.read(ctx)
			return err != nil || string(text) != u.text
		})
	}
	for _, u := range waiting {
		// A checkout that is under way is not in the reflog yet.
		if !u.repo.busy() {
			h.settle(u.key, u.text, u.repo)
			again = true
		}
	}
	if s.unsettled = nil; err == nil {
		err = h.save()
	}
	return again, err
}

// WatchOuter calls changed when an ignore file changes that the folder's own watcher
// does not see, until ctx ends. It sleeps until a look has found a repository.
func (r *Rules) WatchOuter(ctx context.Context, changed func()) {
	if r.host.dir == "" {
		return
	}
	select {
	case <-r.host.outerFound:
	case <-ctx.Done():
	}
	for {
		select {
		// All hosts look at the same moment, since waking the process costs more than a look.
		case <-time.After(time.Until(time.Now().Truncate(outerPoll).Add(outerPoll))):
		case <-ctx.Done():
			return
		}
		r.host.outer.Range(func(name, seen any) bool {
			if now := stampOf(name.(string)); now != seen {
				r.host.outer.Store(name, now)
				changed()
			}
			return true
		})
	}
}

func stampOf(name string) string {
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
