package remote

import (
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"inseam/storage/model"
)

// parseHostKey reads a key as a .pub file or ssh-keyscan gives it, or returns nil.
func parseHostKey(text string) ssh.PublicKey {
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(text))
	return key
}

// hostKeyAlgorithms asks a server that has several keys for the pinned one.
// Without one the order is OpenSSH's, so that its fingerprints are ours.
func (s *SSH) hostKeyAlgorithms() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	rsa := []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	switch key := parseHostKey(s.hostKey); {
	case key == nil:
		return append([]string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521}, rsa...)
	case key.Type() == ssh.KeyAlgoRSA:
		return rsa
	default:
		return []string{key.Type()}
	}
}

// checkHostKey runs before any credential is sent.
func (s *SSH) checkHostKey(_ string, _ net.Addr, key ssh.PublicKey) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hostKey == "" {
		line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
		if err := s.cfg.Pin(HostKey.Name, line); err != nil {
			return fmt.Errorf("storing the host key: %w", err)
		}
		s.hostKey = line
	}
	want := s.hostKey
	if pinned := parseHostKey(want); pinned != nil {
		want = ssh.FingerprintSHA256(pinned)
	}
	if got := ssh.FingerprintSHA256(key); got != want {
		return model.Forbidden.Errorf("the server's host key is %s, not the pinned %s; if it was replaced on purpose, set the option %s to the new one", got, want, HostKey.Name)
	}
	return nil
}
