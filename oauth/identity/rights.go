package identity

import (
	"slices"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// This file has every rule on what a person may do. Those that start with May return
// why not, or nil. A token's model.Access is Reach, narrowed to what its grant names.

// In reports whether p is a member of a network. A removed person, who is nil, is not.
func (p *Person) In(network model.NetworkID) bool {
	if p == nil {
		return false
	}
	_, member := p.Roles[network]
	return member
}

// Owns reports whether p is an owner of a network.
func (p *Person) Owns(network model.NetworkID) bool { return p.In(network) && p.Roles[network].Owner }

// Manages reports whether p may change or remove a host: their own, or as an
// owner of its network one that is not another's private host.
func (p *Person) Manages(h *model.Host) bool {
	return p.In(h.Network) && h.Owner == p.ID || p.Owns(h.Network) && (h.Shared || h.Owner == 0)
}

// Reach returns what p may do on a host, which is nothing where they may not
// know of it.
func (p *Person) Reach(h *model.Host) model.Scopes {
	role, manages := p.Roles[h.Network], p.Manages(h)
	switch {
	case !manages && (!h.Shared || !role.See.Has(h.ID)):
		return 0
	case h.Writable && (manages || role.Write.Has(h.ID)):
		return model.AllScopes
	}
	return model.Search | model.Read
}

// Networks lists those that p is a member of, oldest first.
func (p *Person) Networks(d *model.Directory) []*model.Network {
	return slices.DeleteFunc(d.Networks(), func(n *model.Network) bool { return !p.In(n.ID) })
}

// Backs reports whether a grant that p made in a network still has their rights behind
// it. Leaving the network voids it for good.
func (p *Person) Backs(network model.NetworkID, grant model.GrantID) bool {
	return p.In(network) && grant > p.Left[network]
}

// ErrNotMember is the refusal of MayActIn.
var ErrNotMember = model.Forbidden.Errorf("you are not a member of that network")

// MayActIn lets a member use a network, and approve agents and devices for it.
func (p *Person) MayActIn(network model.NetworkID) error {
	if !p.In(network) {
		return ErrNotMember
	}
	return nil
}

// MayAddNetwork lets a server admin add a network.
func (p *Person) MayAddNetwork() error {
	if !p.Admin {
		return model.Forbidden.Errorf("only a server admin may add a network")
	}
	return nil
}

// MayEnter is MayActIn for a network that was asked for by name. It answers alike
// for a network that does not exist, which is nil.
func (p *Person) MayEnter(n *model.Network, name string) error {
	if n == nil || !p.In(n.ID) {
		return model.Forbidden.Errorf("you are not a member of a network called %.80q", name)
	}
	return nil
}

// MayManageMembers lets an owner invite, change and remove members. An invitation works
// only while this holds for the person who made it.
func (p *Person) MayManageMembers(n *model.Network) error {
	if !p.Owns(n.ID) {
		return model.Forbidden.Errorf("only an owner of %s may manage its members", n.Name)
	}
	return nil
}

// MayNameMember lets owners name anyone, and others themselves.
func (p *Person) MayNameMember(n *model.Network, member *Person) error {
	if !member.In(n.ID) || member.ID != p.ID && !p.Owns(n.ID) {
		return model.NotFound.Errorf("%s has no such member that you may manage", n.Name)
	}
	return nil
}

// MayUseKind keeps the server's own disk and programs to admins.
func (p *Person) MayUseKind(kind source.Kind) error {
	if kind.Local && !p.Admin {
		return model.Forbidden.Errorf("only a server admin may add a host of the kind %s, which reaches the server's own disk or programs; link a device instead", kind.Name)
	}
	return nil
}

// SharesNewHosts reports whether a host that p adds is shared unless they say otherwise.
func (p *Person) SharesNewHosts(network model.NetworkID) bool { return p.Owns(network) }

// NewHost returns a host as p adds it, before its settings. An admin's is trusted with
// private addresses.
func (p *Person) NewHost(network model.NetworkID, kind source.Kind) (model.Host, error) {
	h := model.Host{Network: network, Kind: kind.Name, Owner: p.ID, Shared: p.SharesNewHosts(network), Trusted: p.Admin}
	if !p.In(network) {
		return h, model.Forbidden.Errorf("%s is not a member of that network", p.Name)
	}
	return h, p.MayUseKind(kind)
}

// MaySeeHost answers alike for a host that does not exist, which is nil.
func (p *Person) MaySeeHost(h *model.Host, name string) error {
	if h == nil || !p.In(h.Network) || p.Reach(h) == 0 && h.Kind != model.Pad {
		return model.NotFound.Errorf("there is no host %.80q; see the list of hosts", name)
	}
	return nil
}

// MayManageHost is Manages, with the reason for a refusal.
func (p *Person) MayManageHost(h *model.Host) error {
	if !p.Manages(h) {
		return model.Forbidden.Errorf("only the person who added %s, or an owner of the network, may do that", h.Name)
	}
	return nil
}

// MayChangeReach keeps an owner of the network from turning another's credentials, or an
// admin's rights on this machine, to something that they never offered. adder may be nil.
func (p *Person) MayChangeReach(adder *Person, h *model.Host) error {
	switch {
	case h.Trusted && !p.Admin:
		return model.Forbidden.Errorf("a server admin added %s, so only an admin may change what it reaches", h.Name)
	case h.Owner != p.ID && (!p.Admin || !h.Trusted && adder.In(h.Network)):
		return model.Forbidden.Errorf("only the person who added %s may change what it reaches", h.Name)
	}
	return nil
}
