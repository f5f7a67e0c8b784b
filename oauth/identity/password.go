package identity

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"inseam/oauth/internal/ticket"
	"inseam/storage/model"
)

// The bounds of a password, in characters.
const (
	MinPassword = 8
	MaxPassword = 1024
)

// argonFormat starts a hash in the PHC string format, which carries its cost.
const argonFormat = "$argon2id$v=19$m=%d,t=%d,p=1$"

type argonCost struct{ kibibytes, passes uint32 }

var (
	passwordCost = argonCost{kibibytes: 19 << 10, passes: 2}
	// hashing keeps a flood of sign-ins from taking the process's memory.
	hashing = semaphore.NewWeighted(2)
)

func (c argonCost) hash(ctx context.Context, password string, salt []byte) (string, error) {
	if err := hashing.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer hashing.Release(1)
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.kibibytes, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(argonFormat, c.kibibytes, c.passes) + encode(salt) + "$" + encode(key), nil
}

func hashPassword(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > MaxPassword {
		return "", model.Invalid.Errorf("a password needs %d to %d characters", MinPassword, MaxPassword)
	}
	return passwordCost.hash(ctx, password, []byte(rand.Text()))
}

// matchesPassword takes as long where there is no stored hash, so that its time
// does not tell who has an account.
func matchesPassword(ctx context.Context, stored, password string) (bool, error) {
	var cost argonCost
	var rest string
	if _, err := fmt.Sscanf(stored, argonFormat+"%s", &cost.kibibytes, &cost.passes, &rest); err != nil {
		cost = passwordCost
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // A bad salt matches nothing.
	hashed, err := cost.hash(ctx, password, salt)
	return err == nil && ticket.Hash(stored).Equal(ticket.Hash(hashed)), err
}
