package hostsync

import (
	"context"
	"errors"

	"inseam/storage/model"
)

// Sync lists a host now, and returns when all of it is searchable. It fails if the
// host is off or held, or something could not be fetched for a passing reason.
func (s *Syncer) Sync(ctx context.Context, id model.HostID) error {
	return s.use(ctx, id, func(w *worker) error { return w.sync(ctx, asked) })
}

// Confirm accepts a held deletion, an emptied root or a vanished mount, and syncs.
func (s *Syncer) Confirm(ctx context.Context, id model.HostID) error {
	return s.use(ctx, id, func(w *worker) error {
		// A look first, since this process may not have had one yet.
		if err := w.sync(ctx, asked); !w.status().Confirmable {
			return errors.Join(err, model.Invalid.Errorf("no deletion is held on %s", w.host.Name))
		}
		return w.sync(ctx, confirmed)
	})
}

func (w *worker) sync(ctx context.Context, why occasion) error {
	ctx, cancel := w.within(ctx)
	defer cancel()
	err := w.pass(ctx, why, "")
	if err == nil {
		err = w.drained(ctx)
	}
	if err == nil {
		w.saveState(false)
		err = w.searchable(ctx, w.host.Network)
	}
	switch status := w.status(); {
	case w.ctx.Err() != nil:
		return model.Unavailable.Errorf("the sync of %s was stopped", w.host.Name)
	case ctx.Err() != nil:
		return ctx.Err()
	case status.State == Held:
		return model.Conflict.Errorf("%s is held: %s", w.host.Name, status.Reason)
	case status.State == Offline || status.State == Error:
		return model.Unavailable.Errorf("%s is not in sync: %s", w.host.Name, status.Reason)
	}
	return err
}
