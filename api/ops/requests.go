package ops

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"inseam/hostsync/kinds/device"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

// RequestPath, with a request's id after it, is the page at which its person decides.
const RequestPath = "/requests/"

const (
	requestLife = time.Hour
	// requestsKept is how many of one person's requests are remembered.
	requestsKept = 64
)

// Requests carries agents' requests to connect or disconnect a host to their people.
type Requests struct {
	*core
	hosts    *Hosts
	requests requests
}

// RequestState says how far a request has come.
type RequestState string

// The states of a request.
const (
	Pending  RequestState = "pending"
	Added    RequestState = "added"
	Removed  RequestState = "removed"
	Declined RequestState = "declined"
)

// Request is an agent's wish that its person add or remove a host.
type Request struct {
	ID      string
	Person  model.PersonID
	Network model.NetworkID
	Grant   model.GrantID
	Agent   string

	Disconnect bool
	// Kind and Location are the agent's suggestions, and may be empty.
	Kind, Location string
	// Host is the one to remove, or the one that was added.
	Host model.HostID

	State      RequestState
	made, ends time.Time
}

var errNoRequest = model.NotFound.Errorf("that request is unknown or over an hour old; the agent can make a new one")

// requests are kept in memory only: one that a restart loses is made again.
type requests struct {
	mu  sync.Mutex
	all []*Request // oldest first
}

func (q *requests) add(r Request, now time.Time) string {
	r.ID, r.State, r.made, r.ends = strings.ToLower(rand.Text()), Pending, now, now.Add(requestLife)
	q.mu.Lock()
	defer q.mu.Unlock()
	own := 0
	for _, other := range slices.Backward(q.all) {
		if other.Person == r.Person {
			own++
			if own >= requestsKept {
				other.ends = now
			}
		}
	}
	q.all = append(slices.DeleteFunc(q.all, func(other *Request) bool { return !other.ends.After(now) }), &r)
	return r.ID
}

func (q *requests) get(id string, now time.Time) (Request, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range q.all {
		if r.ID == id && r.ends.After(now) {
			return *r, true
		}
	}
	return Request{}, false
}

// settle records an outcome, which stays visible for as long as a request lives.
func (q *requests) settle(id string, state RequestState, host model.HostID, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range q.all {
		if r.ID == id {
			r.State, r.Host, r.ends = state, host, now.Add(requestLife)
		}
	}
}

// current returns a request. One for a device, or for any kind, is answered on another
// computer, so it is settled here once the person has linked a folder.
func (s *Requests) current(id string) (Request, bool) {
	r, found := s.requests.get(id, s.store.Now())
	if !found || r.State != Pending || r.Disconnect || r.Kind != "" && r.Kind != device.KindName {
		return r, found
	}
	linked := slices.DeleteFunc(slices.Clone(s.store.Directory().Hosts(r.Network)), func(h *model.Host) bool {
		return h.Kind != device.KindName || h.Owner != r.Person || h.Created.Before(r.made)
	})
	if len(linked) == 0 {
		return r, true
	}
	suggested := slices.IndexFunc(linked, func(h *model.Host) bool { return folderName(h.Location) == folderName(r.Location) })
	s.requests.settle(id, Added, linked[max(suggested, 0)].ID, s.store.Now())
	return s.requests.get(id, s.store.Now())
}

// Get returns one of the requests that were made to a person.
func (s *Requests) Get(p *identity.Person, id string) (Request, error) {
	r, found := s.current(id)
	if !found || r.Person != p.ID || p.MayActIn(r.Network) != nil {
		return Request{}, errNoRequest
	}
	return r, nil
}

func (s *Requests) pendingRequest(p *identity.Person, id string) (Request, error) {
	r, err := s.Get(p, id)
	if err == nil && r.State != Pending {
		err = model.Conflict.Errorf("that request was settled already: %s", r.State)
	}
	return r, err
}

// Accept adds the host that the person describes in spec, or for a request
// to disconnect removes its host. It returns that host.
func (s *Requests) Accept(ctx context.Context, p *identity.Person, id string, spec HostSpec) (h *model.Host, err error) {
	r, err := s.pendingRequest(p, id)
	if err != nil {
		return nil, err
	}
	state := Added
	if !r.Disconnect {
		h, err = s.hosts.Add(ctx, p, r.Network, spec)
	} else if h = s.store.Directory().Host(r.Host); h == nil {
		err = model.NotFound.Errorf("that host was removed already")
	} else {
		state = Removed
		err = s.hosts.Remove(ctx, p, r.Network, h.Name)
	}
	if err != nil {
		return nil, err
	}
	s.requests.settle(id, state, h.ID, s.store.Now())
	return h, nil
}

// Decline tells the agent no.
func (s *Requests) Decline(p *identity.Person, id string) error {
	r, err := s.pendingRequest(p, id)
	if err == nil {
		s.requests.settle(id, Declined, r.Host, s.store.Now())
	}
	return err
}
