// Package ticket makes and reads the secrets that the server hands out: tokens,
// sessions, links and codes. Only their hashes are stored.
package ticket

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"time"
)

// Kind starts a ticket's text, and is the purpose that it is sealed for.
type Kind string

// The kinds of ticket. Partial stands for a right password that awaits its second factor.
const (
	Access  Kind = "ias_"
	Refresh Kind = "rt_"
	Session Kind = "ses_"
	Partial Kind = "half_"
	Reset   Kind = "set_"
	Invite  Kind = "inv_"
)

// Ticket is what a token, a session or a link says about itself: which row
// holds its hash, and when it ends. It is sealed, so a made-up one costs no
// look-up, and a spent one is recognised without our keeping anything of it.
type Ticket struct {
	// Owner is a person, or an invitation's network; Row is a grant or an
	// invitation.
	Owner, Row uint64
	// Ends is zero for never.
	Ends time.Time
	Hash Hash
}

const (
	ticketSize    = 32
	maxTicketText = 128
)

var ticketEncoding = base64.RawURLEncoding.Strict()

// Hash is a secret's SHA-256. Our secrets are random, so a fast hash will do.
type Hash []byte

// HashOf returns the hash of a secret.
func HashOf(secret string) Hash {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Equal compares in constant time. An empty hash equals nothing.
func (h Hash) Equal(other Hash) bool { return len(h) > 0 && subtle.ConstantTimeCompare(h, other) == 1 }

// Sealer has the server's key and clock.
type Sealer interface {
	Seal(purpose string, plain []byte) []byte
	Unseal(purpose string, sealed []byte) ([]byte, error)
	Now() time.Time
}

// Mint returns a new ticket's text, and the hash to sealer.
func Mint(sealer Sealer, kind Kind, t Ticket) (string, Hash) {
	plain := make([]byte, ticketSize)
	binary.BigEndian.PutUint64(plain, t.Owner)
	binary.BigEndian.PutUint64(plain[8:], t.Row)
	if !t.Ends.IsZero() {
		binary.BigEndian.PutUint64(plain[16:], uint64(t.Ends.UnixMilli()))
	}
	_, _ = rand.Read(plain[24:]) // It never fails.
	text := string(kind) + ticketEncoding.EncodeToString(sealer.Seal(string(kind), plain))
	return text, HashOf(text)
}

// Open reads a ticket that this server made and that has not ended. It is good
// only if its hash is still stored.
func Open(sealer Sealer, kind Kind, text string) (t Ticket, ok bool) {
	encoded, ok := strings.CutPrefix(text, string(kind))
	// The decoder skips line ends, which would give one ticket many hashes.
	if !ok || len(text) > maxTicketText || strings.ContainsAny(text, "\r\n") {
		return t, false
	}
	sealed, err := ticketEncoding.DecodeString(encoded)
	if err != nil {
		return t, false
	}
	plain, err := sealer.Unseal(string(kind), sealed)
	if err != nil || len(plain) != ticketSize {
		return t, false
	}
	t = Ticket{Owner: binary.BigEndian.Uint64(plain), Row: binary.BigEndian.Uint64(plain[8:]), Hash: HashOf(text)}
	if ends := binary.BigEndian.Uint64(plain[16:]); ends != 0 {
		t.Ends = time.UnixMilli(int64(ends))
	}
	return t, !Passed(t.Ends, sealer.Now())
}

// Passed reports whether an end, which is zero for never, has come.
func Passed(end, now time.Time) bool { return !end.IsZero() && !now.Before(end) }

// Sooner returns the earlier of two ends.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Grouped writes a code as we show it, however it was typed: in capitals, with a
// hyphen after every four characters.
func Grouped(typed string) string {
	var code []byte
	for _, r := range strings.ToUpper(typed) {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			if len(code)%5 == 4 {
				code = append(code, '-')
			}
			code = append(code, byte(r))
		}
	}
	return string(code)
}

// ConsistsOf reports whether text has least to most characters, each an ASCII letter, a
// digit or one of marks.
func ConsistsOf(text string, least, most int, marks string) bool {
	const plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	return least <= len(text) && len(text) <= most && strings.Trim(text, plain+marks) == ""
}
