package storage

import (
	"context"

	"inseam/storage/audit"
	"inseam/storage/model"
)

type (
	// AuditEvent is something that an agent or a person did.
	AuditEvent = model.AuditEvent
	// AuditQuery selects from one person's events.
	AuditQuery = model.AuditQuery
)

// Audit notes an event. A look-up is written within seconds; anything else is
// durable when this returns, so it is not called from inside a commit.
func (s *Store) Audit(e AuditEvent) { s.audit.Add(e) }

// Audit notes an event as part of the transaction.
func (tx *Tx) Audit(e AuditEvent) {
	if e.At.IsZero() {
		e.At = tx.now
	}
	audit.Put(tx.kv, e)
}

// Activity returns the selected events, newest first.
func (s *Store) Activity(ctx context.Context, q AuditQuery) ([]AuditEvent, error) {
	return s.audit.Events(ctx, q)
}
