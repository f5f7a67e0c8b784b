package write

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"inseam/hostsync/live"
	"inseam/storage"
	"inseam/storage/model"
)

// maxStepwise is the most documents that are moved one by one.
const maxStepwise = 1000

// stepwiseMove is the intent to move a folder document by document. It is committed
// before the first and deleted after the last, so that no folder stays split.
type stepwiseMove struct {
	From, To string
	// Names are the documents' paths after the folder's own.
	Names []string
	By    string
	// Location is the host's when the move began.
	Location string
	// Event, unless nil, goes into the audit log once the documents have moved.
	Event *model.AuditEvent
}

var stepwiseTable = storage.NewTable[stepwiseMove]("folder move")

func stepwiseMoves(v *storage.View, host model.HostID) (map[string]stepwiseMove, error) {
	moves := map[string]stepwiseMove{}
	return moves, stepwiseTable.Each(v, intentKey(host, ""), func(key string, m stepwiseMove) bool { moves[key] = m; return true })
}

// moveEach moves the documents one by one, and back again if one of them cannot be.
// It returns the last record.
func (w *Writer) moveEach(ctx context.Context, t Target, to string, paths, targets []string) (last *model.Record, err error) {
	if len(paths) > maxStepwise {
		return nil, model.TooLarge.Errorf("%s has %d documents, and this kind of host moves them one by one, %d at most; move its subfolders", t.Path, len(paths), maxStepwise)
	}
	if err := w.checkEach(ctx, paths, targets); err != nil {
		return nil, err
	}
	unlock, err := w.scanner.Lock(ctx, t.Path, to)
	if err != nil {
		return nil, err
	}
	defer unlock()
	key, m := intentKey(w.host.ID, rand.Text()), stepwiseMove{From: t.Path, To: to, By: t.By, Location: w.host.Location}
	for _, path := range paths {
		m.Names = append(m.Names, path[len(t.Path):])
	}
	if t.Event != nil {
		m.Event = new(t.event(Outcome{Moved: len(paths)}, ""))
	}
	ctx = context.WithoutCancel(ctx)
	if err := w.putStepwise(ctx, key, m); err != nil {
		return nil, err
	}
	for i, path := range paths {
		out, err := w.moveDocument(ctx, Target{Host: t.Host, Path: path, By: t.By}, targets[i])
		if err != nil {
			return nil, w.moveBack(ctx, key, m, i, err)
		}
		last = out.Record
	}
	return last, w.deleteStepwise(ctx, key, m.Event)
}

// checkEach finds what would stop a move halfway. A document that has left an agent's
// own folder may be masked, and so could not go back.
func (w *Writer) checkEach(ctx context.Context, paths, targets []string) error {
	if _, err := w.writerFor(ctx, slices.Concat(paths, targets)); err != nil {
		return err
	}
	_, err := w.members.movableHolders(ctx, paths)
	return err
}

// moveBack reverses a move whose document number failed could not be moved, for this cause.
func (w *Writer) moveBack(ctx context.Context, key string, m stepwiseMove, failed int, cause error) error {
	if live.Transient(cause) {
		failed++ // The host may have moved or copied it all the same.
	}
	m.From, m.To, m.Names, m.Event = m.To, m.From, m.Names[:failed], nil
	err := w.putStepwise(ctx, key, m)
	if err == nil {
		err = w.finishStepwise(ctx, key, m)
	}
	switch {
	case err == nil:
		return cause
	case live.Transient(err):
		w.schedule.Mark("")
		return fmt.Errorf("%w; what was moved goes back to %s when the host answers again", cause, m.To)
	}
	return fmt.Errorf("%w; some documents stay in %s: %s", cause, m.From, err.Error())
}

// FinishMoves completes the moves of folders that a crash or an outage cut short, and
// reports whether it could. What cannot be completed now stays for the next call.
func (w *Writer) FinishMoves(ctx context.Context) bool {
	moves, err := storage.Look(w.host.Store, func(v *storage.View) (map[string]stepwiseMove, error) { return stepwiseMoves(v, w.host.ID) })
	for key, m := range moves {
		err = errors.Join(err, w.resumeStepwise(ctx, key, m))
	}
	if err != nil {
		w.host.Log.Warn("an interrupted move of a folder is not complete", "error", err)
	}
	return err == nil
}

func (w *Writer) resumeStepwise(ctx context.Context, key string, m stepwiseMove) error {
	unlock, err := w.scanner.Lock(ctx, m.From, m.To)
	if err != nil {
		return err
	}
	defer unlock()
	// Whoever held the lock may have completed or reversed it.
	v := w.host.Store.View()
	m, pending, err := stepwiseTable.Get(v, key)
	v.Close()
	switch {
	case !pending:
		return err
	case m.Location != w.host.Location:
		return w.deleteStepwise(ctx, key, nil)
	}
	return w.finishStepwise(ctx, key, m)
}

// finishStepwise moves each document that has not moved yet, and returns the last
// refusal. After a failure that may pass, the intent stays.
func (w *Writer) finishStepwise(ctx context.Context, key string, m stepwiseMove) (refused error) {
	for _, name := range m.Names {
		t := Target{Host: w.host.ID, Path: m.From + name, By: m.By}
		_, err := w.moveDocument(ctx, t, m.To+name)
		if errors.Is(err, model.Conflict) {
			err = w.removeCopied(ctx, t, m.To+name, err)
		}
		switch {
		case err == nil, errors.Is(err, model.NotFound):
		case live.Transient(err):
			return err
		default:
			refused = err
		}
	}
	return errors.Join(w.deleteStepwise(ctx, key, m.Event), refused)
}

// removeCopied removes a document whose bytes are at to already, as after a move that
// a host makes by a copy and a delete. For any other it returns conflict.
func (w *Writer) removeCopied(ctx context.Context, t Target, to string, conflict error) error {
	_, err := w.change(ctx, t, inspection{}, func(c *change) (Outcome, error) {
		copied, err := c.inspector.look(ctx, to, false)
		switch {
		case err != nil || c.old == nil:
			return Outcome{}, err
		case copied == nil || copied.record.Size != c.old.record.Size:
			return Outcome{}, conflict
		}
		// A record's digest may be of a file's head alone.
		original, err := c.digest(ctx, t.Path)
		copyDigest, copyErr := c.digest(ctx, to)
		if err = errors.Join(err, copyErr); err != nil || original != copyDigest {
			return Outcome{}, cmp.Or(err, conflict)
		}
		return c.remove(ctx, false)
	}, to)
	return err
}

func (w *Writer) digest(ctx context.Context, path string) (model.Digest, error) {
	file, err := w.host.Source.Open(ctx, path)
	if err != nil {
		return model.Digest{}, err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return model.Digest(sum.Sum(nil)), err
}

func (w *Writer) putStepwise(ctx context.Context, key string, m stepwiseMove) error {
	return w.host.Store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { stepwiseTable.Put(tx, key, m); return nil })
}

func (w *Writer) deleteStepwise(ctx context.Context, key string, event *model.AuditEvent) error {
	return w.host.Store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		stepwiseTable.Delete(tx, key)
		if event != nil {
			tx.Audit(*event)
		}
		return nil
	})
}
