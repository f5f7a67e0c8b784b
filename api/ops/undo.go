package ops

import (
	"cmp"
	"context"

	"inseam/hostsync/write"
	"inseam/storage"
	"inseam/storage/model"
)

// UndoState says, in a few words, what has become of a change to a document.
type UndoState string

// The states. An event that changed no document has none.
const (
	// Undoable documents are as the change left them.
	Undoable  UndoState = "undoable"
	Undone    UndoState = "undone"
	Overtaken UndoState = "changed since"
	Excluded  UndoState = "excluded now"
	Relocated UndoState = "the host has moved since"
	ReadOnly  UndoState = "the host is read-only"
	NoRight   UndoState = "you may no longer write there"
	HostGone  UndoState = "the host was removed"
	Expired   UndoState = "over 30 days old"
)

var obstacles = map[UndoState]string{
	Undone:    "that change is undone already",
	Overtaken: "the document has changed since; undo the later changes first, or restore one of its versions",
	Excluded:  "a rule now keeps the document out of inseam; take the rule away to undo this",
	Relocated: "the host's location has changed since, and the file would land in the new one; set the location back, or download the version",
	ReadOnly:  "the host is read-only now; make it writable to undo this",
	NoRight:   "you may no longer write to that host",
	HostGone:  "the host was removed, and its earlier versions with it",
	Expired:   "that change is over 30 days old",
}

// Obstacle says why a change cannot be undone, and is "" if it can.
func (s UndoState) Obstacle() string { return obstacles[s] }

// undoState is that of a change which was not undone.
func (s *Activity) undoState(v *storage.View, e storage.AuditEvent) (UndoState, error) {
	host := s.store.Directory().Host(e.Host)
	access, _ := s.auth.Access.PersonAccess(e.Person, e.Network) // They may have left.
	switch {
	case s.store.Now().Sub(e.At) > model.VersionLife:
		return Expired, nil
	case host == nil:
		return HostGone, nil
	case access != nil && access.Allows(model.Read, host.Space(e.Path)) && !host.Writable:
		return ReadOnly, nil
	case access == nil || !access.Allows(model.Write, host.Space(e.Path)):
		return NoRight, nil
	case e.Location != "" && e.Location != host.Place():
		return Relocated, nil
	case e.Documents > 0:
		return folderUndoState(v, e)
	}
	return documentUndoState(forwards{view: v, host: host}, e)
}

func documentUndoState(t forwards, e storage.AuditEvent) (UndoState, error) {
	record, forward, err := t.at(cmp.Or(e.MovedTo, e.Path))
	switch {
	case err != nil:
		return "", err
	case record == nil && forward == nil: // Only an exclusion leaves neither.
		return Excluded, nil
	case record == nil && e.After == "" && forward.MovedTo == "":
		return Undoable, nil
	case record == nil || record.ETag() != e.After:
		return Overtaken, nil
	case e.MovedTo == "":
		return Undoable, nil
	}
	switch record, forward, err = t.at(e.Path); {
	case record != nil:
		return Overtaken, nil
	case forward == nil:
		return Excluded, err
	}
	return Undoable, nil
}

// folderUndoState lets a folder go back with whatever is in it now, which loses nothing.
func folderUndoState(v *storage.View, e storage.AuditEvent) (UndoState, error) {
	var here, there, known bool
	err := cmp.Or(
		v.Stamps(e.Host, e.Path+"/", "", func(model.Stamp) bool { here = true; return false }),
		v.Stamps(e.Host, e.MovedTo+"/", "", func(model.Stamp) bool { there = true; return false }),
		v.Forwards(e.Host, e.MovedTo+"/", func(*model.Forward) bool { known = true; return false }),
	)
	switch {
	case there && !here:
		return Undoable, err
	case there || known:
		return Overtaken, err
	}
	return Excluded, err
}

// Undo reverses a write, edit, move or delete that Changes or ChangesBy gave, unless the
// document has changed since. Several are undone newest first. An undo is a change of
// the person's own, which can be undone in turn.
func (s *Activity) Undo(ctx context.Context, e Event) (err error) {
	// The undo of a later change may have cleared the way.
	if e.UndoState != Undone {
		if e.UndoState, err = storage.Look(s.store, func(v *storage.View) (UndoState, error) { return s.undoState(v, e.AuditEvent) }); err != nil {
			return err
		}
	}
	if e.UndoState != Undoable {
		return model.Conflict.Errorf("%s", e.UndoState.Obstacle())
	}
	access, err := s.auth.Access.PersonAccess(e.Person, e.Network)
	if err != nil {
		return err
	}
	c := Caller{Access: access, removeFolder: e.MadeFolder, undoes: e.ID}
	switch {
	case e.To != "":
		_, err = s.writer.Move(ctx, c, MoveInput{Address: e.To, To: e.Address, IfMatch: e.After})
	case e.Before == "":
		_, err = s.writer.Delete(ctx, c, DeleteInput{Address: e.Address, IfMatch: e.After})
	default:
		err = s.revert(ctx, c, e)
	}
	if err != nil && model.KindOf(err) == model.Conflict {
		err = model.Conflict.Errorf("%s", Overtaken.Obstacle())
	}
	return err
}

// revert is Edit's restore, which after a delete also needs the address to be free.
func (s *Activity) revert(ctx context.Context, c Caller, e Event) error {
	p, err := s.locate(c, "edit", model.Read|model.Write, e.Address)
	if err != nil {
		return err
	}
	t := target(c, "edit", p, e.After)
	t.Deleted = e.After == ""
	_, err = s.syncer.Change(ctx, t, write.Restore{ETag: e.Before})
	return err
}
