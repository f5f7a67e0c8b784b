package identity

import (
	"context"
	"crypto/rand"
	"encoding/base32"
	"slices"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"

	"inseam/oauth/internal/ticket"
	"inseam/oauth/limit"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	totpPurpose    = "authenticator secret"
	totpSecretSize = 20
	totpSeconds    = 30
	recoveryCodes  = 10
	// recoveryLength gives 80 bits, which a fast hash protects.
	recoveryLength = 16
)

var (
	// lookalikes are digits that no recovery code has, and the letters mistaken for them.
	lookalikes = strings.NewReplacer("0", "O", "1", "I", "8", "B")

	errSecondFactor = model.Forbidden.Errorf("that code is wrong or was used already")
	// ErrSignInAgain says that the password has to be given once more.
	ErrSignInAgain = model.Forbidden.Errorf("that took too long; sign in again")
)

// authenticator is a person's TOTP app.
type authenticator struct {
	// Secret is sealed.
	Secret []byte `json:"secret"`
	// Step is the last time step whose code was taken. None is taken twice.
	Step     uint64        `json:"step"`
	Recovery []ticket.Hash `json:"recovery,omitempty"`
}

// TOTPKey returns what an authenticator app scans. With no secret it makes one.
func TOTPKey(p *Person, secret string) (*otp.Key, error) {
	raw, err := base32.StdEncoding.DecodeString(secret)
	if err != nil || secret != "" && len(raw) != totpSecretSize {
		return nil, model.Invalid.Errorf("the authenticator's secret is damaged; start again")
	}
	return totp.Generate(totp.GenerateOpts{Issuer: "inseam", AccountName: p.Name, Secret: raw, SecretSize: totpSecretSize})
}

// take accepts the code of this time step or of a neighbouring one.
func (a *authenticator) take(secret, code string, now time.Time) bool {
	current := uint64(now.Unix() / totpSeconds)
	for step := max(current-1, a.Step+1); step <= current+1; step++ {
		if hotp.Validate(strings.Join(strings.Fields(code), ""), step, secret) {
			a.Step = step
			return true
		}
	}
	return false
}

// EnableTOTP makes signing in by password need a code, once code shows that the
// app has the key. It ends other sessions, and returns new recovery codes.
func (s *Logins) EnableTOTP(ctx context.Context, id model.PersonID, session string, key *otp.Key, code string) (recovery []string, err error) {
	a := &authenticator{Secret: s.store.Seal(totpPurpose, []byte(key.Secret()))}
	if !a.take(key.Secret(), code, s.store.Now()) {
		return nil, model.Invalid.Errorf("that is not the code for this key; check the device's clock, and try the next one")
	}
	for range recoveryCodes {
		code := ticket.Grouped(rand.Text()[:recoveryLength])
		recovery, a.Recovery = append(recovery, code), append(a.Recovery, ticket.HashOf(code))
	}
	return recovery, s.changeLogin(ctx, id, func(tx *storage.Tx, l *login) error {
		l.TOTP = a
		l.keepOnly(session)
		auditLogin(tx, id, "authenticator added")
		return nil
	})
}

// DisableTOTP removes a person's authenticator and recovery codes.
func (s *Logins) DisableTOTP(ctx context.Context, id model.PersonID) error {
	return s.changeLogin(ctx, id, func(tx *storage.Tx, l *login) error {
		l.TOTP = nil
		auditLogin(tx, id, "authenticator removed")
		return nil
	})
}

// SecondFactor ends what SignIn began, with the app's code or a recovery code.
func (s *Logins) SecondFactor(ctx context.Context, partial, code string) (session string, err error) {
	t, ok := ticket.Open(s.store, ticket.Partial, partial)
	if !ok {
		return "", ErrSignInAgain
	}
	admit := func(tx *storage.Tx, l *login) error {
		if l.TOTP == nil || l.passwordID() != t.Row {
			return ErrSignInAgain
		}
		if i := slices.IndexFunc(l.TOTP.Recovery, ticket.HashOf(ticket.Grouped(lookalikes.Replace(code))).Equal); i >= 0 {
			l.TOTP.Recovery = slices.Delete(l.TOTP.Recovery, i, i+1)
			auditLogin(tx, model.PersonID(t.Owner), "recovery code used")
			return nil
		}
		secret, err := s.store.Unseal(totpPurpose, l.TOTP.Secret)
		if err == nil && !l.TOTP.take(string(secret), code, tx.Now()) {
			return errSecondFactor
		}
		return err
	}
	err = limit.Guess(s.store.Now(), func() (err error) {
		session, err = s.openSession(ctx, model.PersonID(t.Owner), admit)
		return err
	}, s.secondFactors.For(storage.Key(t.Row)))
	return session, err
}
