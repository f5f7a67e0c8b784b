package identity

import (
	"context"
	"slices"

	"inseam/oauth/internal/rows"
	"inseam/storage"
	"inseam/storage/model"
)

// Pick is a choice of hosts. The zero value is none.
type Pick struct {
	// All includes hosts that are added later.
	All   bool           `json:"all,omitempty"`
	Hosts []model.HostID `json:"hosts,omitempty"`
}

// AllHosts picks every host, now and later.
func AllHosts() Pick { return Pick{All: true} }

// Has reports whether a host is picked.
func (p Pick) Has(id model.HostID) bool { return p.All || slices.Contains(p.Hosts, id) }

// Role is what a member may do with a network's shared hosts.
type Role struct {
	// Owner may see and write them all, and manages them and the members.
	Owner bool `json:"owner,omitempty"`
	See   Pick `json:"see,omitzero"`
	Write Pick `json:"write,omitzero"`
}

// DefaultRole reads every shared host of a network, and writes only its pad.
func DefaultRole(d *model.Directory, network model.NetworkID) Role {
	role := Role{See: AllHosts()}
	if pad := d.HostNamed(network, model.Pad); pad != nil {
		role.Write.Hosts = []model.HostID{pad.ID}
	}
	return role
}

// Members lists a network's people, oldest first.
func (s *People) Members(network model.NetworkID) []*Person {
	return slices.DeleteFunc(s.All(), func(p *Person) bool { return !p.In(network) })
}

// AddNetwork makes a network with its first owner.
func (s *People) AddNetwork(ctx context.Context, name string, owner model.PersonID) (n *model.Network, err error) {
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		if n, err = tx.AddNetwork(name); err != nil {
			return err
		}
		return s.setRole(tx, n.ID, owner, Role{Owner: true})
	})
	return n, err
}

// RemoveNetwork removes a network with its hosts, pad and grants.
func (s *People) RemoveNetwork(ctx context.Context, network model.NetworkID) error {
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		if networks := tx.Directory().Networks(); len(networks) == 1 && networks[0].ID == network {
			return model.Invalid.Errorf("%s is the only network; add another first", networks[0].Name)
		}
		for _, member := range s.Members(network) {
			if p, err := PersonIn(tx, member.ID); err == nil {
				delete(p.Roles, network)
				s.put(tx, p)
			}
		}
		tx.RemoveNetwork(network)
		return nil
	})
}

// SetMember makes a person a member with exactly this role.
func (s *People) SetMember(ctx context.Context, network model.NetworkID, person model.PersonID, role Role) error {
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { return s.setRole(tx, network, person, role) })
}

func (s *People) setRole(tx *storage.Tx, network model.NetworkID, person model.PersonID, role Role) error {
	p, err := PersonIn(tx, person)
	if err != nil {
		return err
	}
	if tx.Directory().Network(network) == nil {
		return model.NotFound.Errorf("that network was removed")
	}
	if !role.Owner {
		err = s.needOtherOwner(tx, p, network)
	}
	p.Roles[network] = role
	s.put(tx, p)
	return err
}

// RemoveMember takes a person out of a network. Their grants there end for good
// and their private hosts are removed; hosts that they shared stay.
func (s *People) RemoveMember(ctx context.Context, network model.NetworkID, person model.PersonID) error {
	return s.change(ctx, person, func(tx *storage.Tx, p *Person) error {
		if !p.In(network) {
			return model.NotFound.Errorf("%s is not a member of that network", p.Name)
		}
		err := s.leave(tx, p, network)
		s.put(tx, p)
		return err
	})
}

func (s *People) leave(tx *storage.Tx, p *Person, network model.NetworkID) error {
	if err := s.needOtherOwner(tx, p, network); err != nil {
		return err
	}
	for _, h := range tx.Directory().Hosts(network) {
		if h.Owner == p.ID && !h.Shared {
			if err := tx.RemoveHost(h.ID); err != nil {
				return err
			}
		}
	}
	delete(p.Roles, network)
	if p.Left == nil {
		p.Left = map[model.NetworkID]model.GrantID{}
	}
	p.Left[network] = model.GrantID(tx.NewID())
	return nil
}

// needOtherOwner fails if the network would be left without an owner but p.
func (s *People) needOtherOwner(tx *storage.Tx, p *Person, network model.NetworkID) error {
	n := tx.Directory().Network(network)
	if n == nil || !p.Owns(network) {
		return nil
	}
	others, err := rows.Collect(tx.View, personTable, "", func(other Person) bool { return other.ID != p.ID && other.Owns(network) })
	if err == nil && len(others) == 0 {
		return model.Conflict.Errorf("%s is the only owner of %s; make someone else an owner first", p.Name, n.Name)
	}
	return err
}
