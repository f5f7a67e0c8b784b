package identity

import (
	"cmp"
	"context"
	"time"

	"inseam/oauth/internal/ticket"
	"inseam/oauth/limit"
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

// Logins checks passwords and second factors, and keeps browsers' sessions.
type Logins struct {
	store  *storage.Store
	people *People
	// These count wrong guesses. An account's is far above one address's share
	// of it, so that one stranger cannot lock its person out.
	byAddress, byAccountAndAddress, byAccount, secondFactors *limit.Limit
}

// NewLogins counts one address's wrong guesses against byAddress.
func NewLogins(people *People, byAddress *limit.Limit) *Logins {
	return &Logins{
		store: people.store, people: people, byAddress: byAddress,
		byAccountAndAddress: limit.New(10, 15*time.Minute), byAccount: limit.New(100, time.Hour), secondFactors: limit.New(10, time.Hour),
	}
}

// login is a person's ways in.
type login struct {
	Password string `json:"password,omitempty"`
	// Link is the one set-up or reset link that works.
	Link     ticket.Hash    `json:"link,omitempty"`
	TOTP     *authenticator `json:"totp,omitempty"`
	Passkeys []Passkey      `json:"passkeys,omitempty"`
	// Sessions are the signed-in browsers, oldest first.
	Sessions []ticket.Hash `json:"sessions,omitempty"`
}

// Security is what a person has besides their password.
type Security struct {
	TOTP          bool
	RecoveryCodes int
	Passkeys      []Passkey
}

// Security tells how a person can sign in.
func (s *Logins) Security(id model.PersonID) (Security, error) {
	l, err := s.login(id)
	security := Security{Passkeys: l.Passkeys}
	if l.TOTP != nil {
		security.TOTP, security.RecoveryCodes = true, len(l.TOTP.Recovery)
	}
	return security, err
}

func (s *Logins) login(id model.PersonID) (login, error) {
	v := s.store.View()
	defer v.Close()
	l, _, err := loginTable.Get(v, storage.Key(id))
	return l, err
}

func auditLogin(tx *storage.Tx, id model.PersonID, what string) {
	tx.Audit(storage.AuditEvent{Person: id, Action: "security", Detail: what})
}

func (s *Logins) changeLogin(ctx context.Context, id model.PersonID, change func(*storage.Tx, *login) error) error {
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		if _, err := PersonIn(tx, id); err != nil {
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
func (s *Logins) SetupLink(ctx context.Context) (string, error) {
	if p := s.people.FirstOwner(); p.Unclaimed {
		return s.ResetLink(ctx, p.ID)
	}
	return "", nil
}

// ResetLink returns the path, to go after the public URL, of a page that does
// what ResetPassword does. It works once, for a week, and ends earlier links.
func (s *Logins) ResetLink(ctx context.Context, id model.PersonID) (string, error) {
	text, hashed := ticket.Mint(s.store, ticket.Reset, ticket.Ticket{Owner: uint64(id), Ends: s.store.Now().Add(linkLife)})
	return SetupPath + text, s.changeLogin(ctx, id, func(_ *storage.Tx, l *login) error { l.Link = hashed; return nil })
}

// ResetPassword is the way back in for someone who is locked out. It sets their
// password, removes their authenticator and passkeys, and signs them out
// everywhere. Their agents go on working.
func (s *Logins) ResetPassword(ctx context.Context, id model.PersonID, password string) error {
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return s.people.change(ctx, id, func(tx *storage.Tx, p *Person) error {
		auditLogin(tx, id, "reset")
		return s.people.enrol(tx, p, p.Name, login{Password: hashed})
	})
}

// Resetting returns the person whom the secret of a set-up or reset link is for.
func (s *Logins) Resetting(secret string) (*Person, error) {
	t, ok := ticket.Open(s.store, ticket.Reset, secret)
	l, err := s.login(model.PersonID(t.Owner))
	p := s.people.Get(model.PersonID(t.Owner))
	if err == nil && (!ok || p == nil || !l.Link.Equal(t.Hash)) {
		err = errLink
	}
	return p, err
}

// UseResetLink does what ResetPassword does, and returns a session. The name
// counts only for the unclaimed first owner.
func (s *Logins) UseResetLink(ctx context.Context, secret, name, password string) (session string, err error) {
	whose, err := s.Resetting(secret)
	if err != nil {
		return "", err
	}
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	return s.openSession(ctx, whose.ID, func(tx *storage.Tx, l *login) error {
		p, err := PersonIn(tx, whose.ID)
		if err != nil || !l.Link.Equal(ticket.HashOf(secret)) {
			return cmp.Or(err, errLink)
		}
		if !p.Unclaimed {
			name = p.Name
			auditLogin(tx, p.ID, "reset")
		}
		*l = login{Password: hashed}
		return s.people.enrol(tx, p, name, *l)
	})
}
