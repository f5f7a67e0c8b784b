package imap

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// account is how to sign in, and which mailbox is the root.
type account struct {
	cfg                    source.Config
	address, user, root    string
	tls                    *tls.Config
	implicitTLS, plaintext bool
	// tokens is nil for a sign-in by password.
	tokens *tokens
}

func newAccount(cfg source.Config) (*account, error) {
	u, err := remote.ParseURL(cfg.Location, example, "imaps", "imap")
	if err != nil {
		return nil, err
	}
	a := &account{cfg: cfg, address: remote.Address(u, "143"), user: remote.UserOf(cfg, u), root: strings.Trim(u.Path, "/")}
	a.implicitTLS = u.Scheme == "imaps"
	if a.implicitTLS {
		a.address = remote.Address(u, "993")
	}
	if top, _, _ := strings.Cut(a.root, "/"); strings.EqualFold(top, "INBOX") {
		a.root = "INBOX" + a.root[len(top):]
	}
	if a.tokens, err = newTokens(cfg, u.Hostname()); err != nil {
		return nil, err
	}
	switch {
	case a.user == "":
		return nil, model.Invalid.Errorf("IMAP needs a user name, as in %s", example)
	case a.tokens != nil && cfg.Secrets[refreshToken.Name] == "":
		return nil, model.Invalid.Errorf("OAuth needs the secret %s; `inseam host add` gets one in your browser", refreshToken.Name)
	case a.tokens == nil && cfg.Secrets[remote.Password.Name] == "":
		return nil, model.Invalid.Errorf("IMAP needs the secret %s (--secret-file %[1]s=PATH, or INSEAM_SECRET_PASSWORD), or for OAuth the option %s", remote.Password.Name, clientID.Name)
	}
	if a.plaintext, err = strconv.ParseBool(cmp.Or(cfg.Options[plaintext.Name], "false")); err != nil {
		return nil, model.Invalid.Errorf("the option %s must be true or false", plaintext.Name)
	}
	if a.tls, err = remote.TLS(cfg); err != nil {
		return nil, err
	}
	a.tls.ServerName = u.Hostname()
	return a, nil
}

func (a *account) connect(ctx context.Context) (c *conn, err error) {
	socket, err := remote.Dial(ctx, a.cfg, "imap", a.address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	defer func() {
		if err != nil {
			_ = socket.Close()
			if strings.Contains(err.Error(), "in response") { // how the parser's errors start; they have no type
				err = model.Unavailable.Errorf("the server does not speak IMAP on this port: %w", err)
			}
		}
	}()
	c = &conn{root: a.root, hangUp: socket.Close}
	switch {
	case a.implicitTLS:
		secure := tls.Client(socket, a.tls)
		err = secure.HandshakeContext(ctx)
		c.client = imapclient.New(secure, nil)
	case a.plaintext:
		c.client = imapclient.New(socket, nil)
	default:
		c.client, err = imapclient.NewStartTLS(socket, &imapclient.Options{TLSConfig: a.tls})
		if _, refused := errors.AsType[*imap.Error](err); refused {
			err = model.Unavailable.Errorf("TLS: the server offers no STARTTLS; use imaps://, or on a safe network set the option %s to true", plaintext.Name)
		}
	}
	if err == nil {
		err = c.client.WaitGreeting()
	}
	if greeting, ok := errors.AsType[*imap.Error](err); ok && throttleOf(greeting) != nil {
		return nil, throttleOf(greeting)
	}
	if err != nil {
		return nil, remote.Unanswered(err, "IMAP")
	}
	if err := a.signIn(ctx, c.client); err != nil {
		return nil, err
	}
	return c, nil
}

func (a *account) signIn(ctx context.Context, client *imapclient.Client) error {
	if a.tokens == nil {
		password := a.cfg.Secrets[remote.Password.Name]
		return a.explainSignIn(client.Login(a.user, password).Wait(), password)
	}
	for {
		reused := a.tokens.current.Valid()
		token, err := a.tokens.access(ctx)
		if err != nil {
			return err
		}
		err = a.explainSignIn(client.Authenticate(xoauth2{a.user, token}), token)
		if !errors.Is(err, model.Forbidden) {
			return err
		}
		a.tokens.forget()
		if !reused { // else it may only have ended early
			return err
		}
	}
}

func (a *account) explainSignIn(err error, secret string) error {
	answer, refused := errors.AsType[*imap.Error](err)
	if !refused {
		return err
	}
	if throttled := throttleOf(answer); throttled != nil {
		return throttled
	}
	// The server's words tell of app passwords and the like, but may repeat the command.
	said := strings.ReplaceAll(answer.Text, secret, "…")
	if answer.Type == imap.StatusResponseTypeBad {
		said = "this way of signing in is not accepted"
	}
	if answer.Code == imap.ResponseCodeUnavailable {
		return model.Unavailable.Errorf("the server cannot sign us in now: %.300s", said)
	}
	return model.Forbidden.Errorf("the server refused the credential of user %s: %.300s", a.user, said)
}
