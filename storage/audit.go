package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"inseam/storage/model"
)

const (
	// auditLength is how many look-ups are kept for each person, and apart from
	// them how many other events: searching never pushes a change out.
	auditLength = 10_000
	// auditDelay is how long events gather before they are written together.
	auditDelay = 5 * time.Second
	maxDetail  = 300
)

// AuditEvent is something that an agent or a person did. It holds no token and
// no text of a document.
type AuditEvent struct {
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
	// Detail is a query, say, or what was approved. It is cut to 300 bytes.
	Detail string `json:"detail,omitempty"`
}

type auditQueue struct {
	mu      sync.Mutex
	events  []AuditEvent
	waiting chan struct{}
	// flushing keeps events in order, and out of sight only while they are written.
	flushing sync.Mutex
}

// Audit notes an event without touching the disk. It is written within seconds.
func (s *Store) Audit(e AuditEvent) {
	e.At = s.now().UTC()
	if len(e.Detail) > maxDetail {
		e.Detail = strings.ToValidUTF8(e.Detail[:maxDetail], "")
	}
	s.audit.mu.Lock()
	if limit := 2 * auditLength; len(s.audit.events) < limit || !e.Lookup && len(s.audit.events) < 2*limit {
		s.audit.events = append(s.audit.events, e)
	}
	s.audit.mu.Unlock()
	signal(s.audit.waiting)
}

// Audit notes an event as part of the transaction.
func (tx *Tx) Audit(e AuditEvent) {
	if e.At.IsZero() {
		e.At = tx.now
	}
	ring := auditKey(e.Person, e.Lookup)
	n := tx.increment(numberKey("audit").bytes(ring))
	tx.setJSON(slices.Clone(ring).number(n), e)
	if n > auditLength {
		tx.delete(ring.number(n - auditLength))
	}
}

func auditKey(person model.PersonID, lookup bool) key {
	class := "c"
	if lookup {
		class = "l"
	}
	return newKey(keyAudit).number(uint64(person)).text(class)
}

func (s *Store) runAudit(ctx context.Context) {
	for {
		select {
		case <-s.audit.waiting:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(auditDelay):
			s.flushAudit(context.WithoutCancel(ctx))
		case <-ctx.Done():
		}
	}
}

func (s *Store) flushAudit(ctx context.Context) {
	s.audit.flushing.Lock()
	defer s.audit.flushing.Unlock()
	s.audit.mu.Lock()
	events := s.audit.events
	s.audit.events = nil
	s.audit.mu.Unlock()
	err := CommitEach(ctx, s, Control, events, func(tx *Tx, e AuditEvent) error { tx.Audit(e); return nil })
	if err != nil {
		s.log.Warn("audit events were not stored", "count", len(events), "error", err)
	}
}

// AuditQuery selects from one person's events.
type AuditQuery struct {
	Person model.PersonID
	// Before, unless zero, leaves out events at that time and later.
	Before time.Time
	// Grant, unless 0, leaves out other agents.
	Grant       model.GrantID
	ChangesOnly bool
	Limit       int
}

// sieve returns a test that most other events fail before they are decoded,
// which is most of what a scan costs.
func (q AuditQuery) sieve() func(stored []byte) bool {
	grant := fmt.Appendf(nil, `"grant":%d,`, q.Grant)
	return func(stored []byte) bool {
		if q.Grant != 0 && !bytes.Contains(stored, grant) {
			return false
		}
		text, _, _ := bytes.Cut(bytes.TrimPrefix(stored, []byte(`{"at":"`)), []byte(`"`))
		var at time.Time
		return q.Before.IsZero() || at.UnmarshalText(text) != nil || at.Before(q.Before)
	}
}

// Activity returns the selected events, newest first.
func (s *Store) Activity(ctx context.Context, q AuditQuery) ([]AuditEvent, error) {
	s.flushAudit(ctx)
	v := s.View()
	defer v.Close()
	var events []AuditEvent
	mayMatch := q.sieve()
	collect := func(lookups bool) error {
		enough := len(events) + q.Limit
		return v.scanBack(auditKey(q.Person, lookups), func(_, value []byte) error {
			if !mayMatch(value) {
				return nil
			}
			var e AuditEvent
			if err := unmarshal(value, &e); err != nil {
				return err
			}
			if (q.Before.IsZero() || e.At.Before(q.Before)) && (q.Grant == 0 || e.Grant == q.Grant) {
				events = append(events, e)
			}
			return stopUnless(len(events) < enough)
		})
	}
	err := collect(false)
	if !q.ChangesOnly {
		err = errors.Join(err, collect(true))
	}
	slices.SortStableFunc(events, func(a, b AuditEvent) int { return b.At.Compare(a.At) })
	return events[:min(len(events), q.Limit)], err
}

// signal wakes the one who waits on a channel with room for one value.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
