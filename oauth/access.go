package oauth

import (
	"context"
	"errors"
	"slices"
	"time"

	"inseam/storage/model"
)

// ErrNoGrant says that a token or a grant is unknown, has ended or was revoked.
// Any other error from authenticating is a fault of the store.
var ErrNoGrant = model.Forbidden.Errorf("the token or its grant is unknown, has ended or was revoked")

// Authenticate returns what an access token or an API token reaches now. While
// nothing changes it returns the same pointer, and it never writes to disk.
func (s *Server) Authenticate(token string) (*model.Access, error) {
	c, g, narrowed, err := s.present(token)
	if err != nil {
		return nil, err
	}
	if narrowed == 0 {
		narrowed = g.Scopes
	}
	return s.accessOf(c, g, narrowed)
}

// GrantAccess returns what a grant from Local reaches now, as Authenticate does.
func (s *Server) GrantAccess(person model.PersonID, id model.GrantID) (*model.Access, error) {
	c, g, err := s.grant(grantRef{person, id})
	if err != nil {
		return nil, err
	}
	return s.accessOf(c, g, g.Scopes)
}

// AuthenticateDevice returns the grant behind a linked device's token, whose
// Link is set. It takes no other token, and Authenticate takes no device's.
func (s *Server) AuthenticateDevice(token string) (Grant, error) {
	c, g, _, err := s.present(token)
	if err != nil {
		return Grant{}, err
	}
	if g.Kind != DeviceGrant {
		return Grant{}, ErrNoGrant
	}
	s.noteUse(c, g, s.store.Now())
	return g.Grant, nil
}

// AwaitEnd returns ErrNoGrant as soon as g is revoked or its person leaves the
// network, and within a minute of its end. It returns earlier if ctx ends. The
// wait counts as use of the grant.
func (s *Server) AwaitEnd(ctx context.Context, g Grant) error {
	ticker := time.NewTicker(useResolution)
	defer ticker.Stop()
	for {
		changed := s.cache.changed()
		c, row, err := s.grant(g.ref())
		if err != nil {
			return err
		}
		s.noteUse(c, row, s.store.Now())
		select {
		case <-changed:
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// present finds the grant of an access token, and the scopes that the token was
// narrowed to.
func (s *Server) present(token string) (*cachedGrant, *grantRow, model.Scopes, error) {
	t, ok := s.open(accessTicket, token)
	if !ok {
		return nil, nil, 0, ErrNoGrant
	}
	c, g, err := s.grant(t.ref())
	if err != nil {
		return nil, nil, 0, err
	}
	i := slices.IndexFunc(g.Pairs, func(p pair) bool { return p.Access.equal(t.hash) })
	if i < 0 || passed(g.Pairs[i].AccessEnds, s.store.Now()) {
		return nil, nil, 0, ErrNoGrant
	}
	return c, g, g.Pairs[i].Scopes, nil
}

// grant returns a grant that holds.
func (s *Server) grant(ref grantRef) (*cachedGrant, *grantRow, error) {
	c, err := s.cache.grant(s.store, ref)
	if errors.Is(err, model.NotFound) {
		err = ErrNoGrant
	}
	if err != nil {
		return nil, nil, err
	}
	g := c.row.Load()
	if !g.holds(s.Person(ref.person), s.store.Now()) {
		return nil, nil, ErrNoGrant
	}
	return c, g, nil
}

func (s *Server) accessOf(c *cachedGrant, g *grantRow, scopes model.Scopes) (*model.Access, error) {
	now := basis{person: s.Person(g.Person), directory: s.store.Directory()}
	if g.Kind == DeviceGrant || !now.has(g.Network) {
		return nil, ErrNoGrant
	}
	s.noteUse(c, g, s.store.Now())
	return c.access[scopes].get(now, func() (*model.Access, error) {
		terms := g.Terms
		terms.Scopes = scopes
		a := s.newAccess(now, terms)
		a.Grant, a.Agent, a.Folders = g.ID, g.Name, []string{g.Folder}
		return a, nil
	})
}

// PersonAccess returns all that a person reaches in a network, with the pad
// folders of all their agents. It fails with Forbidden unless they are a member.
func (s *Server) PersonAccess(person model.PersonID, network model.NetworkID) (*model.Access, error) {
	now := basis{person: s.Person(person), directory: s.store.Directory(), folders: s.cache.folders.Load()}
	if !now.has(network) {
		return nil, model.Forbidden.Errorf("you are not a member of that network")
	}
	return s.cache.own(person, network).get(now, func() (*model.Access, error) {
		a := s.newAccess(now, Terms{Person: person, Network: network, Scopes: model.AllScopes, Hosts: AllHosts(), Write: AllHosts()})
		a.Agent = now.person.Name
		folders, err := s.Folders(person, network)
		for _, f := range folders {
			a.Folders = append(a.Folders, f.Name)
		}
		return a, err
	})
}

func (s *Server) newAccess(b basis, t Terms) *model.Access {
	return &model.Access{
		Network: t.Network, Person: t.Person, Hosts: s.cache.hosts(b, t),
		Pad: b.directory.HostNamed(t.Network, model.Pad).ID,
	}
}

// reach is where terms and their person's rights meet.
func reach(b basis, t Terms) map[model.HostID]model.Scopes {
	hosts := map[model.HostID]model.Scopes{}
	add := func(h *model.Host) {
		if h == nil || h.Network != t.Network {
			return
		}
		if scopes := b.person.Reach(h); scopes != 0 {
			if !t.Write.Has(h.ID) {
				scopes &^= model.Write
			}
			hosts[h.ID] = scopes & t.Scopes
		}
	}
	for _, id := range t.Hosts.Hosts {
		add(b.directory.Host(id))
	}
	if t.Hosts.All {
		for _, h := range b.directory.Hosts(t.Network) {
			add(h)
		}
	}
	return hosts
}
