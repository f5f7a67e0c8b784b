package ops

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/hostsync/write"

	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

// sameInstant is how many events may share one tick of a coarse clock.
const sameInstant = 64

// Activity is the audit log as a person sees it, and undoes the changes in it.
type Activity struct {
	*core
	writer *Writer
}

// Standing says what has become of a change to a document.
type Standing string

// The standings. An event that changed no document has none.
const (
	// Undoable documents are as the change left them.
	Undoable Standing = "undoable"
	// Undone documents are as they were before it.
	Undone Standing = "undone"
	// Overtaken documents were changed again.
	Overtaken Standing = "overtaken"
	// Relocated changes were made while their host had another location.
	Relocated Standing = "relocated"
	// Final changes are where the person can no longer write, or too old.
	Final Standing = "final"
)

// Event is something that a person or one of their agents did.
type Event struct {
	storage.AuditEvent
	ID string
	// Address is the document's, and To where it was moved. Both are empty once
	// the host is gone.
	Address, To string
	Standing    Standing
}

// List lists what a person and their agents did, newest first, in all networks.
func (s *Activity) List(ctx context.Context, p *identity.Person, q storage.AuditQuery) ([]Event, error) {
	q.Person = p.ID
	noted, err := s.store.Activity(ctx, q)
	if err != nil {
		return nil, err
	}
	v := s.store.View()
	defer v.Close()
	events := make([]Event, len(noted))
	for i, e := range noted {
		if events[i], err = s.describeEvent(v, e); err != nil {
			return nil, err
		}
	}
	return events, nil
}

func (s *Activity) describeEvent(v *storage.View, noted storage.AuditEvent) (e Event, err error) {
	sum := crc32.ChecksumIEEE(fmt.Append(nil, noted.Action, noted.Host, noted.Path, noted.Before, noted.After))
	e = Event{AuditEvent: noted, ID: fmt.Sprintf("%d-%08x", noted.At.UnixNano(), sum)}
	directory := s.store.Directory()
	if e.Path != "" {
		e.Address = directory.Address(e.Host, e.Path)
	}
	if e.MovedTo != "" {
		e.To = directory.Address(e.Host, e.MovedTo)
	}
	if !e.Lookup && (e.Before != e.After || e.MovedTo != "") {
		e.Standing, err = s.standing(v, noted)
	}
	return e, err
}

func (s *Activity) standing(v *storage.View, e storage.AuditEvent) (Standing, error) {
	host := s.store.Directory().Host(e.Host)
	access, _ := s.auth.Access.PersonAccess(e.Person, e.Network) // They may have left.
	if host == nil || access == nil || !access.Allows(model.Write, host.Space(e.Path)) || s.store.Now().Sub(e.At) > storage.VersionLife {
		return Final, nil
	}
	if e.Location != "" && e.Location != host.Place() {
		return Relocated, nil
	}
	if e.Documents > 0 {
		return folderStanding(v, e)
	}
	here, hereErr := etagAt(v, e.Host, e.Path)
	there, thereErr := etagAt(v, e.Host, cmp.Or(e.MovedTo, e.Path))
	switch err := cmp.Or(hereErr, thereErr); {
	case err != nil:
		return "", err
	case there == e.After && (e.MovedTo == "" || here == ""):
		return Undoable, nil
	case here != e.Before:
		return Overtaken, nil
	}
	// A new document that was moved away is not gone.
	forward, err := v.ForwardAt(e.Host, e.Path)
	if forward != nil && forward.MovedTo != "" {
		return Overtaken, nil
	}
	return Undone, err
}

// folderStanding lets a folder go back with whatever is in it now, which loses nothing.
func folderStanding(v *storage.View, e storage.AuditEvent) (Standing, error) {
	var here, there bool
	hereErr := v.Stamps(e.Host, e.Path+"/", "", func(model.Stamp) bool { here = true; return false })
	thereErr := v.Stamps(e.Host, e.MovedTo+"/", "", func(model.Stamp) bool { there = true; return false })
	switch err := cmp.Or(hereErr, thereErr); {
	case here == there:
		return Overtaken, err
	case there:
		return Undoable, err
	default:
		return Undone, err
	}
}

func etagAt(v *storage.View, host model.HostID, path string) (string, error) {
	r, err := v.RecordAt(host, path)
	if r == nil {
		return "", err
	}
	return r.ETag(), nil
}

// Change returns the event with this id, among the changes of a person and their agents.
func (s *Activity) Change(ctx context.Context, p *identity.Person, id string) (Event, error) {
	instant, _, _ := strings.Cut(id, "-")
	at, _ := strconv.ParseInt(instant, 10, 64) // No event has another id.
	events, err := s.List(ctx, p, storage.AuditQuery{Before: time.Unix(0, at+1), ChangesOnly: true, Limit: sameInstant})
	if i := slices.IndexFunc(events, func(e Event) bool { return e.ID == id && e.Standing != "" }); i >= 0 {
		return events[i], nil
	}
	return Event{}, cmp.Or(err, model.NotFound.Errorf("there is no such change in your activity"))
}

var notUndoable = map[Standing]string{
	Undone:    "that change is undone already",
	Overtaken: "the document has changed since, so nothing was undone; undo the later changes first, or restore one of its versions",
	Relocated: "the host's location has changed since, and the file would land in the new one; set the location back, or download the version",
	Final:     "that change is over 30 days old, or you can no longer write there",
}

// Undo reverses a write, edit, move or delete, unless the document has changed
// since. It is a change of the person's own, which can be undone in turn.
func (s *Activity) Undo(ctx context.Context, p *identity.Person, id string) (Event, error) {
	e, err := s.Change(ctx, p, id)
	if err != nil {
		return e, err
	}
	if e.Standing != Undoable {
		return e, model.Conflict.Errorf("%s", notUndoable[e.Standing])
	}
	access, err := s.auth.Access.PersonAccess(p.ID, e.Network)
	if err != nil {
		return e, err
	}
	c := Caller{Access: access, removeFolder: e.MadeFolder}
	switch {
	case e.To != "":
		_, err = s.writer.Move(ctx, c, MoveInput{Address: e.To, To: e.Address, IfMatch: e.After})
	case e.Before == "":
		_, err = s.writer.Delete(ctx, c, DeleteInput{Address: e.Address, IfMatch: e.After})
	default:
		err = s.revert(ctx, c, e)
	}
	if err != nil && model.KindOf(err) == model.Conflict {
		err = model.Conflict.Errorf("%s", notUndoable[Overtaken])
	}
	return e, err
}

// revert is Edit's restore, which after a delete also needs the address to be free.
func (s *Activity) revert(ctx context.Context, c Caller, e Event) error {
	p, err := s.locate(c, "edit", model.Read|model.Write, e.Address)
	if err != nil {
		return err
	}
	t := target(c, p, e.After)
	t.Deleted = e.After == ""
	outcome, err := s.syncer.Change(ctx, t, write.Restore{ETag: e.Before})
	_, err = s.writer.changed(event(c, "edit", p), outcome, err)
	return err
}
