//go:build integration

package servers

import (
	"syscall"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"inseam/hostsync/sourcetest"
)

// Mail is an IMAP server on which every user name has an account of its own.
// Address offers STARTTLS.
type Mail struct {
	*Server
	TLSAddress string
}

// Dovecot serves IMAP. extra is added to its configuration.
func Dovecot(t *testing.T, extra string) Mail {
	s := newServer(t)
	account, group := unprivileged(t)
	cert, key := s.certify(t)
	tlsPort := freePort(t)
	config := s.write(t, "dovecot.conf", `base_dir = %s/run
state_dir = %[1]s/state
log_path = /dev/stderr
protocols = imap
listen = 127.0.0.1
default_login_user = %s
default_internal_user = %[2]s
default_internal_group = %s
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = mdbox:~/mail
ssl_cert = <%s
ssl_key = <%s
passdb {
  driver = static
  mechanisms = plain
  args = password=%s
}
userdb {
  driver = static
  args = uid=%[2]s gid=%[3]s home=%[1]s/%%u
}
namespace inbox {
  inbox = yes
  separator = .
  mailbox Trash {
    special_use = \Trash
  }
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = %[7]s
  }
  inet_listener imaps {
    port = %s
  }
}
%s
`, s.Dir, account.Username, group.Name, cert, key, Password, s.port(), tlsPort, extra)
	s.start(t, syscall.SIGTERM, "dovecot", "-F", "-c", config)
	return Mail{s, "127.0.0.1:" + tlsPort}
}

// DovecotWithOAuth also takes XOAUTH2, and asks the endpoint whose each token is.
func DovecotWithOAuth(t *testing.T, introspection string) Mail {
	settings := newServer(t).write(t, "oauth2.conf", `introspection_mode = post
introspection_url = %s
force_introspection = yes
active_attribute = active
active_value = true
`, introspection)
	return Dovecot(t, "auth_mechanisms = plain xoauth2\npassdb {\n  driver = oauth2\n  mechanisms = xoauth2\n  args = "+settings+"\n}")
}

// SignIn returns a mail program's connection.
func (m Mail) SignIn(t *testing.T, user string) *imapclient.Client {
	client, err := imapclient.DialInsecure(m.Address, nil)
	sourcetest.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	sourcetest.Must(t, client.Login(user, Password).Wait())
	return client
}

// Deliver adds a message to a mailbox that exists.
func Deliver(t *testing.T, client *imapclient.Client, mailbox, message string) *imap.AppendData {
	command := client.Append(mailbox, int64(len(message)), nil)
	_, err := command.Write([]byte(message))
	sourcetest.Must(t, err)
	sourcetest.Must(t, command.Close())
	data, err := command.Wait()
	sourcetest.Must(t, err)
	return data
}
