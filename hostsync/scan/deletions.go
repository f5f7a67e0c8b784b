package scan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"inseam/hostsync/ingest"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// Deleting more than holdCount documents, and more than half of a host, within
	// holdWindow needs a person's confirmation.
	holdCount  = 20
	holdWindow = 10 * time.Minute
	// heldListed is how many paths of a held deletion are kept to show.
	heldListed = 500
	// deferLimit is how long deletions wait for a burst of events to end.
	deferLimit = 1500 * time.Millisecond
	// More than holdCount of them wait until their number is unchanged for steadyTime,
	// and for massLimit at most.
	steadyTime = 400 * time.Millisecond
	massLimit  = 10 * time.Second
)

func (p *pass) commitDeletions(ctx context.Context, missing []string) error {
	// What an agent's interrupted change removed is no sign of an accident, and
	// nothing else removes a file from the pad.
	meant := func(path string) bool { return slices.Contains(p.interrupted, path) || p.host.Kind == model.Pad }
	if unexplained := slices.DeleteFunc(slices.Clone(missing), meant); !p.mayDelete(unexplained) {
		missing = slices.DeleteFunc(missing, func(path string) bool { return !meant(path) })
	} else if len(unexplained) > 0 {
		p.status.Save(false) // The count comes first: a crash must not start the window afresh.
	}
	var holders []string
	err := storage.CommitEach(ctx, p.host.Store, storage.Bulk, missing, func(tx *storage.Tx, path string) error {
		r, err := tx.RecordAt(p.host.ID, path)
		if r != nil && !p.touched.has(path) {
			tx.DeleteRecord(r)
			if r.HasMembers {
				holders = append(holders, path)
			}
		}
		return err
	})
	for _, file := range holders {
		if err == nil {
			err = ingest.DeleteMembers(ctx, p.host, file)
		}
	}
	return err
}

// mayDelete decides between deleting now, waiting a moment and holding.
func (p *pass) mayDelete(missing []string) bool {
	held, deleted := p.before.Held, p.before.Deleted
	listed := p.before.HeldPaths
	defer p.status.Update(func(c *status.Checkpoint) {
		c.Held, c.Deleted, c.HeldPaths = held, deleted, listed[:min(len(listed), held)]
	})
	missing = slices.DeleteFunc(slices.Clone(missing), p.touched.has)
	switch {
	case held > 0 && !p.full():
		// Only a full pass can tell what is missing now.
		p.schedule.RetrySoon()
		return false
	case len(missing) == 0:
		held, p.deferral = 0, deferral{}
		return true
	case p.deferDeletions(missing):
		p.deferred = true
		return false
	case p.trigger == Confirmed || p.newRevision():
		held, deleted = 0, nil
		return true
	}
	now := p.host.Store.Now().UTC()
	recent, total := p.recentDeletions(now)
	counts := p.host.Store.Counts(model.Space{Host: p.host.ID})
	mass := total+len(missing) > holdCount && 2*int64(total+len(missing)) > counts.Files()+int64(total)
	// A hold outlasts the window: waiting confirms nothing.
	if mass || held > 0 && len(missing) >= min(held, holdCount+1) {
		if held == 0 {
			p.host.Log.Warn("a mass deletion is held until it is confirmed", "documents", len(missing))
		}
		slices.Sort(missing)
		held, listed = len(missing), slices.Clone(missing[:min(len(missing), heldListed)])
		p.schedule.RetryLater()
		return false
	}
	if last := len(recent) - 1; last >= 0 && now.Truncate(time.Minute).Equal(recent[last].At.Truncate(time.Minute)) {
		recent[last] = status.Deletion{At: now, Count: recent[last].Count + len(missing)}
	} else {
		recent = append(recent, status.Deletion{At: now, Count: len(missing)})
	}
	held, deleted = 0, recent
	return true
}

func (p *pass) recentDeletions(now time.Time) (recent []status.Deletion, total int) {
	for _, d := range p.before.Deleted {
		if now.Sub(d.At) < holdWindow {
			recent, total = append(recent, d), total+d.Count
		}
	}
	return recent, total
}

// deferral tracks postponed deletions: when the wait began, how many they are, and
// since when that number has not changed.
type deferral struct {
	began, steady time.Time
	count         int
}

// deferDeletions leaves them to the next pass while events still come in: those
// may tell where the files went, or that the whole host is being wiped.
func (p *pass) deferDeletions(missing []string) bool {
	d, now, count := &p.deferral, time.Now(), len(missing)
	if d.count != count {
		d.began, d.steady, d.count = cmp.Or(d.began, now), now, count
	}
	waited := now.Sub(d.began)
	dirty, _ := p.schedule.Pending()
	burst := dirty && waited <= deferLimit
	// A removal pauses whenever its disk does, so one quiet moment proves nothing.
	wiping := count > holdCount && p.host.Traits.CheapStat && p.before.Held == 0 && now.Sub(d.steady) < steadyTime && waited <= massLimit
	if p.trigger != Background || !burst && !wiping {
		*d = deferral{}
		return false
	}
	p.cursor = ""
	// Only where something is missing: a file that is named again is read again.
	lacking := map[string]bool{"": true}
	for _, path := range missing {
		for ; !lacking[path]; path = source.Parent(path) {
			lacking[path] = true
		}
	}
	for _, path := range p.scope {
		if lacking[path] {
			p.schedule.Mark(path)
		}
	}
	return true
}
