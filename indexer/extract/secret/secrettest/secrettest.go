// Package secrettest makes up credentials for tests, so that no file has to hold
// what looks like a live one.
package secrettest

import (
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"strings"
)

// Random returns n letters and digits, the same for the same seed.
func Random(seed string, n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	r := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
	value := make([]byte, n)
	for i := range value {
		value[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(value)
}

// Password returns a password that is one word to a search.
func Password(seed string) string { return "q7" + strings.ToLower(Random(seed, 10)) }

// Token returns something of the shape of a GitHub token.
func Token(seed string) string { return "gh" + "p_" + Random(seed, 36) }

// KeyLines returns the body of a key: three whole lines and a short one.
func KeyLines(seed string) []string {
	return []string{Random(seed+"1", 64), Random(seed+"2", 30) + "+/" + Random(seed+"3", 32), Random(seed+"4", 64), Random(seed+"5", 10) + "=="}
}

// Armour puts lines between the BEGIN and END of a label such as "RSA PRIVATE KEY".
func Armour(label string, lines []string) string {
	return "-----BEGIN " + label + "-----\n" + strings.Join(lines, "\n") + "\n-----END " + label + "-----\n"
}

// Key returns a private key in PEM form.
func Key(seed string) string { return Armour("PRIVATE KEY", KeyLines(seed)) }

// Base64 encodes s on one line.
func Base64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
