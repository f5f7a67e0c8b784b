package web

import (
	"inseam/oauth/identity"
	"inseam/storage/model"
)

func (s *Site) showSetup(v *visit) error {
	p, err := s.Auth.Logins.Resetting(v.pathVar("secret"))
	if err != nil {
		return err
	}
	return v.card("setup", p)
}

func (s *Site) setUp(v *visit) error {
	session, err := s.Auth.Logins.UseResetLink(v.ctx, v.pathVar("secret"), v.field("name"), v.field("password"))
	if err != nil {
		return err
	}
	v.enter(session)
	return v.done("/", "Your password is set, and you are signed in.")
}

func (s *Site) showInvitation(v *visit) error {
	i, err := s.Auth.Invitations.Find(v.pathVar("secret"))
	if err != nil {
		return err
	}
	return v.card("invitation", struct {
		By      *identity.Person
		Network *model.Network
		Owner   bool
	}{s.Auth.People.Get(i.By), s.Store.Directory().Network(i.Network), i.Role.Owner})
}

func (s *Site) join(v *visit) error {
	if v.person == nil {
		return v.askSignIn()
	}
	if err := s.Auth.Invitations.Join(v.ctx, v.pathVar("secret"), v.person.ID); err != nil {
		return err
	}
	return v.done("/", "You have joined the network.")
}

func (s *Site) joinAsNew(v *visit) error {
	session, err := s.Auth.Invitations.JoinAsNew(v.ctx, v.pathVar("secret"), v.field("name"), v.field("password"))
	if err != nil {
		return err
	}
	v.enter(session)
	return v.done("/", "Welcome. You have joined the network.")
}
