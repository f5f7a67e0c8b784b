package device

import (
	"context"
	"net"
	"sync"
	"time"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// KindName is the kind of a host that is a linked folder.
const KindName = "device"

// Hub has the server's connections to devices, and gives their hosts' sources.
type Hub struct {
	mu       sync.Mutex
	sessions map[model.HostID]*session
	watchers map[model.HostID]func(path string)
	// arrival is closed, and replaced, when a device connects.
	arrival chan struct{}
}

// NewHub returns a hub with no device connected.
func NewHub() *Hub {
	return &Hub{sessions: map[model.HostID]*session{}, watchers: map[model.HostID]func(string){}, arrival: make(chan struct{})}
}

// Kind describes linked folders to the sync workers.
func (h *Hub) Kind() source.Kind {
	return source.Kind{
		Name: KindName, Summary: "A folder on another computer", Writable: true,
		Open: func(c source.Config) (source.Source, error) {
			return &linked{hub: h, host: c.Host, expected: time.Now().Add(arrivalWait)}, nil
		},
	}
}

// Attach makes conn the way to a host, until it breaks, ctx ends or another takes
// its place: a device that wakes often dials before its old connection is missed.
func (h *Hub) Attach(ctx context.Context, host model.HostID, conn net.Conn) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	s := newSession(conn, func(path string) { h.changed(host, path) }, end)
	h.mu.Lock()
	if old := h.sessions[host]; old != nil {
		old.end()
	}
	h.sessions[host] = s
	close(h.arrival)
	h.arrival = make(chan struct{})
	h.mu.Unlock()

	h.changed(host, "")
	err := s.run(ctx)

	h.mu.Lock()
	if h.sessions[host] == s {
		delete(h.sessions, host)
	}
	h.mu.Unlock()
	h.changed(host, "")
	return err
}

func (h *Hub) changed(host model.HostID, path string) {
	h.mu.Lock()
	changed := h.watchers[host]
	h.mu.Unlock()
	if changed != nil {
		changed(path)
	}
}

// session returns a host's connection, or nil and what tells of the next arrival.
func (h *Hub) session(host model.HostID) (*session, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sessions[host], h.arrival
}

// watch relies on a host having one worker at a time.
func (h *Hub) watch(host model.HostID, changed func(string)) (stop func()) {
	h.mu.Lock()
	h.watchers[host] = changed
	h.mu.Unlock()
	changed("") // The device may have come or gone a moment ago.
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.watchers, host)
	}
}
