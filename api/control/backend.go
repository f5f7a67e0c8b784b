package control

import (
	"log/slog"

	"inseam/api/mcp"
	"inseam/api/ops"
	"inseam/oauth"
	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

// Backend is what a holder answers with.
type Backend struct {
	Store *storage.Store
	Auth  *oauth.Server
	Ops   *ops.Service
	MCP   *mcp.Server
	Log   *slog.Logger
	// Origin is the URL at which the holder serves, and "" if it does not.
	Origin string
}

// As says for whom a command acts, and where. Whoever reaches the socket owns
// the data directory, and so may act for anyone.
type As struct {
	// User is "" for the first owner, and Network for the user's oldest.
	User, Network string
}

// Named is the input of a call about one host, token, person or network.
type Named struct {
	As
	Name string
}

// actor is an As that was looked up.
type actor struct {
	*Backend
	person  *identity.Person
	network *model.Network
}

func (b *Backend) person(as As) (*identity.Person, error) {
	if as.User == "" {
		return b.Auth.People.FirstOwner(), nil
	}
	return b.Auth.People.Named(as.User)
}

func (b *Backend) network(name string) (*model.Network, error) {
	if n := b.Store.Directory().NetworkNamed(name); n != nil {
		return n, nil
	}
	return nil, model.NotFound.Errorf("there is no network %q; see `inseam network list`", name)
}

func (as As) resolve(b *Backend) (a actor, err error) {
	a.Backend = b
	if a.person, err = b.person(as); err != nil {
		return a, err
	}
	if as.Network != "" {
		a.network, err = b.network(as.Network)
	} else if own := a.person.Networks(b.Store.Directory()); len(own) > 0 {
		a.network = own[0]
	} else {
		err = model.NotFound.Errorf("%s is in no network; see `inseam member add` and `inseam network add`", a.person.Name)
	}
	return a, err
}

func (a actor) caller() (ops.Caller, error) {
	access, err := a.Auth.Access.PersonAccess(a.person.ID, a.network.ID)
	return ops.Caller{Access: access, Origin: a.Origin}, err
}

// names lists the hosts of a pick, with "*" for all.
func (b *Backend) names(pick identity.Pick) []string {
	if pick.All {
		return []string{"*"}
	}
	names := []string{}
	for _, id := range pick.Hosts {
		if h := b.Store.Directory().Host(id); h != nil {
			names = append(names, h.Name)
		}
	}
	return names
}
