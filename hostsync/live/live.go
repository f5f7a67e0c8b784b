// Package live holds what all stages of a host's sync share: its settings, its
// open source, and the lifetime of their goroutines.
package live

import (
	"context"
	"log/slog"
	"sync"

	"inseam/hostsync/exclude"
	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// Host is a host whose source is open. New settings make a new Host.
type Host struct {
	*model.Host
	Store  *storage.Store
	Log    *slog.Logger
	Source source.Source
	Traits source.Traits
	Rules  *exclude.Rules
	// Ctx ends with Stop. Calls under it wait for as long as a server asks.
	Ctx context.Context

	mu     sync.Mutex
	cancel context.CancelFunc
	users  sync.WaitGroup
}

// New returns a Host whose Source, Traits and Rules are for the caller to set.
func New(settings *model.Host, store *storage.Store, log *slog.Logger) *Host {
	ctx, cancel := context.WithCancel(remote.Background(context.Background()))
	return &Host{Host: settings, Store: store, Log: log.With("host", settings.Name), Ctx: ctx, cancel: cancel}
}

// Enter makes Stop wait for a call of leave. It returns nil if Stop has begun.
func (h *Host) Enter() (leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.Ctx.Err() != nil {
		return nil
	}
	h.users.Add(1)
	return h.users.Done
}

// Go runs work in a goroutine that Stop waits for, unless Stop has begun.
func (h *Host) Go(work func()) (started bool) {
	leave := h.Enter()
	if leave != nil {
		go func() { defer leave(); work() }()
	}
	return leave != nil
}

// Stop ends Ctx, and waits for all who entered.
func (h *Host) Stop() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.users.Wait()
}

// Within returns a context that also ends with Stop.
func (h *Host) Within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(h.Ctx, cancel)
	return ctx, func() { detach(); cancel() }
}

// RecordAt returns the record at path, or nil.
func (h *Host) RecordAt(path string) (*model.Record, error) {
	return storage.Look(h.Store, func(v *storage.View) (*model.Record, error) { return v.RecordAt(h.ID, path) })
}

// Transient reports whether an error may go away by itself.
func Transient(err error) bool { return model.KindOf(err) == model.Unavailable }
