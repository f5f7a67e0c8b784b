package web

import (
	"errors"
	"net/url"
	"strings"

	"inseam/oauth/identity"
	"inseam/oauth/protocol"
)

const signInPath = "/sign-in"

// signInPages let a person in.
type signInPages struct {
	people   *identity.People
	logins   *identity.Logins
	passkeys *identity.Passkeys
}

func (s *signInPages) pages() []page {
	return []page{
		{path: signInPath, open: true, show: s.showSignIn, actions: actions{
			"password": s.signIn, "code": s.secondFactor, "begin-passkey": s.beginPasskeySignIn, "passkey": s.passkeySignIn,
		}},
	}
}

// nextPage is where signing in leads: a page of ours, and nowhere else.
func nextPage(v *visit) string {
	next := v.query.Get("next")
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.HasPrefix(next, `/\`) {
		return "/"
	}
	return next
}

func (s *signInPages) showSignIn(v *visit) error {
	if half := v.form.Get("half"); half != "" {
		return v.card("second-factor", half)
	}
	if v.person != nil && v.problem == "" {
		return v.redirect(nextPage(v))
	}
	next := nextPage(v)
	return v.card("sign-in", struct{ Empty, Approving bool }{
		Empty:     s.people.FirstOwner().Unclaimed && len(s.people.All()) == 1,
		Approving: strings.HasPrefix(next, protocol.AuthorizePath) || strings.HasPrefix(next, protocol.ActivatePath),
	})
}

func (s *signInPages) signIn(v *visit) error {
	session, half, err := s.logins.SignIn(v.ctx, v.caller, v.form.Get("name"), v.form.Get("password"))
	if half != "" {
		return v.card("second-factor", half)
	}
	return signedIn(v, session, err)
}

func (s *signInPages) secondFactor(v *visit) error {
	session, err := s.logins.SecondFactor(v.ctx, v.form.Get("half"), v.form.Get("code"))
	if errors.Is(err, identity.ErrSignInAgain) {
		v.form.Del("half")
	}
	return signedIn(v, session, err)
}

func (s *signInPages) beginPasskeySignIn(v *visit) error {
	options, err := s.passkeys.BeginSignIn(v.caller)
	if err != nil {
		return err
	}
	return v.json(options)
}

func (s *signInPages) passkeySignIn(v *visit) error {
	session, err := s.passkeys.SignIn(v.ctx, v.caller, []byte(v.form.Get("credential")))
	return signedIn(v, session, err)
}

func signedIn(v *visit, session string, err error) error {
	if err != nil {
		return err
	}
	v.enter(session)
	return v.redirect(nextPage(v))
}

func signOut(v *visit) error {
	if err := v.session.end(v.ctx, v.person); err != nil {
		return err
	}
	v.session.forget()
	return v.done(signInPath+"?next="+url.QueryEscape(nextPage(v)), "You are signed out.")
}
