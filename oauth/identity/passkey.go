package identity

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"net/url"
	"slices"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"
	lru "github.com/hashicorp/golang-lru/v2"

	"inseam/oauth/internal/ticket"
	"inseam/oauth/limit"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	maxCeremonies = 4096
	maxPasskeys   = 20
	challengeLife = 5 * time.Minute
	// A user handle is the person's id and then random bytes, which tell servers
	// on localhost apart.
	handleIDSize = 8
)

var errPasskey = model.Forbidden.Errorf("that passkey was not accepted; try again, or use your password")

// Passkey is a WebAuthn credential. It holds no secret.
type Passkey struct {
	ID        []byte `json:"id"`
	Name      string `json:"name"`
	Handle    []byte `json:"handle"`
	PublicKey []byte `json:"publicKey"`
	// Synced is the credential's backup eligibility, which never changes.
	Synced  bool      `json:"synced,omitempty"`
	Count   uint32    `json:"count,omitempty"`
	Created time.Time `json:"created"`
	Used    time.Time `json:"used,omitzero"`
}

// holder is a person as the WebAuthn library sees them.
type holder struct {
	name     string
	handle   []byte
	passkeys []Passkey
}

func (h holder) WebAuthnID() []byte          { return h.handle }
func (h holder) WebAuthnName() string        { return h.name }
func (h holder) WebAuthnDisplayName() string { return h.name }

func (h holder) WebAuthnCredentials() (credentials []webauthn.Credential) {
	for _, k := range h.passkeys {
		credentials = append(credentials, webauthn.Credential{
			ID: k.ID, PublicKey: k.PublicKey,
			Flags: webauthn.CredentialFlags{BackupEligible: k.Synced}, Authenticator: webauthn.Authenticator{SignCount: k.Count},
		})
	}
	return credentials
}

func personOfHandle(handle []byte) model.PersonID {
	if len(handle) < handleIDSize {
		return 0
	}
	return model.PersonID(binary.BigEndian.Uint64(handle))
}

// ceremony is a challenge that waits for its answer.
type ceremony struct {
	webauthn.SessionData
	ends time.Time
}

// Passkeys adds WebAuthn credentials to logins, and signs in with them.
type Passkeys struct {
	store      *storage.Store
	people     *People
	logins     *Logins
	challenges *limit.Limit
	ceremonies *lru.Cache[string, ceremony]
}

// NewPasskeys returns the passkeys of these logins.
func NewPasskeys(logins *Logins) *Passkeys {
	ceremonies, _ := lru.New[string, ceremony](maxCeremonies) // It fails only on a size below 1.
	return &Passkeys{logins.store, logins.people, logins, limit.New(30, time.Minute), ceremonies}
}

// PasskeysWork reports whether the caller's origin can have passkeys, which need
// a host name, and HTTPS anywhere but on localhost.
func (c Caller) PasskeysWork() bool {
	_, err := c.relyingParty()
	return err == nil
}

func (c Caller) relyingParty() (*webauthn.WebAuthn, error) {
	u, err := url.Parse(c.Origin)
	if err != nil || protocol.ValidateRPID(u.Hostname()) != nil || u.Scheme != "https" && !Loopback(u) {
		return nil, model.Invalid.Errorf("passkeys work only at localhost, or at a host name with HTTPS")
	}
	return webauthn.New(&webauthn.Config{
		RPID: u.Hostname(), RPDisplayName: "inseam", RPOrigins: []string{c.Origin},
		// A passkey stands in for both factors, so it has to verify its person.
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementRequired, RequireResidentKey: protocol.ResidentKeyRequired(),
			UserVerification: protocol.VerificationRequired,
		},
	})
}

func (s *Passkeys) keepChallenge(session *webauthn.SessionData) {
	s.ceremonies.Add(session.Challenge, ceremony{*session, s.store.Now().Add(challengeLife)})
}

// takeChallenge gives each challenge out once.
func (s *Passkeys) takeChallenge(challenge string) (webauthn.SessionData, bool) {
	c, ok := s.ceremonies.Peek(challenge)
	return c.SessionData, ok && s.ceremonies.Remove(challenge) && !ticket.Passed(c.ends, s.store.Now())
}

// Begin returns the options for navigator.credentials.create.
func (s *Passkeys) Begin(caller Caller, p *Person) (any, error) {
	party, err := caller.relyingParty()
	if err != nil {
		return nil, err
	}
	l, err := s.logins.login(p.ID)
	if err != nil {
		return nil, err
	}
	h := holder{p.Name, append(binary.BigEndian.AppendUint64(nil, uint64(p.ID)), rand.Text()...), l.Passkeys}
	existing := webauthn.Credentials(h.WebAuthnCredentials()).CredentialDescriptors()
	creation, session, err := party.BeginRegistration(h, webauthn.WithExclusions(existing))
	if err != nil {
		return nil, err
	}
	s.keepChallenge(session)
	return creation.Response, nil
}

// Add stores the credential with which a browser answered Begin.
func (s *Passkeys) Add(ctx context.Context, caller Caller, p *Person, name string, answer []byte) error {
	party, err := caller.relyingParty()
	if err != nil {
		return err
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes(answer)
	if err != nil {
		return errPasskey
	}
	session, ok := s.takeChallenge(parsed.Response.CollectedClientData.Challenge)
	if !ok || personOfHandle(session.UserID) != p.ID {
		return errPasskey
	}
	c, err := party.CreateCredential(holder{name: p.Name, handle: session.UserID}, session, parsed)
	if err != nil {
		return model.Invalid.Errorf("that passkey cannot be used: %w", err)
	}
	return s.logins.changeLogin(ctx, p.ID, func(tx *storage.Tx, l *login) error {
		if len(l.Passkeys) >= maxPasskeys {
			return model.TooLarge.Errorf("you have %d passkeys, which is the limit; remove one first", maxPasskeys)
		}
		l.Passkeys = append(l.Passkeys, Passkey{
			ID: c.ID, Name: cmp.Or(DisplayName(name), "Passkey"), Handle: session.UserID, PublicKey: c.PublicKey,
			Synced: c.Flags.BackupEligible, Count: c.Authenticator.SignCount, Created: tx.Now(),
		})
		auditLogin(tx, p.ID, "passkey added")
		return nil
	})
}

// Remove removes one of a person's passkeys.
func (s *Passkeys) Remove(ctx context.Context, id model.PersonID, passkey []byte) error {
	return s.logins.changeLogin(ctx, id, func(tx *storage.Tx, l *login) error {
		l.Passkeys = slices.DeleteFunc(l.Passkeys, func(k Passkey) bool { return bytes.Equal(k.ID, passkey) })
		auditLogin(tx, id, "passkey removed")
		return nil
	})
}

// BeginSignIn returns the options for navigator.credentials.get.
func (s *Passkeys) BeginSignIn(caller Caller) (any, error) {
	party, err := caller.relyingParty()
	if err == nil {
		err = s.challenges.Take(caller.Key(), s.store.Now())
	}
	if err != nil {
		return nil, err
	}
	assertion, session, err := party.BeginDiscoverableLogin()
	if err != nil {
		return nil, err
	}
	s.keepChallenge(session)
	return assertion.Response, nil
}

// SignIn checks a browser's answer to BeginSignIn, and returns a
// session's secret.
func (s *Passkeys) SignIn(ctx context.Context, caller Caller, answer []byte) (string, error) {
	party, err := caller.relyingParty()
	if err != nil {
		return "", err
	}
	parsed, err := protocol.ParseCredentialRequestResponseBytes(answer)
	if err != nil {
		return "", errPasskey
	}
	session, ok := s.takeChallenge(parsed.Response.CollectedClientData.Challenge)
	id := personOfHandle(parsed.Response.UserHandle)
	if !ok || s.people.Get(id) == nil {
		return "", errPasskey
	}
	return s.logins.openSession(ctx, id, func(tx *storage.Tx, l *login) error {
		i := slices.IndexFunc(l.Passkeys, func(k Passkey) bool { return bytes.Equal(k.ID, parsed.RawID) })
		if i < 0 {
			return errPasskey
		}
		k := &l.Passkeys[i]
		find := func(_, _ []byte) (webauthn.User, error) {
			return holder{handle: k.Handle, passkeys: []Passkey{*k}}, nil
		}
		c, err := party.ValidateDiscoverableLogin(find, session, parsed)
		if err != nil || c.Authenticator.CloneWarning {
			return errPasskey
		}
		k.Count, k.Used = c.Authenticator.SignCount, tx.Now()
		return nil
	})
}
