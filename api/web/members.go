package web

import (
	"errors"
	"strconv"
	"strings"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

const (
	membersPath    = "/members"
	membersPerPage = 100
)

// shownRole is a role in words.
type shownRole struct {
	Owner      bool
	See, Write string
}

func (v *visit) showRole(role identity.Role) shownRole {
	d := v.site.Store.Directory()
	return shownRole{role.Owner, v.describe(d, role.See), v.describe(d, role.Write)}
}

func (s *Site) showMembers(v *visit) error {
	type member struct {
		*identity.Person
		Role shownRole
	}
	type invitation struct {
		identity.Invitation
		Role shownRole
	}
	data := struct {
		Owns        bool
		Members     []member
		Paging      paging
		Invitations []invitation
	}{Owns: v.person.Owns(v.in.ID)}
	var people []*identity.Person
	people, data.Paging = pageOf(v, s.Auth.People.Members(v.in.ID), membersPerPage)
	for _, p := range people {
		data.Members = append(data.Members, member{p, v.showRole(p.Roles[v.in.ID])})
	}
	open, err := s.Ops.Members.Invitations(v.person, v.in)
	if err != nil {
		return err
	}
	for _, i := range open {
		data.Invitations = append(data.Invitations, invitation{i, v.showRole(i.Role)})
	}
	return v.render("members", data)
}

// asOwner makes a handler for the owners of the chosen network.
func asOwner(h handler) handler {
	return inNetwork(func(v *visit) error {
		if err := v.site.Ops.Members.MayManage(v.person, v.in); err != nil {
			return err
		}
		return h(v)
	})
}

// roleForm is the dot of the template "role".
type roleForm struct {
	Role  identity.Role
	Hosts []*model.Host
	// Member is nil in an invitation.
	Member *identity.Person
}

func (v *visit) roleForm(role identity.Role, member *identity.Person) roleForm {
	f := roleForm{Role: role, Member: member}
	if v.r.PostForm.Has("role") {
		f.Role, _ = v.readRole() // Its fault is being shown.
	}
	for _, h := range v.site.Store.Directory().Hosts(v.in.ID) {
		if h.Shared {
			f.Hosts = append(f.Hosts, h)
		}
	}
	return f
}

func (v *visit) readRole() (identity.Role, error) {
	if v.field("role") == "owner" {
		return identity.Role{Owner: true}, nil
	}
	see, seeErr := v.pick(v.in, "see", model.Search)
	write, writeErr := v.pick(v.in, "write", model.Search)
	if v.field("sees") == "all" {
		see = identity.AllHosts()
	}
	if v.field("writes") == "all" {
		write = identity.AllHosts()
	}
	return identity.Role{See: see, Write: write}, errors.Join(seeErr, writeErr)
}

func (s *Site) showNewInvitation(v *visit) error {
	return v.render("invite", v.roleForm(identity.DefaultRole(s.Store.Directory(), v.in.ID), nil))
}

func (s *Site) invite(v *visit) error {
	role, err := v.readRole()
	if err != nil {
		return err
	}
	path, err := s.Ops.Members.Invite(v.ctx, v.person, v.in, role, v.field("note"))
	if err != nil {
		return err
	}
	return v.render("invited", struct {
		URL     string
		Private bool
	}{v.caller.Origin + path, isLoopback(v.caller.Origin)})
}

func (s *Site) withdraw(v *visit) error {
	if err := s.Ops.Members.Withdraw(v.ctx, v.person, v.in, v.number("invitation")); err != nil {
		return err
	}
	return v.done(membersPath, "Withdrawn. Its link no longer works.")
}

// member returns the one that the path names.
func (v *visit) member() (*identity.Person, error) {
	id, _ := strconv.ParseUint(v.pathVar("person"), 10, 64) // Nobody has 0.
	return v.site.Ops.Members.Get(v.person, v.in, model.PersonID(id))
}

func (s *Site) showMember(v *visit) error {
	p, err := v.member()
	if err != nil {
		return err
	}
	role := p.Roles[v.in.ID]
	if role.Owner {
		role = identity.DefaultRole(s.Store.Directory(), v.in.ID)
		role.Owner = true
	}
	return v.render("member", struct {
		Form roleForm
		Owns bool
	}{v.roleForm(role, p), v.person.Owns(v.in.ID)})
}

func (s *Site) changeMember(v *visit) error {
	p, memberErr := v.member()
	role, roleErr := v.readRole()
	if err := errors.Join(memberErr, roleErr); err != nil {
		return err
	}
	if err := s.Ops.Members.SetRole(v.ctx, v.person, v.in, p.ID, role); err != nil {
		return err
	}
	return v.done(membersPath, "Saved. It holds for "+p.Name+" and their agents from now on.")
}

func (s *Site) removeMember(v *visit) error {
	p, err := v.member()
	if err != nil {
		return err
	}
	if v.field("sure") == "" {
		return model.Invalid.Errorf("tick the box to confirm")
	}
	if err := s.Ops.Members.Remove(v.ctx, v.person, v.in, p.ID); err != nil {
		return err
	}
	if p.ID == v.person.ID {
		return v.done(accountPath, "You have left "+v.in.Name+".")
	}
	return v.done(membersPath, p.Name+" is no longer a member.")
}

func (s *Site) addNetwork(v *visit) error {
	n, err := s.Ops.Members.AddNetwork(v.ctx, v.person, strings.TrimSpace(v.field("name")))
	if err != nil {
		return err
	}
	return v.done(link(searchPath, "network", n.Name), "You are in the new network, "+n.Name+".")
}
