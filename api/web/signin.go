package web

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"inseam/oauth/identity"
	"inseam/oauth/protocol"
)

const signInPath = "/sign-in"

// next is where signing in leads: a page of ours, and nowhere else.
func (v *visit) next() string {
	next := v.query("next")
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.HasPrefix(next, `/\`) {
		return "/"
	}
	return next
}

func (s *Site) showSignIn(v *visit) error {
	if half := v.field("half"); half != "" {
		return v.card("second-factor", half)
	}
	if v.person != nil && v.problem == "" {
		return v.redirect(v.next())
	}
	next := v.next()
	return v.card("sign-in", struct{ Empty, Approving bool }{
		Empty:     s.Auth.People.FirstOwner().Unclaimed && len(s.Auth.People.All()) == 1,
		Approving: strings.HasPrefix(next, protocol.AuthorizePath) || strings.HasPrefix(next, protocol.ActivatePath),
	})
}

func (s *Site) signIn(v *visit) error {
	session, half, err := s.Auth.Logins.SignIn(v.ctx, v.caller, v.field("name"), v.field("password"))
	if half != "" {
		return v.card("second-factor", half)
	}
	return v.signedIn(session, err)
}

func (s *Site) secondFactor(v *visit) error {
	session, err := s.Auth.Logins.SecondFactor(v.ctx, v.field("half"), v.field("code"))
	if errors.Is(err, identity.ErrSignInAgain) {
		v.r.PostForm.Del("half")
	}
	return v.signedIn(session, err)
}

func (s *Site) beginPasskeySignIn(v *visit) error {
	options, err := s.Auth.Passkeys.BeginSignIn(v.caller)
	if err != nil {
		return err
	}
	return v.json(options)
}

func (s *Site) passkeySignIn(v *visit) error {
	return v.signedIn(s.Auth.Passkeys.SignIn(v.ctx, v.caller, []byte(v.field("credential"))))
}

func (v *visit) signedIn(session string, err error) error {
	if err != nil {
		return err
	}
	v.enter(session)
	return v.redirect(v.next())
}

func (s *Site) signOut(v *visit) error {
	if err := s.Auth.Logins.SignOut(v.ctx, v.person.ID, v.session); err != nil {
		return err
	}
	v.key = ""
	v.setCookie(sessionCookie, "", -time.Second)
	return v.done(signInPath+"?next="+url.QueryEscape(v.next()), "You are signed out.")
}
