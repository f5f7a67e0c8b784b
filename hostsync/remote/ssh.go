package remote

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// The settings of a kind that uses SSH, beside User and Password.
var (
	PrivateKey = source.Setting{Name: "private_key", Help: "SSH private key", Secret: true, Multiline: true}
	Passphrase = source.Setting{Name: "passphrase", Help: "Passphrase of the private key", Secret: true}
	HostKey    = source.Setting{Name: "host_key", Help: "The SSH server's public key or SHA256 fingerprint; by default the first one seen"}
)

// ParseSSH reads an SSH location, as a URL or as user@host:path. In the result,
// a path that starts with /~ is below the home folder.
func ParseSSH(location, example string, schemes ...string) (*url.URL, error) {
	if server, path, ok := strings.Cut(location, ":"); ok && !strings.HasPrefix(path, "//") {
		if !strings.Contains(server, "@") && strings.Contains(path, "@") {
			location = schemes[0] + "://" + location // user:password@host, refused below
		} else {
			if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~") {
				path = "~/" + path
			}
			location = schemes[0] + "://" + server + (&url.URL{Path: "/" + strings.TrimPrefix(path, "/")}).EscapedPath()
		}
	}
	return ParseURL(location, example, schemes...)
}

// SSH connects to one server, which must always show the same key.
type SSH struct {
	cfg           source.Config
	address, user string
	// key is parsed on first use: with a passphrase that takes a while.
	key func() (ssh.Signer, error)

	mu      sync.Mutex
	hostKey string
}

// NewSSH checks the settings, and does not connect.
func NewSSH(cfg source.Config, u *url.URL) (*SSH, error) {
	s := &SSH{cfg: cfg, address: Address(u, "22"), user: UserOf(cfg, u), hostKey: strings.TrimSpace(cfg.Options[HostKey.Name])}
	s.key = sync.OnceValues(s.parseKey)
	if s.user == "" {
		return nil, model.Invalid.Errorf("the location needs a user name, as in %s://USER@%s/", u.Scheme, u.Host)
	}
	if !cfg.Trusted && !s.hasCredential() {
		return nil, model.Invalid.Errorf("SSH needs the secret %s or %s", Password.Name, PrivateKey.Name)
	}
	if s.hostKey != "" && !strings.HasPrefix(s.hostKey, "SHA256:") && parseHostKey(s.hostKey) == nil {
		return nil, model.Invalid.Errorf("the option %s must be a public key (ssh-ed25519 AAAA…) or a fingerprint (SHA256:…)", HostKey.Name)
	}
	return s, nil
}

func (s *SSH) hasCredential() bool {
	return s.cfg.Secrets[Password.Name] != "" || s.cfg.Secrets[PrivateKey.Name] != ""
}

// Connect signs in. ctx covers only that. A busy server hangs up on some of its
// callers (OpenSSH's MaxStartups), so that is tried again.
func (s *SSH) Connect(ctx context.Context) (client *ssh.Client, err error) {
	err = Retry(ctx, func() (err error) {
		client, err = s.connect(ctx)
		return err
	})
	return client, err
}

func (s *SSH) connect(ctx context.Context) (*ssh.Client, error) {
	config := &ssh.ClientConfig{User: s.user, HostKeyCallback: s.checkHostKey, HostKeyAlgorithms: s.hostKeyAlgorithms()}
	if s.hasCredential() {
		var err error
		if config.Auth, err = s.givenCredentials(); err != nil {
			return nil, err
		}
	} else {
		signers, done := ownKeys(ctx)
		defer done()
		config.Auth = []ssh.AuthMethod{ssh.PublicKeys(signers...)}
	}
	conn, err := Dial(ctx, s.cfg, "ssh", s.address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	session, channels, requests, err := ssh.NewClientConn(conn, s.address, config)
	switch {
	case err == nil:
		return ssh.NewClient(session, channels, requests), nil
	case !strings.Contains(err.Error(), "unable to authenticate"):
		return nil, Unanswered(err, "SSH")
	case s.hasCredential():
		return nil, model.Forbidden.Errorf("the SSH server refused the credential of user %s", s.user)
	default:
		return nil, model.Forbidden.Errorf("the SSH server took no key from ssh-agent or ~/.ssh for user %s; give the secret %s or %s", s.user, Password.Name, PrivateKey.Name)
	}
}

func (s *SSH) givenCredentials() (methods []ssh.AuthMethod, err error) {
	if s.cfg.Secrets[PrivateKey.Name] != "" {
		key, err := s.key()
		if err != nil {
			return nil, err
		}
		methods = append(methods, ssh.PublicKeys(key))
	}
	if password := s.cfg.Secrets[Password.Name]; password != "" {
		// Many servers take a password only as the answer to one question.
		answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			if len(questions) > 1 {
				return nil, model.Forbidden.Errorf("the SSH server asks for more than a password; use a key")
			}
			return []string{password}[:len(questions)], nil
		}
		methods = append(methods, ssh.Password(password), ssh.KeyboardInteractive(answer))
	}
	return methods, nil
}

func (s *SSH) parseKey() (ssh.Signer, error) {
	pem := []byte(strings.TrimSpace(s.cfg.Secrets[PrivateKey.Name]))
	key, err := ssh.ParsePrivateKey(pem)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if key, err = ssh.ParsePrivateKeyWithPassphrase(pem, []byte(s.cfg.Secrets[Passphrase.Name])); err != nil {
			return nil, model.Invalid.Errorf("the private key is encrypted, and the secret %s is missing or wrong", Passphrase.Name)
		}
	}
	if err != nil {
		return nil, model.Invalid.Errorf("the secret %s must hold the text of a private key in OpenSSH or PEM form", PrivateKey.Name)
	}
	return key, nil
}

// ownKeys returns the keys of the account that we run as, for trusted hosts.
// They are usable until done.
func ownKeys(ctx context.Context) (signers []ssh.Signer, done func()) {
	done = func() {}
	if conn, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
		ctx, cancel := context.WithTimeout(ctx, StallTimeout)
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		done = cancel
		signers, _ = agent.NewClient(conn).Signers() // the files below may still do
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return signers, done
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		pem, _ := os.ReadFile(filepath.Join(home, ".ssh", name))
		if key, err := ssh.ParsePrivateKey(pem); err == nil {
			signers = append(signers, key)
		}
	}
	return signers, done
}
