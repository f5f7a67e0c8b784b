package exclude

import (
	"context"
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
