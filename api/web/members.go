package web

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"inseam/api/ops"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

const (
	membersPath    = "/members"
	membersPerPage = 100
	// invitee stands for someone who has yet to join, and so owns no host.
	invitee = ^model.PersonID(0)
)

// memberPages manage a network's people.
type memberPages struct {
	store   Store
	people  *identity.People
	members *ops.Members
}

func (s *memberPages) pages() []page {
	return []page{
		{path: membersPath, tab: "Members", show: inNetwork(s.showMembers), actions: actions{"withdraw": asOwner(s.withdraw), "add-network": s.addNetwork}},
		{path: membersPath + "/invite", show: asOwner(s.showNewInvitation), actions: actions{"invite": asOwner(s.invite)}},
		{path: membersPath + "/{network}/{person}", show: inNetwork(s.showMember), actions: actions{
			"save": asOwner(s.changeMember), "remove": inNetwork(s.removeMember),
		}},
	}
}

// shownRole is a role in words.
type shownRole struct {
	Owner      bool
	See, Write string
}

// showRole tells what really holds for a person with a role: hosts of their own count
// whatever the role says, and writing needs reading and a writable host.
func (s *memberPages) showRole(v *visit, id model.PersonID, role identity.Role) shownRole {
	holder := &identity.Person{ID: id, Roles: map[model.NetworkID]identity.Role{v.in.ID: role}}
	d := s.store.Directory()
	see, write := identity.Pick{All: role.See.All}, identity.Pick{}
	for _, h := range d.Hosts(v.in.ID) {
		reach := holder.Reach(h)
		if h.Shared && reach != 0 {
			see.Hosts = append(see.Hosts, h.ID)
		}
		if h.Shared && reach.Has(model.Write) {
			write.Hosts = append(write.Hosts, h.ID)
		}
	}
	shown := shownRole{role.Owner, describePick(v.person, d, see), describePick(v.person, d, write)}
	if see.All {
		shown.See = "all shared hosts"
	}
	if role.Write.All {
		shown.Write = "those that are writable"
	}
	return shown
}

// String says what the role's holder does.
func (r shownRole) String() string {
	if r.Owner {
		return "manages the network"
	}
	return "reads " + r.See + ", and writes to " + r.Write
}

func (s *memberPages) showMembers(v *visit) error {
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
	}{Owns: v.person.MayManageMembers(v.in) == nil}
	var people []*identity.Person
	people, data.Paging = pageOf(v, s.people.Members(v.in.ID), membersPerPage)
	for _, p := range people {
		data.Members = append(data.Members, member{p, s.showRole(v, p.ID, p.Roles[v.in.ID])})
	}
	open, err := s.members.Invitations(v.person, v.in)
	if err != nil {
		return err
	}
	for _, i := range open {
		data.Invitations = append(data.Invitations, invitation{i, s.showRole(v, invitee, i.Role)})
	}
	return v.render("members", data)
}

// asOwner makes a handler for the owners of the chosen network.
func asOwner(h handler) handler {
	return inNetwork(func(v *visit) error {
		if err := v.person.MayManageMembers(v.in); err != nil {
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

// Picked reports whether a host was picked by name.
func (roleForm) Picked(pick identity.Pick, h *model.Host) bool {
	return slices.Contains(pick.Hosts, h.ID)
}

// Added reports whether the member added a host, and so reaches it in any role.
func (f roleForm) Added(h *model.Host) bool { return f.Member != nil && h.Owner == f.Member.ID }

func (s *memberPages) roleForm(v *visit, role identity.Role, member *identity.Person) roleForm {
	f := roleForm{Role: role, Member: member}
	if v.form.Has("role") {
		f.Role, _ = s.readRole(v) // Its fault is being shown.
	}
	for _, h := range s.store.Directory().Hosts(v.in.ID) {
		if h.Shared {
			f.Hosts = append(f.Hosts, h)
		}
	}
	return f
}

func (s *memberPages) readRole(v *visit) (identity.Role, error) {
	if v.form.Get("role") == "owner" {
		return identity.Role{Owner: true}, nil
	}
	see, seeErr := s.members.Pick(v.person, v.in, v.form.Values["see"], model.Search)
	write, writeErr := s.members.Pick(v.person, v.in, v.form.Values["write"], model.Search)
	if v.form.Get("sees") == "all" {
		see = identity.AllHosts()
	}
	if v.form.Get("writes") == "all" {
		write = identity.AllHosts()
	}
	return identity.Role{See: see, Write: write}, errors.Join(seeErr, writeErr)
}

func (s *memberPages) showNewInvitation(v *visit) error {
	return v.render("invite", s.roleForm(v, identity.DefaultRole(s.store.Directory(), v.in.ID), nil))
}

func (s *memberPages) invite(v *visit) error {
	role, err := s.readRole(v)
	if err != nil {
		return err
	}
	path, err := s.members.Invite(v.ctx, v.person, v.in, role, v.form.Get("note"))
	if err != nil {
		return err
	}
	made := struct {
		URL, Network string
		Role         shownRole
		Private      bool
	}{v.caller.Origin + path, v.in.Name, s.showRole(v, invitee, role), isLoopback(v.caller.Origin)}
	return v.showResult(func(v *visit) error { return v.render("invited", made) })
}

func (s *memberPages) withdraw(v *visit) error {
	err := s.members.Withdraw(v.ctx, v.person, v.in, v.form.id("invitation"))
	return v.finish(err, membersPath, "Withdrawn. Its link no longer works.")
}

// member returns the one that the path names.
func (s *memberPages) member(v *visit) (*identity.Person, error) {
	id, _ := strconv.ParseUint(v.pathVar("person"), 10, 64) // Nobody has 0.
	return s.members.Get(v.person, v.in, model.PersonID(id))
}

func (s *memberPages) showMember(v *visit) error {
	p, err := s.member(v)
	if err != nil {
		return err
	}
	role := p.Roles[v.in.ID]
	if role.Owner {
		role = identity.DefaultRole(s.store.Directory(), v.in.ID)
		role.Owner = true
	}
	return v.render("member", struct {
		Form roleForm
		Owns bool
	}{s.roleForm(v, role, p), v.person.MayManageMembers(v.in) == nil})
}

func (s *memberPages) changeMember(v *visit) error {
	p, memberErr := s.member(v)
	role, roleErr := s.readRole(v)
	if err := errors.Join(memberErr, roleErr); err != nil {
		return err
	}
	err := s.members.SetRole(v.ctx, v.person, v.in, p.ID, role)
	return v.finish(err, membersPath, "Saved. From now on "+p.Name+" "+s.showRole(v, p.ID, role).String()+".")
}

func (s *memberPages) removeMember(v *visit) error {
	p, err := s.member(v)
	if err != nil {
		return err
	}
	if v.form.Get("sure") == "" {
		return model.Invalid.Errorf("tick the box to confirm")
	}
	if err := s.members.Remove(v.ctx, v.person, v.in, p.ID); err != nil {
		return err
	}
	if p.ID == v.person.ID {
		return v.done(accountPath, "You have left "+v.in.Name+".")
	}
	return v.done(membersPath, p.Name+" is no longer a member.")
}

func (s *memberPages) addNetwork(v *visit) error {
	n, err := s.members.AddNetwork(v.ctx, v.person, strings.TrimSpace(v.form.Get("name")))
	if err != nil {
		return err
	}
	return v.done(link(searchPath, "network", n.Name), "You are in the new network, "+n.Name+".")
}
