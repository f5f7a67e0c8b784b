package ops

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

// Activity is the audit log as a person sees it, and undoes the changes in it.
type Activity struct {
	*core
	writer *Writer
}

// Event is something that a person or one of their agents did.
type Event struct {
	storage.AuditEvent
	ID string
	// Address is the document's, and To where it was moved. Both are empty once
	// the host is gone.
	Address, To string
	UndoState   UndoState
}

// eventID starts with the event's time, by which it is found again.
func eventID(e storage.AuditEvent) string {
	return fmt.Sprintf("%d-%08x", e.At.UnixNano(), crc32.ChecksumIEEE(fmt.Append(nil, e.Action, e.Host, e.Path, e.Before, e.After)))
}

func isChange(e storage.AuditEvent) bool {
	return !e.Lookup && (e.Before != e.After || e.MovedTo != "")
}

// List lists what a person and their agents did, newest first, in all networks.
func (s *Activity) List(ctx context.Context, p *identity.Person, q storage.AuditQuery) ([]Event, error) {
	q.Person = p.ID
	noted, err := s.store.Activity(ctx, q)
	if err != nil || len(noted) == 0 {
		return nil, err
	}
	later, err := s.changesSince(ctx, p, noted[len(noted)-1].At)
	if err != nil {
		return nil, err
	}
	return s.describe(noted, later)
}

// Changes returns the changes with these ids, newest first.
func (s *Activity) Changes(ctx context.Context, p *identity.Person, ids ...string) ([]Event, error) {
	wanted, oldest := map[string]bool{}, int64(math.MaxInt64)
	for _, id := range ids {
		instant, _, _ := strings.Cut(id, "-")
		at, _ := strconv.ParseInt(instant, 10, 64) // No event has another id.
		wanted[id], oldest = true, min(oldest, at)
	}
	later, err := s.changesSince(ctx, p, time.Unix(0, oldest))
	found := slices.DeleteFunc(slices.Clone(later), func(e storage.AuditEvent) bool { return !wanted[eventID(e)] })
	if len(found) == 0 {
		return nil, cmp.Or(err, model.NotFound.Errorf("there is no such change in your activity"))
	}
	return s.describe(found, later)
}

// ChangesBy returns an agent's changes from one time up to another, newest first.
func (s *Activity) ChangesBy(ctx context.Context, p *identity.Person, agent model.GrantID, from, to time.Time) ([]Event, error) {
	later, err := s.changesSince(ctx, p, from)
	if err != nil {
		return nil, err
	}
	return s.describe(slices.DeleteFunc(slices.Clone(later), func(e storage.AuditEvent) bool { return e.Grant != agent || e.At.After(to) }), later)
}

// Writers returns the latest change of each agent that made one which is young enough
// to undo, revoked agents included.
func (s *Activity) Writers(ctx context.Context, p *identity.Person) ([]storage.AuditEvent, error) {
	changes, err := s.changesSince(ctx, p, s.store.Now().Add(-model.VersionLife))
	seen := map[model.GrantID]bool{0: true}
	return slices.DeleteFunc(changes, func(e storage.AuditEvent) bool {
		again := seen[e.Grant]
		seen[e.Grant] = true
		return again
	}), err
}

func (s *Activity) changesSince(ctx context.Context, p *identity.Person, since time.Time) ([]storage.AuditEvent, error) {
	noted, err := s.store.Activity(ctx, storage.AuditQuery{Person: p.ID, Since: since, ChangesOnly: true, Limit: math.MaxInt32})
	return slices.DeleteFunc(noted, func(e storage.AuditEvent) bool { return !isChange(e) }), err
}

// describe takes events, and all changes from the oldest of them on, both newest first.
func (s *Activity) describe(noted, later []storage.AuditEvent) (events []Event, err error) {
	// An undo that was undone in turn does not count.
	undone := map[string]bool{}
	for _, e := range later {
		if e.Undoes != "" && !undone[eventID(e)] {
			undone[e.Undoes] = true
		}
	}
	directory, v := s.store.Directory(), s.store.View()
	defer v.Close()
	for _, n := range noted {
		e := Event{AuditEvent: n, ID: eventID(n)}
		if e.Path != "" {
			e.Address = directory.Address(e.Host, e.Path)
		}
		if e.MovedTo != "" {
			e.To = directory.Address(e.Host, e.MovedTo)
		}
		if undone[e.ID] {
			e.UndoState = Undone
		} else if isChange(n) {
			if e.UndoState, err = s.undoState(v, n); err != nil {
				return nil, err
			}
		}
		events = append(events, e)
	}
	return events, nil
}
