package oauth

import (
	"cmp"
	"context"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

const linkLife = 7 * 24 * time.Hour

// SetupPath, with a link's secret after it, is the page that sets a password.
const SetupPath = "/setup/"

var (
	loginTable = storage.NewTable[login]("login")
	errLink    = model.NotFound.Errorf("this link was used, replaced or withdrawn, or has expired; ask for a new one")
)

// login is a person's ways in.
type login struct {
	Password string `json:"password,omitempty"`
	// Link is the one set-up or reset link that works.
	Link     hash           `json:"link,omitempty"`
	TOTP     *authenticator `json:"totp,omitempty"`
	Passkeys []Passkey      `json:"passkeys,omitempty"`
	// Sessions are the signed-in browsers, oldest first.
	Sessions []hash `json:"sessions,omitempty"`
}

// Security is what a person has besides their password.
type Security struct {
	TOTP          bool
	RecoveryCodes int
	Passkeys      []Passkey
}

// Security tells how a person can sign in.
func (s *Server) Security(id model.PersonID) (Security, error) {
	l, err := s.login(id)
	security := Security{Passkeys: l.Passkeys}
	if l.TOTP != nil {
		security.TOTP, security.RecoveryCodes = true, len(l.TOTP.Recovery)
	}
	return security, err
}

func (s *Server) login(id model.PersonID) (login, error) {
	v := s.store.View()
	defer v.Close()
	l, _, err := loginTable.Get(v, storage.Key(id))
	return l, err
}

func auditLogin(tx *storage.Tx, id model.PersonID, what string) {
	tx.Audit(storage.AuditEvent{Person: id, Action: "security", Detail: what})
}

func (s *Server) changeLogin(ctx context.Context, id model.PersonID, change func(*storage.Tx, *login) error) error {
	return s.commit(ctx, func(tx *storage.Tx) error {
		if _, err := personIn(tx, id); err != nil {
			return err
		}
		l, _, err := loginTable.Get(tx.View, storage.Key(id))
		if err != nil {
			return err
		}
		err = change(tx, &l)
		loginTable.Put(tx, storage.Key(id), l)
		return err
	})
}

// SetupLink returns the path, to go after the public URL, at which the first
// owner chooses a name and a password. Once they have, it returns "".
func (s *Server) SetupLink(ctx context.Context) (string, error) {
	if p := s.FirstOwner(); p.Unclaimed {
		return s.ResetLink(ctx, p.ID)
	}
	return "", nil
}

// ResetLink returns the path, to go after the public URL, of a page that does
// what ResetPassword does. It works once, for a week, and ends earlier links.
func (s *Server) ResetLink(ctx context.Context, id model.PersonID) (string, error) {
	text, hashed := s.mint(resetTicket, ticket{owner: uint64(id), ends: s.store.Now().Add(linkLife)})
	return SetupPath + text, s.changeLogin(ctx, id, func(_ *storage.Tx, l *login) error { l.Link = hashed; return nil })
}

// ResetPassword is the way back in for someone who is locked out. It sets their
// password, removes their authenticator and passkeys, and signs them out
// everywhere. Their agents go on working.
func (s *Server) ResetPassword(ctx context.Context, id model.PersonID, password string) error {
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return s.commit(ctx, func(tx *storage.Tx) error {
		p, err := personIn(tx, id)
		if err != nil {
			return err
		}
		auditLogin(tx, id, "reset")
		return s.enrol(tx, p, p.Name, login{Password: hashed})
	})
}

// Resetting returns the person whom the secret of a set-up or reset link is for.
func (s *Server) Resetting(secret string) (*Person, error) {
	t, ok := s.open(resetTicket, secret)
	l, err := s.login(model.PersonID(t.owner))
	p := s.Person(model.PersonID(t.owner))
	if err == nil && (!ok || p == nil || !l.Link.equal(t.hash)) {
		err = errLink
	}
	return p, err
}

// UseResetLink does what ResetPassword does, and returns a session. The name
// counts only for the unclaimed first owner.
func (s *Server) UseResetLink(ctx context.Context, secret, name, password string) (session string, err error) {
	whose, err := s.Resetting(secret)
	if err != nil {
		return "", err
	}
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	return s.openSession(ctx, whose.ID, func(tx *storage.Tx, l *login) error {
		p, err := personIn(tx, whose.ID)
		if err != nil || !l.Link.equal(hashOf(secret)) {
			return cmp.Or(err, errLink)
		}
		if !p.Unclaimed {
			name = p.Name
			auditLogin(tx, p.ID, "reset")
		}
		*l = login{Password: hashed}
		return s.enrol(tx, p, name, *l)
	})
}
