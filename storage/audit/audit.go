// Package audit keeps, for each person, the latest of what they and their agents did.
// A change is on disk before it is acknowledged; look-ups are written in batches.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"inseam/storage/kv"
	"inseam/storage/model"
)

const (
	// length is how many look-ups are kept for each person, and apart from
	// them how many other events: searching never pushes a change out.
	length = 10_000
	// delay is how long look-ups gather before they are written together.
	delay     = 5 * time.Second
	maxDetail = 300
)

// Event is something that an agent or a person did. It holds no token and
// no text of a document.
type Event struct {
	At time.Time `json:"at"`
	// Person is whom it concerns, and the only one who sees it.
	Person  model.PersonID  `json:"person"`
	Network model.NetworkID `json:"network,omitempty"`
	Grant   model.GrantID   `json:"grant,omitempty"`
	Agent   string          `json:"agent,omitempty"`
	// Action is a tool's name, or a word such as "approve" or "revoke".
	Action string `json:"action"`
	// Lookup says that nothing changed.
	Lookup bool `json:"lookup,omitempty"`

	Host    model.HostID `json:"host,omitempty"`
	Path    string       `json:"path,omitempty"`
	MovedTo string       `json:"movedTo,omitempty"`
	// Before and After are the etags around a change, and "" for no document.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Documents counts those of a folder that was moved. Such a change has no etags.
	Documents int `json:"documents,omitempty"`
	// MadeFolder is the outermost folder that a change made.
	MadeFolder string `json:"madeFolder,omitempty"`
	// Location is a digest of where the host was at the time of a change.
	Location string `json:"location,omitempty"`
	// Undoes is the id of the change that this one reverses.
	Undoes string `json:"undoes,omitempty"`
	// Detail is a query, say, or what was approved. It is cut to 300 bytes.
	Detail string `json:"detail,omitempty"`
}

// Log is the audit log of one database.
type Log struct {
	db  *kv.DB
	now func() time.Time
	log *slog.Logger

	mu      sync.Mutex
	waiting []Event
	timer   *time.Timer
	// flushing keeps events in order, and out of sight only while they are written.
	flushing sync.Mutex
}

// New returns db's log. The caller flushes it before db is closed.
func New(db *kv.DB, now func() time.Time, log *slog.Logger) *Log {
	return &Log{db: db, now: now, log: log}
}

// Add notes an event. It returns at once for a look-up, which is written within
// seconds, and for any other event when that is durable.
func (l *Log) Add(e Event) {
	e.At = l.now().UTC()
	if len(e.Detail) > maxDetail {
		e.Detail = strings.ToValidUTF8(e.Detail[:maxDetail], "")
	}
	if !e.Lookup {
		l.write([]Event{e})
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		l.timer = time.AfterFunc(delay, l.Flush)
	}
	if len(l.waiting) < 2*length {
		l.waiting = append(l.waiting, e)
	}
}

// Flush writes the look-ups that wait.
func (l *Log) Flush() {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	events := l.waiting
	if len(events) > 0 {
		l.waiting = nil
		l.timer.Stop()
	}
	l.mu.Unlock()
	l.write(events)
}

func (l *Log) write(events []Event) {
	err := kv.CommitEach(context.Background(), l.db, kv.Control, events, func(tx *kv.Tx, e Event) error { Put(tx, e); return nil })
	if err != nil {
		l.log.Warn("audit events were not stored", "count", len(events), "error", err)
	}
}

// Put stores an event as part of a transaction.
func Put(tx *kv.Tx, e Event) {
	ring := ringKey(e.Person, e.Lookup)
	n := tx.Increment(kv.CounterKey("audit").Bytes(ring))
	tx.PutJSON(slices.Clone(ring).Number(n), e)
	if n > length {
		tx.Delete(ring.Number(n - length))
	}
}

func ringKey(person model.PersonID, lookup bool) kv.Key {
	class := "c"
	if lookup {
		class = "l"
	}
	return kv.NewKey(kv.Audit).Number(uint64(person)).Text(class)
}

// Query selects from one person's events.
type Query struct {
	Person model.PersonID
	// Before, unless zero, leaves out events at that time and later.
	Before time.Time
	// Since leaves out events before that time.
	Since time.Time
	// Grant, unless 0, leaves out other agents.
	Grant       model.GrantID
	ChangesOnly bool
	Limit       int
}

// Events returns the selected events, newest first.
func (l *Log) Events(ctx context.Context, q Query) ([]Event, error) {
	l.Flush()
	v := l.db.View()
	defer v.Close()
	var events []Event
	collect := func(lookups bool) error {
		enough := len(events) + q.Limit
		return v.ScanBack(ringKey(q.Person, lookups), func(_ kv.Key, value []byte) error {
			var e Event
			if json.Unmarshal(value, &e) != nil {
				return model.ErrDamaged
			}
			if e.At.Before(q.Since) {
				// Events that were noted at about one time may be stored in any order.
				return kv.StopUnless(q.Since.Sub(e.At) < time.Minute)
			}
			if (q.Before.IsZero() || e.At.Before(q.Before)) && (q.Grant == 0 || e.Grant == q.Grant) {
				events = append(events, e)
			}
			return cmp.Or(ctx.Err(), kv.StopUnless(len(events) < enough))
		})
	}
	err := collect(false)
	if !q.ChangesOnly {
		err = errors.Join(err, collect(true))
	}
	slices.SortStableFunc(events, func(a, b Event) int { return b.At.Compare(a.At) })
	return events[:min(len(events), q.Limit)], err
}
