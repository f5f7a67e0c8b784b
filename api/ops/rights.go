package ops

import (
	"inseam/hostsync/source"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

// This file has every rule on what a person may do to hosts, members and networks.
// Each returns why not, or nil. What a caller may do to documents is in locate.go.

func mayAddNetwork(p *identity.Person) error {
	if !p.Admin {
		return model.Forbidden.Errorf("only a server admin may add a network")
	}
	return nil
}

// mayEnter answers alike for a network that does not exist, which is nil.
func mayEnter(p *identity.Person, n *model.Network, name string) error {
	if n == nil || !p.In(n.ID) {
		return model.Forbidden.Errorf("you are not a member of a network called %.80q", name)
	}
	return nil
}

// MayManage says why p may not manage a network's members, if so.
func (*Members) MayManage(p *identity.Person, n *model.Network) error {
	if !p.Owns(n.ID) {
		return model.Forbidden.Errorf("only an owner of %s may manage its members", n.Name)
	}
	return nil
}

// mayNameMember lets owners name anyone, and others themselves.
func mayNameMember(p *identity.Person, n *model.Network, member *identity.Person) error {
	if !member.In(n.ID) || member.ID != p.ID && !p.Owns(n.ID) {
		return model.NotFound.Errorf("%s has no such member that you may manage", n.Name)
	}
	return nil
}

func mayAddHost(p *identity.Person, network model.NetworkID, kind source.Kind) error {
	switch {
	case !p.In(network):
		return model.Forbidden.Errorf("%s is not a member of that network", p.Name)
	case kind.Local && !p.Admin:
		return model.Forbidden.Errorf("only a server admin may add a host of the kind %s, which reaches the server's own disk or programs; link a device instead", kind.Name)
	}
	return nil
}

// maySeeHost answers alike for a host that does not exist, which is nil.
func maySeeHost(p *identity.Person, h *model.Host, name string) error {
	if h == nil || !p.In(h.Network) || p.Reach(h) == 0 && h.Kind != model.Pad {
		return model.NotFound.Errorf("there is no host %.80q; see the list of hosts", name)
	}
	return nil
}

func mayManageHost(p *identity.Person, h *model.Host) error {
	if !p.Manages(h) {
		return model.Forbidden.Errorf("only the person who added %s, or an owner of the network, may do that", h.Name)
	}
	return nil
}

// mayChangeReach keeps an owner of the network from turning another's credentials, or an
// admin's rights on this machine, to something that they never offered. adder may be nil.
func mayChangeReach(p, adder *identity.Person, h *model.Host) error {
	switch {
	case h.Trusted && !p.Admin:
		return model.Forbidden.Errorf("a server admin added %s, so only an admin may change what it reaches", h.Name)
	case h.Owner != p.ID && (!p.Admin || !h.Trusted && adder.In(h.Network)):
		return model.Forbidden.Errorf("only the person who added %s may change what it reaches", h.Name)
	}
	return nil
}
