package grant

import (
	"context"
	"errors"
	"slices"
	"time"

	"inseam/oauth/identity"
	"inseam/oauth/internal/ticket"
	"inseam/storage/model"
)

// ErrNoGrant says that a token or a grant is unknown, has ended or was revoked.
// Any other error from authenticating is a fault of the store.
var ErrNoGrant = model.Forbidden.Errorf("the token or its grant is unknown, has ended or was revoked")

// Checker tells what a token, a grant or a person reaches.
type Checker struct{ grants *Grants }

// Checker returns the checker of these grants.
func (s *Grants) Checker() Checker { return Checker{s} }

// Authenticate returns what an access token or an API token reaches now. While
// nothing changes it returns the same pointer, and it never writes to disk.
func (k Checker) Authenticate(token string) (*model.Access, error) {
	c, g, narrowed, err := k.verify(token)
	if err != nil {
		return nil, err
	}
	if narrowed == 0 {
		narrowed = g.Scopes
	}
	return k.accessOf(c, g, narrowed)
}

// GrantAccess returns what a grant from Local reaches now, as Authenticate does.
func (k Checker) GrantAccess(person model.PersonID, id model.GrantID) (*model.Access, error) {
	c, g, err := k.grant(Ref{person, id})
	if err != nil {
		return nil, err
	}
	return k.accessOf(c, g, g.Scopes)
}

// AuthenticateDevice returns the grant behind a linked device's token, whose
// Link is set. It takes no other token, and Authenticate takes no device's.
func (k Checker) AuthenticateDevice(token string) (Grant, error) {
	c, g, _, err := k.verify(token)
	if err != nil {
		return Grant{}, err
	}
	if g.Kind != ForDevice {
		return Grant{}, ErrNoGrant
	}
	k.grants.noteUse(c, g, k.grants.store.Now())
	return g.Grant, nil
}

// AwaitEnd returns ErrNoGrant as soon as g is revoked or its person leaves the
// network, and within a minute of its end. It returns earlier if ctx ends. The
// wait counts as use of the grant.
func (k Checker) AwaitEnd(ctx context.Context, g Grant) error {
	ticker := time.NewTicker(useResolution)
	defer ticker.Stop()
	for {
		revoked, changed := k.grants.cache.changed(), k.grants.people.Changed()
		c, row, err := k.grant(g.ref())
		if err != nil {
			return err
		}
		k.grants.noteUse(c, row, k.grants.store.Now())
		select {
		case <-revoked:
		case <-changed:
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// verify finds the grant of an access token, and the scopes that the token was
// narrowed to.
func (k Checker) verify(token string) (*cachedGrant, *grantRow, model.Scopes, error) {
	t, ok := ticket.Open(k.grants.store, ticket.Access, token)
	if !ok {
		return nil, nil, 0, ErrNoGrant
	}
	c, g, err := k.grant(refOf(t))
	if err != nil {
		return nil, nil, 0, err
	}
	i := slices.IndexFunc(g.Pairs, func(p pair) bool { return p.Access.Equal(t.Hash) })
	if i < 0 || ticket.Passed(g.Pairs[i].AccessEnds, k.grants.store.Now()) {
		return nil, nil, 0, ErrNoGrant
	}
	return c, g, g.Pairs[i].Scopes, nil
}

// grant returns a grant that holds.
func (k Checker) grant(ref Ref) (*cachedGrant, *grantRow, error) {
	c, err := k.grants.cache.grant(k.grants.store, ref)
	if errors.Is(err, model.NotFound) {
		err = ErrNoGrant
	}
	if err != nil {
		return nil, nil, err
	}
	g := c.row.Load()
	if !g.holds(k.grants.people.Get(ref.person), k.grants.store.Now()) {
		return nil, nil, ErrNoGrant
	}
	return c, g, nil
}

func (k Checker) accessOf(c *cachedGrant, g *grantRow, scopes model.Scopes) (*model.Access, error) {
	now := basis{person: k.grants.people.Get(g.Person), directory: k.grants.store.Directory()}
	if g.Kind == ForDevice || !now.has(g.Network) {
		return nil, ErrNoGrant
	}
	k.grants.noteUse(c, g, k.grants.store.Now())
	return c.access[scopes].get(now, func() (*model.Access, error) {
		terms := g.Terms
		terms.Scopes = scopes
		a := k.newAccess(now, terms)
		a.Grant, a.Agent, a.Folders = g.ID, g.Name, []string{g.Folder}
		return a, nil
	})
}

// PersonAccess returns all that a person reaches in a network, with the pad
// folders of all their agents. It fails with Forbidden unless they are a member.
func (k Checker) PersonAccess(person model.PersonID, network model.NetworkID) (*model.Access, error) {
	now := basis{person: k.grants.people.Get(person), directory: k.grants.store.Directory(), folders: k.grants.cache.folders.Load()}
	if !now.has(network) {
		return nil, identity.ErrNotMember
	}
	return k.grants.cache.own(person, network).get(now, func() (*model.Access, error) {
		a := k.newAccess(now, Terms{Person: person, Network: network, Scopes: model.AllScopes, Hosts: identity.AllHosts(), Write: identity.AllHosts()})
		a.Agent = now.person.Name
		folders, err := k.grants.Folders(person, network)
		for _, f := range folders {
			a.Folders = append(a.Folders, f.Name)
		}
		return a, err
	})
}

func (k Checker) newAccess(b basis, t Terms) *model.Access {
	return &model.Access{
		Network: t.Network, Person: t.Person, Hosts: k.grants.cache.hosts(b, t),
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
