package control

import (
	"cmp"
	"context"
	"time"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

// NewUser is a person to add, or a password to set.
type NewUser struct {
	Name, Password string
	Admin          bool
}

// User describes a person.
type User struct {
	Name  string `json:"name"`
	Admin bool   `json:"admin"`
	// Unclaimed marks the first owner until they have a password.
	Unclaimed bool      `json:"unclaimed,omitempty"`
	Networks  []string  `json:"networks"`
	Created   time.Time `json:"created"`
}

// Network describes a network.
type Network struct {
	ID      string `json:"id"`
	Hosts   int    `json:"hosts"`
	Members int    `json:"members"`
}

// NewMember is a person to let into a network, or the role to give a member.
type NewMember struct {
	Named
	// Owner, Hosts and Write are nil for what they have already, or else the default.
	Owner        *bool
	Hosts, Write []string
}

// Member describes a person's role. "*" stands for all shared hosts.
type Member struct {
	Name  string   `json:"name"`
	Owner bool     `json:"owner"`
	Hosts []string `json:"hosts"`
	Write []string `json:"write"`
}

// The calls behind `inseam user`.
var (
	UserAdd = define("user add", once, func(ctx context.Context, b *Backend, in NewUser) (User, error) {
		p, err := b.Auth.People.Add(ctx, in.Name, in.Password, in.Admin)
		if err != nil {
			return User{}, err
		}
		return b.user(p), nil
	})
	UserList = define("user list", repeatable, func(_ context.Context, b *Backend, _ None) (users []User, _ error) {
		for _, p := range b.Auth.People.All() {
			users = append(users, b.user(p))
		}
		return users, nil
	})
	UserRemove = define("user remove", once, func(ctx context.Context, b *Backend, name string) (None, error) {
		p, err := b.Auth.People.Named(name)
		if err != nil {
			return None{}, err
		}
		return None{}, b.Auth.RemovePerson(ctx, p.ID)
	})
	// UserReset sets a password or, given none, returns a link at which to set one.
	UserReset = define("user reset", once, func(ctx context.Context, b *Backend, in NewUser) (string, error) {
		p, err := b.Auth.People.Named(in.Name)
		if err != nil {
			return "", err
		}
		if in.Password != "" {
			return "", b.Auth.Logins.ResetPassword(ctx, p.ID, in.Password)
		}
		path, err := b.Auth.Logins.ResetLink(ctx, p.ID)
		return b.Origin + path, err
	})
)

func (b *Backend) user(p *identity.Person) User {
	u := User{Name: p.Name, Admin: p.Admin, Unclaimed: p.Unclaimed, Networks: []string{}, Created: p.Created}
	for _, n := range p.Networks(b.Store.Directory()) {
		u.Networks = append(u.Networks, n.Name)
	}
	return u
}

// The calls behind `inseam network`.
var (
	NetworkAdd = define("network add", once, func(ctx context.Context, b *Backend, in Named) (Network, error) {
		owner, err := b.person(in.As)
		if err != nil {
			return Network{}, err
		}
		n, err := b.Auth.People.AddNetwork(ctx, in.Name, owner.ID)
		if err != nil {
			return Network{}, err
		}
		return b.describeNetwork(n), nil
	})
	NetworkList = define("network list", repeatable, func(_ context.Context, b *Backend, _ None) ([]Network, error) {
		networks := []Network{}
		for _, n := range b.Store.Directory().Networks() {
			networks = append(networks, b.describeNetwork(n))
		}
		return networks, nil
	})
	NetworkRemove = define("network remove", once, func(ctx context.Context, b *Backend, in NetworkRemoval) (None, error) {
		n, err := b.network(in.Name)
		if err != nil {
			return None{}, err
		}
		pad := b.Store.Directory().HostNamed(n.ID, model.Pad)
		var written bool
		v := b.Store.View()
		err = v.Stamps(pad.ID, "", "", func(model.Stamp) bool { written = true; return false })
		v.Close()
		if err == nil && written && !in.Force {
			err = model.Conflict.Errorf("the pad of %s has documents, which exist nowhere else; add --force to delete them too", n.Name)
		}
		if err != nil {
			return None{}, err
		}
		return None{}, b.Auth.People.RemoveNetwork(ctx, n.ID)
	})
)

// NetworkRemoval names a network, and says whether its pad's documents may go.
type NetworkRemoval struct {
	Name  string
	Force bool
}

func (b *Backend) describeNetwork(n *model.Network) Network {
	return Network{n.Name, len(b.Store.Directory().Hosts(n.ID)), len(b.Auth.People.Members(n.ID))}
}

// The calls behind `inseam member`.
var (
	MemberAdd  = defineAs("member add", once, addMember)
	MemberList = defineAs("member list", repeatable, func(_ context.Context, a actor, _ As) (members []Member, _ error) {
		for _, p := range a.Auth.People.Members(a.network.ID) {
			members = append(members, a.member(p))
		}
		return members, nil
	})
	MemberRemove = defineAs("member remove", once, func(ctx context.Context, a actor, in Named) (None, error) {
		p, err := a.Auth.People.Named(in.Name)
		if err != nil {
			return None{}, err
		}
		return None{}, a.Auth.People.RemoveMember(ctx, a.network.ID, p.ID)
	})
)

func addMember(ctx context.Context, a actor, in NewMember) (m Member, err error) {
	p, err := a.Auth.People.Named(in.Name)
	if err != nil {
		return m, err
	}
	role, known := p.Roles[a.network.ID]
	owner := *cmp.Or(in.Owner, &role.Owner)
	if owner && (in.Hosts != nil || in.Write != nil) {
		return m, model.Invalid.Errorf("an owner sees and writes every shared host; add --owner=false to limit %s", p.Name)
	}
	if !known || role.Owner {
		role = identity.DefaultRole(a.Store.Directory(), a.network.ID)
	}
	if in.Hosts != nil {
		role.See, err = a.Ops.Members.OperatorPick(nil, a.network, in.Hosts)
	}
	if err == nil && in.Write != nil {
		role.Write, err = a.Ops.Members.OperatorPick(nil, a.network, in.Write)
	}
	if err != nil {
		return m, err
	}
	role.Owner = owner
	if err := a.Auth.People.SetMember(ctx, a.network.ID, p.ID, role); err != nil {
		return m, err
	}
	return a.member(a.Auth.People.Get(p.ID)), nil
}

func (a actor) member(p *identity.Person) Member {
	role := p.Roles[a.network.ID]
	if role.Owner {
		role.See, role.Write = identity.AllHosts(), identity.AllHosts()
	}
	return Member{p.Name, role.Owner, a.names(role.See), a.names(role.Write)}
}
