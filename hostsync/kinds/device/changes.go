package device

import (
	"context"

	"inseam/hostsync/exclude"
	"inseam/storage/model"
)

// maxChanges is how many paths wait to be told singly.
const maxChanges = 5000

func (r *responder) noteChange(path string) {
	r.changing.Lock()
	defer r.changing.Unlock()
	if len(r.changes) >= maxChanges || model.CheckPath(path) != nil || exclude.IsIgnoreFile(path) {
		path = ""
	}
	r.changes[path] = true
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *responder) tellChanges(ctx context.Context) {
	var head encoder
	head.number(changesFrame)
	parts := packer{head: head, send: func(f frame) { r.wire.send(ctx, f) }}
	for {
		select {
		case <-r.changed:
		case <-ctx.Done():
			return
		}
		r.changing.Lock()
		changes := r.changes
		r.changes = map[string]bool{}
		r.changing.Unlock()
		if changes[""] {
			r.expireChecks()
		}
		for path := range changes {
			var record encoder
			record.text(path)
			parts.add(record)
		}
		parts.flush()
	}
}
