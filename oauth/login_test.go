package oauth

import (
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

func (f *fixture) try(name, password string) (string, error) {
	session, half, err := f.Logins.SignIn(f.t.Context(), f.caller, name, password)
	return session + half, err
}

func (f *fixture) signIn(name string) string    { return must(f.try(name, password)) }
func (f *fixture) signedIn(session string) bool { return must(f.Logins.Session(session)) != nil }
func (f *fixture) totp(key *otp.Key) string {
	return must(totp.GenerateCode(key.Secret(), f.store.Now()))
}

func TestTheSetUpLinkClaimsTheFirstOwnerOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.fails(errOf(f.try("owner", "")), model.Forbidden)
	token := f.apiToken("script", f.terms(f.owner))
	replaced, secret := must(f.Logins.SetupLink(ctx))[len(identity.SetupPath):], must(f.Logins.SetupLink(ctx))[len(identity.SetupPath):]
	f.fails(errOf(f.Logins.UseResetLink(ctx, replaced, "first", password)), model.NotFound)
	f.fails(errOf(f.Logins.UseResetLink(ctx, secret, "first", "short")), model.Invalid)
	f.fails(errOf(f.Logins.UseResetLink(ctx, secret, " ", password)), model.Invalid)
	p := must(f.Logins.Session(must(f.Logins.UseResetLink(ctx, secret, "Zoe\u0308", password))))
	f.equal([]any{p.ID, p.Name, p.Admin, p.Owns(f.home)}, []any{must(f.Access.Authenticate(token)).Person, "Zoë", true, true})
	f.fails(errOf(f.Logins.UseResetLink(ctx, secret, "second", password)), model.NotFound)
	f.restart()
	f.equal(must(f.Logins.SetupLink(ctx)), "")
	f.equal(f.signedIn(f.signIn(" ZOË ")), true)
	f.fails(errOf(f.People.Add(ctx, "zoë", password, false)), model.Conflict)
}

func TestTheFirstAdminAddedIsTheFirstOwner(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	link := must(f.Logins.SetupLink(ctx))[len(identity.SetupPath):]
	f.equal(must(f.People.Add(ctx, "first", password, true)).ID, f.owner)
	f.fails(errOf(f.Logins.Resetting(link)), model.NotFound)
	second := must(f.People.Add(ctx, "second", password, true))
	f.equal(second.In(f.home), false)
	f.fails(f.People.SetMember(ctx, f.home, f.owner, identity.Role{}), model.Conflict)
	f.fails(f.People.RemoveMember(ctx, f.home, f.owner), model.Conflict)
	f.fails(f.RemovePerson(ctx, f.owner), model.Invalid)
	f.ok(f.People.SetMember(ctx, f.home, second.ID, identity.Role{Owner: true}))
	f.ok(f.People.RemoveMember(ctx, f.home, f.owner))
}

func TestSessions(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	member := f.member("member")
	oldest := f.signIn("member")
	var other string
	for range maxSessions - 1 {
		other = f.signIn("member")
	}
	f.equal(f.signedIn(oldest), true)
	here := f.signIn("member")
	f.equal([]bool{f.signedIn(oldest), f.signedIn(other)}, []bool{false, true})
	f.ok(f.Logins.ChangePassword(ctx, member, here, "caf\u00e9 au lait"))
	f.equal([]bool{f.signedIn(here), f.signedIn(other)}, []bool{true, false})
	f.fails(errOf(f.try("member", password)), model.Forbidden)
	other = must(f.try("member", "cafe\u0301 au lait"))
	f.ok(f.Logins.SignOut(ctx, member, here))
	f.equal([]bool{f.signedIn(here), f.signedIn(other)}, []bool{false, true})
	f.wait(identity.SessionLife)
	f.equal(f.signedIn(other), false)
}

func TestGuessingPasswordsIsThrottled(t *testing.T) {
	f := newFixture(t)
	member := f.member("member")
	for _, name := range []string{"nobody", "member"} {
		for range 10 {
			f.fails(errOf(f.try(name, "wrong")), model.Forbidden)
		}
		f.equal(throttled(errOf(f.try(strings.ToUpper(name), password))), true)
	}
	for i := range 90 {
		f.caller.Address = f.caller.Address.Next()
		if i == 0 {
			f.signIn("member") // One address does not lock the account.
		}
		f.fails(errOf(f.try("member", "wrong")), model.Forbidden)
	}
	f.equal(throttled(errOf(f.try("member", password))), true)
	f.ok(f.Logins.ResetPassword(t.Context(), member, password))
	f.signIn("member")
	for i := range 29 {
		f.fails(errOf(f.try(strings.Repeat("x", i), "wrong")), model.Forbidden)
	}
	f.equal(throttled(errOf(f.try("member", password))), true)
	f.wait(15 * time.Minute)
	f.signIn("member")
}

func TestTOTP(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	member := f.member("member")
	session, key := f.signIn("member"), must(identity.TOTPKey(f.People.Get(member), ""))
	f.fails(errOf(f.Logins.EnableTOTP(ctx, member, session, key, "12345")), model.Invalid)
	recovery := must(f.Logins.EnableTOTP(ctx, member, session, key, f.totp(key)))
	half := f.signIn("member")
	f.equal(f.signedIn(half), false)
	f.wait(30 * time.Second)
	code := f.totp(key)
	f.wait(30 * time.Second)
	for _, typed := range []string{code[:3] + " " + code[3:], strings.ToLower(strings.NewReplacer("O", "0", "I", "1").Replace(recovery[3]))} {
		f.equal(f.signedIn(must(f.Logins.SecondFactor(ctx, half, typed))), true)
		f.fails(errOf(f.Logins.SecondFactor(ctx, half, typed)), model.Forbidden)
	}
	f.equal(must(f.Logins.Security(member)).RecoveryCodes, 9)
	for range 8 {
		f.fails(errOf(f.Logins.SecondFactor(ctx, f.signIn("member"), "")), model.Forbidden)
	}
	f.equal(throttled(errOf(f.Logins.SecondFactor(ctx, half, f.totp(key)))), true)
	f.wait(time.Hour)
	f.fails(errOf(f.Logins.SecondFactor(ctx, half, f.totp(key))), identity.ErrSignInAgain)
	half = f.signIn("member")
	f.ok(f.Logins.ChangePassword(ctx, member, session, password))
	f.fails(errOf(f.Logins.SecondFactor(ctx, half, f.totp(key))), identity.ErrSignInAgain)

	link := must(f.Logins.ResetLink(ctx, member))[len(identity.SetupPath):]
	f.equal(must(f.Logins.Session(must(f.Logins.UseResetLink(ctx, link, "ignored", password)))).Name, "member")
	f.equal([]bool{f.signedIn(session), f.signedIn(f.signIn("member"))}, []bool{false, true})
}

func TestInvitations(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	docs, host := f.host("docs", f.owner, true, false), f.member("host")
	invite := func(by model.PersonID) string {
		return must(f.Invitations.Invite(ctx, identity.Invitation{Network: f.home, By: by, Role: identity.Role{See: identity.Pick{Hosts: []model.HostID{docs}}}}))[len(identity.InvitePath):]
	}
	f.fails(errOf(f.Invitations.Find(invite(host))), model.NotFound)
	secret := invite(f.owner)
	f.fails(f.Invitations.Join(ctx, secret, f.owner), model.Conflict)
	f.fails(errOf(f.Invitations.JoinAsNew(ctx, secret, "HOST", password)), model.Conflict)
	guest := must(f.Logins.Session(must(f.Invitations.JoinAsNew(ctx, secret, "guest", password))))
	f.equal([]any{guest.Admin, f.reaches(f.apiToken("x", f.terms(guest.ID)))}, []any{false, "docs:search,read"})
	f.fails(errOf(f.Invitations.JoinAsNew(ctx, secret, "another", password)), model.NotFound)

	f.ok(f.People.SetMember(ctx, f.home, host, identity.Role{Owner: true}))
	withdrawn, orphaned, late := invite(f.owner), invite(host), invite(f.owner)
	f.ok(f.Invitations.Withdraw(ctx, f.home, must(f.Invitations.Find(withdrawn)).ID))
	f.ok(f.People.RemoveMember(ctx, f.home, host))
	f.equal(len(must(f.Invitations.Open(f.home))), 1)
	f.fails(f.Invitations.Join(ctx, withdrawn, host), model.NotFound)
	f.fails(f.Invitations.Join(ctx, orphaned, host), model.NotFound)
	f.wait(linkLife)
	f.fails(f.Invitations.Join(ctx, late, host), model.NotFound)
	f.ok(f.Invitations.Join(ctx, invite(f.owner), host))
	f.equal(f.People.Get(host).In(f.home), true)
}
