package control

import (
	"context"
	"errors"
	"fmt"
	"io"

	"inseam/storage"
	"inseam/storage/model"
	"inseam/storage/wait"
)

// TakeOver opens the store for a server. A command that holds it is asked to
// leave, and until closeAll is called no other takes it.
func TakeOver(ctx context.Context, dir string, open Opener) (b *Backend, closeAll func() error, err error) {
	if err := makeRunDir(dir); err != nil {
		return nil, nil, fmt.Errorf("make the data directory: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, model.Unavailable.Errorf("another inseam keeps the store in %s open", dir))
	defer cancel()
	lock := serverLockOf(dir)
	for err == nil {
		var first bool
		if first, err = lock.TryLock(); first {
			var closeStore func() error
			if b, closeStore, err = open(); err == nil {
				return b, func() error { return errors.Join(closeStore(), lock.Close()) }, nil
			}
		}
		if err == nil || errors.Is(err, storage.ErrLocked) {
			err = askToLeave(ctx, dir)
		}
	}
	return nil, nil, errors.Join(err, lock.Close())
}

func askToLeave(ctx context.Context, dir string) error {
	if l, err := connect(ctx, dir); err == nil {
		_ = l.exchange(ctx, request{Call: makeWay}, nil, io.Discard) // It is asked again if it stays.
		if l.Server != "" {
			return model.Conflict.Errorf("a server already runs on %s, at %s; add a folder to it with `inseam host add folder ID PATH`", dir, l.Server)
		}
	}
	_ = wait.For(ctx, retryPause) // The cause says more.
	return context.Cause(ctx)
}
