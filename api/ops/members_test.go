package ops_test

import (
	"testing"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

func TestAMemberMayLeaveButNotManage(t *testing.T) {
	s, _ := notes(t, nil)
	ctx, owner, m := t.Context(), s.Auth.People.FirstOwner(), s.Members
	must(s.Auth.People.Add(ctx, "ada", "a long enough password", true))
	id := must(s.Auth.People.Add(ctx, "bob", "a long enough password", false)).ID
	must(0, s.Auth.People.SetMember(ctx, s.Home.ID, id, identity.Role{}))
	bob := s.Auth.People.Get(id)
	must(m.Invite(ctx, owner, s.Home, identity.Role{}, ""))
	second := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"invite":            second(m.Invite(ctx, bob, s.Home, identity.Role{Owner: true}, "")),
		"withdraw":          m.Withdraw(ctx, bob, s.Home, must(m.Invitations(owner, s.Home))[0].ID),
		"become an owner":   m.SetRole(ctx, bob, s.Home, id, identity.Role{Owner: true}),
		"remove the owner":  m.Remove(ctx, bob, s.Home, owner.ID),
		"add a network":     second(m.AddNetwork(ctx, bob, "club")),
		"pick a hidden one": second(m.Pick(bob, s.Home, []string{"notes"}, model.Search)),
		"enter another":     second(m.Network(bob, must(m.AddNetwork(ctx, owner, "work")).Name)),
	} {
		if err == nil {
			t.Errorf("a member could %s", what)
		}
	}
	if open := must(m.Invitations(bob, s.Home)); len(open) > 0 {
		t.Errorf("a member sees %v", open)
	}
	if err := m.Remove(ctx, bob, s.Home, id); err != nil || s.Auth.People.Get(id).In(s.Home.ID) {
		t.Errorf("a member could not leave: %v", err)
	}
}
