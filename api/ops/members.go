package ops

import (
	"cmp"
	"context"
	"slices"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

// Members changes networks and their members for a person, and picks hosts for grants.
type Members struct{ *core }

// Network returns one of a person's networks by name.
func (s *Members) Network(p *identity.Person, name string) (*model.Network, error) {
	n := s.store.Directory().NetworkNamed(name)
	if err := p.MayEnter(n, name); err != nil {
		return nil, err
	}
	return n, nil
}

// AddNetwork adds a network that p owns.
func (s *Members) AddNetwork(ctx context.Context, p *identity.Person, name string) (*model.Network, error) {
	if err := p.MayAddNetwork(); err != nil {
		return nil, err
	}
	return s.auth.People.AddNetwork(ctx, name, p.ID)
}

// Invitations lists the open invitations. Only owners see any.
func (s *Members) Invitations(p *identity.Person, n *model.Network) ([]identity.Invitation, error) {
	if p.MayManageMembers(n) != nil {
		return nil, nil
	}
	return s.auth.Invitations.Open(n.ID)
}

// Invite returns the path of a link that makes whoever follows it a member.
func (s *Members) Invite(ctx context.Context, p *identity.Person, n *model.Network, role identity.Role, note string) (string, error) {
	if err := p.MayManageMembers(n); err != nil {
		return "", err
	}
	return s.auth.Invitations.Invite(ctx, identity.Invitation{Network: n.ID, Role: role, By: p.ID, Note: note})
}

// Withdraw ends an invitation.
func (s *Members) Withdraw(ctx context.Context, p *identity.Person, n *model.Network, invitation uint64) error {
	if err := p.MayManageMembers(n); err != nil {
		return err
	}
	return s.auth.Invitations.Withdraw(ctx, n.ID, invitation)
}

// Get returns a member. Owners may name anyone, and others themselves.
func (s *Members) Get(p *identity.Person, n *model.Network, id model.PersonID) (*identity.Person, error) {
	member := s.auth.People.Get(id)
	if err := p.MayNameMember(n, member); err != nil {
		return nil, err
	}
	return member, nil
}

// SetRole changes what a member may do.
func (s *Members) SetRole(ctx context.Context, p *identity.Person, n *model.Network, id model.PersonID, role identity.Role) error {
	_, err := s.Get(p, n, id)
	if err = cmp.Or(p.MayManageMembers(n), err); err != nil {
		return err
	}
	return s.auth.People.SetMember(ctx, n.ID, id, role)
}

// Remove takes a member out of a network. Anyone may leave.
func (s *Members) Remove(ctx context.Context, p *identity.Person, n *model.Network, id model.PersonID) error {
	if _, err := s.Get(p, n, id); err != nil {
		return err
	}
	return s.auth.People.RemoveMember(ctx, n.ID, id)
}

// Pick turns host ids into a choice for a grant or a role. Nobody hands on more
// than they have, so p must have the scopes on each host.
func (s *Members) Pick(p *identity.Person, n *model.Network, names []string, need model.Scopes) (identity.Pick, error) {
	pick, refused := s.pick(n, slices.Compact(slices.Sorted(slices.Values(names))), func(h *model.Host) bool { return p.Reach(h).Has(need) })
	if refused != nil {
		return pick, model.Invalid.Errorf("there is no host %.80q that you may %s", refused[0], need)
	}
	return pick, nil
}

// OperatorPick is Pick for the command line, where nil and "*" are all hosts. It
// takes those that p reaches or, with no p, the shared ones.
func (s *Members) OperatorPick(p *identity.Person, n *model.Network, names []string) (identity.Pick, error) {
	if names == nil || slices.Contains(names, "*") {
		return identity.AllHosts(), nil
	}
	pick, refused := s.pick(n, names, func(h *model.Host) bool { return p == nil && h.Shared || p != nil && p.Reach(h) != 0 })
	if refused != nil {
		return pick, model.NotFound.Errorf("there is no host %q in %s; see `inseam host list`", refused[0], n.Name)
	}
	return pick, nil
}

func (s *Members) pick(n *model.Network, names []string, allowed func(*model.Host) bool) (pick identity.Pick, refused []string) {
	for _, name := range names {
		if h := s.store.Directory().HostNamed(n.ID, name); h != nil && allowed(h) {
			pick.Hosts = append(pick.Hosts, h.ID)
		} else {
			refused = append(refused, name)
		}
	}
	return pick, refused
}
