package write

import (
	"context"
	"errors"
	"slices"
	"strings"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// documentsIn returns the paths of the files below dir, unless dir is itself one.
func (w *Writer) documentsIn(dir string) (paths []string, err error) {
	v := w.host.Store.View()
	defer v.Close()
	if r, err := v.RecordAt(w.host.ID, dir); r != nil || err != nil {
		return nil, err
	}
	err = v.Stamps(w.host.ID, dir+"/", "", func(s model.Stamp) bool {
		if !s.IsMember() {
			paths = append(paths, s.Path)
		}
		return true
	})
	return paths, err
}

// moveFolder moves the folder t.Path, which holds the documents at paths.
func (w *Writer) moveFolder(ctx context.Context, t Target, to string, paths []string) (out Outcome, err error) {
	switch {
	case t.IfMatch != "":
		return out, model.Invalid.Errorf("%s is a folder, which has no etag; leave ifMatch out", t.Path)
	case strings.HasPrefix(to, t.Path+"/"):
		return out, model.Invalid.Errorf("a folder cannot be moved into itself")
	}
	targets := make([]string, len(paths))
	for i, path := range paths {
		targets[i] = to + path[len(t.Path):]
		if w.host.Space(path) != w.host.Space(t.Path) || w.host.Space(targets[i]) != w.host.Space(to) {
			return out, model.Forbidden.Errorf("an agent's own folder cannot be moved or made; name a folder within it")
		}
		if err := model.CheckPath(targets[i]); err != nil {
			return out, err
		}
	}
	if _, err := w.writerFor(ctx, []string{t.Path + "/-", to + "/-"}); err != nil {
		return out, err
	}
	switch _, err := w.host.Source.Stat(ctx, to); {
	case err == nil:
		return out, model.Conflict.Errorf("%s exists, and a move never overwrites or merges; give the folder's whole new address", to)
	case !errors.Is(err, model.NotFound):
		return out, err
	}
	out.Moved = len(paths)
	// Into or out of an agent's own folder, each document counts against a quota and is masked anew.
	if mover, ok := w.host.Source.(source.FolderMover); ok && w.host.Space(paths[0]) == w.host.Space(targets[0]) {
		out.MadeFolder = w.firstMissingFolder(ctx, to)
		out.Record, err = w.renameFolder(ctx, mover, t.Path, to, paths, targets)
		if err == nil && t.Event != nil {
			w.host.Store.Audit(t.event(out, ""))
		}
	} else {
		out.Record, err = w.moveEach(ctx, t, to, paths, targets)
	}
	if err != nil {
		return out, err
	}
	w.removeFolders(ctx, t)
	return out, nil
}

// renameFolder returns the last record that it moved. It needs no intent: after a
// crash, the next scan finds the documents under their new names.
func (w *Writer) renameFolder(ctx context.Context, mover source.FolderMover, from, to string, paths, targets []string) (last *model.Record, err error) {
	unlock, err := w.scanner.Lock(ctx, slices.Concat([]string{from, to}, paths, targets)...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !w.host.Traits.Filtered { // Such a source checks for itself.
		if err := exclude.CheckFolderMove(ctx, w.host.Source, w.host.Rules, from, to); err != nil {
			return nil, err
		}
	}
	holders, err := w.members.movableHolders(ctx, paths)
	if err != nil {
		return nil, err
	}
	// A scan sees to the files that had no record yet, and to a failure from here on.
	defer w.schedule.Mark(from)
	defer w.schedule.Mark(to)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changeTimeout)
	defer cancel()
	if err := mover.MoveFolder(ctx, from, to); err != nil {
		return nil, err
	}
	unread := map[string]bool{}
	for _, old := range holders {
		moved := *old
		moved.Path = to + old.Path[len(from):]
		w.members.moveMembers(ctx, old, &moved)
		unread[old.Path] = moved.Extractor == ""
	}
	last = &model.Record{Network: w.host.Network}
	err = storage.CommitEach(context.WithoutCancel(ctx), w.host.Store, storage.Control, paths, func(tx *storage.Tx, path string) error {
		old, err := tx.RecordAt(w.host.ID, path)
		if old == nil {
			return err
		}
		last = new(*old)
		last.Path = to + path[len(from):]
		if unread[path] {
			last.Extractor = ""
		}
		return recordMove(tx, path, last)
	})
	return last, err
}

// firstMissingFolder returns the outermost folder that a new entry at path makes, or "".
func (w *Writer) firstMissingFolder(ctx context.Context, path string) (missing string) {
	if _, ok := w.host.Source.(source.Disk); !ok {
		return ""
	}
	for dir := source.Parent(path); dir != ""; dir = source.Parent(dir) {
		if _, err := w.host.Source.Stat(ctx, dir); !errors.Is(err, model.NotFound) {
			break
		}
		missing = dir
	}
	return missing
}

// removeFolders removes those above t.Path that are empty, up to t.RemoveFolder.
func (w *Writer) removeFolders(ctx context.Context, t Target) {
	disk, ok := w.host.Source.(source.Disk)
	if !ok || t.RemoveFolder == "" {
		return
	}
	for dir := source.Parent(t.Path); strings.HasPrefix(dir+"/", t.RemoveFolder+"/"); dir = source.Parent(dir) {
		if disk.RemoveFolder(ctx, dir) != nil {
			return // Someone has put something there since.
		}
	}
}
