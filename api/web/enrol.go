package web

import (
	"inseam/oauth/identity"
	"inseam/storage/model"
)

// enrolPages are where the links to set a password or join a network lead.
type enrolPages struct {
	store       Store
	people      *identity.People
	logins      *identity.Logins
	invitations *identity.Invitations
}

func (s *enrolPages) pages() []page {
	return []page{
		{path: identity.SetupPath + "{secret}", open: true, show: s.showSetup, actions: actions{"set": s.setUp}},
		{path: identity.InvitePath + "{secret}", open: true, show: s.showInvitation, actions: actions{"join": s.join, "create": s.joinAsNew}},
	}
}

func (s *enrolPages) showSetup(v *visit) error {
	p, err := s.logins.Resetting(v.pathVar("secret"))
	if err != nil {
		return err
	}
	return v.card("setup", p)
}

func (s *enrolPages) setUp(v *visit) error {
	session, err := s.logins.UseResetLink(v.ctx, v.pathVar("secret"), v.form.Get("name"), v.form.Get("password"))
	if err != nil {
		return err
	}
	v.enter(session)
	return v.done("/", "Your password is set, and you are signed in.")
}

func (s *enrolPages) showInvitation(v *visit) error {
	i, err := s.invitations.Find(v.pathVar("secret"))
	if err != nil {
		return err
	}
	return v.card("invitation", struct {
		By      *identity.Person
		Network *model.Network
		Owner   bool
	}{s.people.Get(i.By), s.store.Directory().Network(i.Network), i.Role.Owner})
}

func (s *enrolPages) join(v *visit) error {
	if v.person == nil {
		return v.askSignIn()
	}
	start, err := s.startPage(v)
	if err != nil {
		return err
	}
	err = s.invitations.Join(v.ctx, v.pathVar("secret"), v.person.ID)
	return v.finish(err, start, "You have joined the network.")
}

func (s *enrolPages) joinAsNew(v *visit) error {
	session, err := s.invitations.JoinAsNew(v.ctx, v.pathVar("secret"), v.form.Get("name"), v.form.Get("password"))
	if err != nil {
		return err
	}
	v.enter(session)
	return v.done("/", "Welcome. You have joined the network.")
}

// startPage is that of the network to which the invitation leads.
func (s *enrolPages) startPage(v *visit) (string, error) {
	i, err := s.invitations.Find(v.pathVar("secret"))
	if err != nil {
		return "", err
	}
	n := s.store.Directory().Network(i.Network)
	if n == nil {
		return "", model.NotFound.Errorf("that network was removed")
	}
	return link(homePath, "network", n.Name), nil
}
