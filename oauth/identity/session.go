package identity

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"inseam/oauth/internal/ticket"
	"inseam/oauth/limit"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// SessionLife is how long a browser stays signed in.
	SessionLife = 30 * 24 * time.Hour
	// maxSessions is how many browsers of one person stay signed in.
	maxSessions       = 32
	partialSignInLife = 10 * time.Minute
)

var errPassword = model.Forbidden.Errorf("the name or the password is wrong")

// SignIn checks a name and a password, and returns a session's secret. If the
// person has an authenticator, it returns instead what SecondFactor takes.
func (s *Logins) SignIn(ctx context.Context, caller Caller, name, password string) (session, partial string, err error) {
	var id model.PersonID
	if p, err := s.people.Named(name); err == nil {
		id = p.ID
	} else if !errors.Is(err, model.NotFound) {
		return "", "", err
	}
	checked, err := s.checkPassword(ctx, caller, id, name, password)
	if err != nil {
		return "", "", err
	}
	if checked.TOTP != nil {
		partial, _ = ticket.Mint(s.store, ticket.Partial, ticket.Ticket{Owner: uint64(id), Row: checked.passwordID(), Ends: s.store.Now().Add(partialSignInLife)})
		return "", partial, nil
	}
	session, err = s.openSession(ctx, id, func(_ *storage.Tx, l *login) error {
		if l.Password != checked.Password || l.TOTP != nil {
			return errPassword
		}
		return nil
	})
	return session, "", err
}

// Confirm checks the password of someone who is signed in. Ask for it before any
// change to their ways in.
func (s *Logins) Confirm(ctx context.Context, caller Caller, p *Person, password string) error {
	_, err := s.checkPassword(ctx, caller, p.ID, p.Name, password)
	if errors.Is(err, errPassword) {
		return model.Forbidden.Errorf("that is not your current password")
	}
	return err
}

// checkPassword treats a name that nobody has, whose id is 0, like any other.
func (s *Logins) checkPassword(ctx context.Context, caller Caller, id model.PersonID, name, password string) (login, error) {
	l, err := s.login(id)
	if err != nil {
		return l, err
	}
	// With the stored hash in the key, a reset lifts the account's throttle.
	account := string(ticket.HashOf(fold(name) + l.Password))
	return l, limit.Guess(s.store.Now(), func() error {
		right, err := matchesPassword(ctx, l.Password, password)
		if err == nil && !right {
			return errPassword
		}
		return err
	}, s.byAddress.For(caller.Key()), s.byAccountAndAddress.For(account+caller.Key()), s.byAccount.For(account))
}

// passwordID changes whenever the password is set.
func (l *login) passwordID() uint64 { return binary.BigEndian.Uint64(ticket.HashOf(l.Password)) }

// openSession starts a session in the same commit as admit, which may refuse it.
func (s *Logins) openSession(ctx context.Context, id model.PersonID, admit func(*storage.Tx, *login) error) (session string, err error) {
	err = s.changeLogin(ctx, id, func(tx *storage.Tx, l *login) error {
		if err := admit(tx, l); err != nil {
			return err
		}
		session = s.addSession(tx, id, l)
		return nil
	})
	return session, err
}

func (s *Logins) addSession(tx *storage.Tx, id model.PersonID, l *login) string {
	session, hashed := ticket.Mint(s.store, ticket.Session, ticket.Ticket{Owner: uint64(id), Ends: tx.Now().Add(SessionLife)})
	l.Sessions = append(l.Sessions[max(0, len(l.Sessions)+1-maxSessions):], hashed)
	tx.Audit(storage.AuditEvent{Person: id, Action: "sign-in"})
	return session
}

// Session returns who is signed in with a session's secret, or nil.
func (s *Logins) Session(session string) (*Person, error) {
	t, ok := ticket.Open(s.store, ticket.Session, session)
	if !ok {
		return nil, nil
	}
	l, err := s.login(model.PersonID(t.Owner))
	if err != nil || !slices.ContainsFunc(l.Sessions, t.Hash.Equal) {
		return nil, err
	}
	return s.people.Get(model.PersonID(t.Owner)), nil
}

// SignOut ends one of a person's sessions.
func (s *Logins) SignOut(ctx context.Context, id model.PersonID, session string) error {
	return s.changeLogin(ctx, id, func(_ *storage.Tx, l *login) error {
		l.Sessions = slices.DeleteFunc(l.Sessions, ticket.HashOf(session).Equal)
		return nil
	})
}

// SignOutOthers ends all of a person's sessions but one.
func (s *Logins) SignOutOthers(ctx context.Context, id model.PersonID, session string) error {
	return s.changeLogin(ctx, id, func(_ *storage.Tx, l *login) error { l.keepOnly(session); return nil })
}

func (l *login) keepOnly(session string) {
	l.Sessions = slices.DeleteFunc(l.Sessions, func(h ticket.Hash) bool { return !h.Equal(ticket.HashOf(session)) })
}

// ChangePassword sets a password, and ends every session but the given one.
func (s *Logins) ChangePassword(ctx context.Context, id model.PersonID, session, password string) error {
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return s.changeLogin(ctx, id, func(tx *storage.Tx, l *login) error {
		l.Password, l.Link = hashed, nil
		l.keepOnly(session)
		auditLogin(tx, id, "password changed")
		return nil
	})
}
