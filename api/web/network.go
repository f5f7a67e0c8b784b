package web

import (
	"cmp"
	"strings"

	"inseam/api/ops"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

const networkCookie = "network"

// network returns one of the person's networks by name.
func (v *visit) network(name string) (*model.Network, error) {
	return v.site.Ops.Members.Network(v.person, name)
}

// chosenNetwork is the one that the request names, or else the one last looked
// at. Forms always name theirs, since another tab may have switched meanwhile.
func (v *visit) chosenNetwork() (*model.Network, error) {
	if name := cmp.Or(v.pathVar("network"), v.form.Get("network"), v.query.Get("network")); name != "" {
		return v.network(name)
	}
	if n, err := v.network(v.cookies.get(networkCookie)); err == nil {
		return n, nil
	}
	if networks := v.person.Networks(v.site.Store.Directory()); len(networks) > 0 {
		return networks[0], nil
	}
	return nil, errNoNetwork
}

var errNoNetwork = model.Forbidden.Errorf("you are not a member of any network")

// inNetwork makes a handler that works in the chosen network.
func inNetwork(h handler) handler {
	return func(v *visit) error {
		n, err := v.chosenNetwork()
		if err != nil {
			return err
		}
		return v.within(n, h)
	}
}

// atAddress makes a handler that works in the network of the query's address.
func atAddress(h handler) handler {
	return func(v *visit) error {
		rest, full := strings.CutPrefix(v.query.Get("address"), model.Scheme)
		if !full {
			return inNetwork(h)(v)
		}
		name, _, _ := strings.Cut(rest, "/")
		n, err := v.network(name)
		if err != nil {
			return err
		}
		return v.within(n, h)
	}
}

// within runs h as the person acting in a network, which later pages then show.
func (v *visit) within(n *model.Network, h handler) error {
	access, err := v.site.Auth.Access.PersonAccess(v.person.ID, n.ID)
	if err != nil {
		return err
	}
	v.in, v.actor = n, ops.Caller{Access: access, Origin: v.caller.Origin}
	if v.cookies.get(networkCookie) != n.Name && !v.live() {
		v.cookies.set(networkCookie, n.Name, identity.SessionLife)
	}
	return h(v)
}

// networkMenu is the network that a page is in, and those to switch to.
type networkMenu struct {
	Name string
	All  []*model.Network
}

func (v *visit) networkMenu() (m networkMenu) {
	if v.person == nil {
		return m
	}
	n := v.in
	if n == nil {
		n, _ = v.chosenNetwork() // With none there is no menu.
	}
	if n != nil {
		m.Name, m.All = n.Name, v.person.Networks(v.site.Store.Directory())
	}
	return m
}
