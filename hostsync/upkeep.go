package hostsync

import (
	"context"
	"sync/atomic"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// trimPause bounds how often a source may have to download again what was trimmed.
	trimPause = time.Hour
	// movePause follows a failure to finish a move, which itself asks for another scan.
	movePause = time.Minute
)

// upkeep has the times, in Unix seconds, before which background scans leave a task out.
type upkeep struct{ nextMove, nextTrim atomic.Int64 }

// afterScan does what is due after a background scan, which ended with scanErr.
func (w *worker) afterScan(scanErr error) {
	ctx, now := w.host.Ctx, w.host.Store.Now()
	if scanErr == nil && now.Unix() >= w.upkeep.nextMove.Load() && !w.writer.FinishMoves(ctx) {
		w.upkeep.nextMove.Store(now.Add(movePause).Unix())
	}
	if _, ok := w.host.Source.(source.Cacher); ok && now.Unix() >= w.upkeep.nextTrim.Load() {
		w.upkeep.nextTrim.Store(now.Add(trimPause).Unix())
		w.host.Go(func() { w.trimCache(ctx) })
	}
}

// trimCache waits until all that was listed is read, and then leaves in the source's
// cache only what agents may read anyway.
func (w *worker) trimCache(ctx context.Context) {
	cacher, ok := w.host.Source.(source.Cacher)
	if !ok {
		return
	}
	err := w.scanner.WhenIdle(ctx, func() error {
		shown, err := storage.Look(w.host.Store, func(v *storage.View) (map[string]string, error) { return shownWhole(v, w.host.ID) })
		if err != nil {
			return err
		}
		return cacher.Trim(ctx, func(path, version string) bool { return shown[path] == version || exclude.IsIgnoreFile(path) })
	})
	if err != nil && ctx.Err() == nil {
		w.host.Log.Warn("a host's cache was not trimmed", "error", err)
	}
}

// shownWhole returns the versions, by path, of the files of which nothing is masked or
// hidden. No archive is among them, since no record tells of its skipped members.
func shownWhole(v *storage.View, host model.HostID) (map[string]string, error) {
	shown := map[string]string{}
	return shown, v.Stamps(host, "", "", func(s model.Stamp) bool {
		switch {
		case s.Masked:
			delete(shown, s.File()) // A file comes before its members.
		case !s.IsMember() && s.Hidden == 0 && !extract.HasFolders(s.Mime):
			shown[s.Path] = s.Version
		}
		return true
	})
}
