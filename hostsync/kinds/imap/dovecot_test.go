//go:build integration

package imap

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/storage/model"
)

// mailer is a person's mail program. It stores the file a/b.md as a message in
// the mailbox Root.a.
type mailer struct {
	*imapclient.Client
	t     *testing.T
	cfg   source.Config
	wire  *sourcetest.Wire
	paths map[string]string
}

func newMailer(t *testing.T, server servers.Mail, origin string) *mailer {
	user := strings.ToLower(rand.Text())
	m := &mailer{Client: server.SignIn(t, user), t: t, wire: new(sourcetest.Wire), paths: map[string]string{}}
	m.cfg = sourcetest.Config(t, Kind, origin+"/Root", server.Settings.With("user", user), m.wire)
	sourcetest.Must(t, m.Create("Root", nil).Wait())
	return m
}

func mailboxOf(name string) string { return strings.ReplaceAll(source.Parent("Root/"+name), "/", ".") }

func (m *mailer) put(files sourcetest.Files) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if m.paths[name] != "" {
			m.remove(name)
		}
		_ = m.Create(mailboxOf(name), nil).Wait() // it may exist
		stored := servers.Deliver(m.t, m.Client, mailboxOf(name), files[name])
		m.paths[name] = source.Join(source.Parent(name), fileName(stored.UIDValidity, stored.UID))
	}
}

func (m *mailer) remove(name string) {
	_, uid, _ := parseFileName(m.paths[name])
	_, err := m.Select(mailboxOf(name), nil).Wait()
	deleted := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Flags: []imap.Flag{imap.FlagDeleted}}
	sourcetest.Must(m.t, errors.Join(err, m.Store(imap.UIDSetNum(uid), deleted, nil).Close(), m.UnselectAndExpunge().Wait()))
}

func conforms(t *testing.T, server servers.Mail, origin string) {
	t.Parallel()
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
		m := newMailer(t, server, origin)
		return sourcetest.Host{
			Source: sourcetest.Open(t, Kind, m.cfg), Put: m.put, Remove: m.remove,
			Locate:   func(name string) string { return m.paths[name] },
			LoseRoot: func() { sourcetest.Must(t, m.Rename("Root", "Elsewhere", nil).Wait()) },
		}.Over(m.wire)
	}, sourcetest.Allowances{NoEmptyFiles: true})
}

func TestConformsOverTLS(t *testing.T) {
	server := servers.Dovecot(t, "")
	conforms(t, server, "imaps://"+server.TLSAddress)
}

func TestConformsOverSTARTTLSWithoutExtensions(t *testing.T) {
	server := servers.Dovecot(t, "imap_capability = IMAP4rev1 LITERAL+")
	conforms(t, server, "imap://"+server.Address)
}

// Dovecot lists a folder that was given such a name on its disk, and then cannot open it.
func TestAMalformedMailboxNameLeavesTheOthersReadable(t *testing.T) {
	server := servers.Dovecot(t, "mail_location = maildir:~/mail")
	origin := "imaps://" + server.TLSAddress
	m := newMailer(t, server, origin)
	servers.Deliver(t, m.Client, "INBOX", "Subject: hello\r\n\r\nbody\r\n")
	mail := filepath.Join(server.Dir, m.cfg.Options["user"], "mail")
	sourcetest.Must(t, os.Rename(filepath.Join(mail, ".Root"), filepath.Join(mail, ".R&D")))
	m.cfg.Location = origin
	listing, err := sourcetest.Open(t, Kind, m.cfg).List(t.Context(), source.Request{})
	sourcetest.Must(t, err)
	if _, err := listing.ReadDir(t.Context(), "R&D"); !errors.Is(err, model.Unavailable) {
		t.Errorf("the malformed mailbox gives %v", err)
	}
	if entries, err := listing.ReadDir(t.Context(), "INBOX"); err != nil || len(entries) != 1 {
		t.Errorf("the inbox gives %v (%v)", entries, err)
	}
}

func TestMail(t *testing.T) {
	server := servers.Dovecot(t, "")
	origin := "imaps://" + server.TLSAddress
	const letter = "Subject: hello\r\n\r\nbody\r\n"
	walk := func(t *testing.T, src source.Source) map[string]source.Entry {
		entries, err := sourcetest.Walk(t.Context(), src)
		sourcetest.Must(t, err)
		return entries
	}

	t.Run("is incremental across restarts and stays unread", func(t *testing.T) {
		m, files := newMailer(t, server, origin), sourcetest.Files{"first": letter}
		for range 200 {
			files[rand.Text()] = letter
		}
		m.put(files)
		src := sourcetest.Open(t, Kind, m.cfg)
		for path := range walk(t, src) {
			_, err := sourcetest.Read(t.Context(), src, path)
			sourcetest.Must(t, err)
		}
		status, err := m.Status("Root", &imap.StatusOptions{NumUnseen: true}).Wait()
		if err != nil || int(*status.NumUnseen) != len(files) {
			t.Errorf("%+v (%v), want all unseen", status, err)
		}
		listing, err := src.List(t.Context(), source.Request{})
		sourcetest.Must(t, err)
		if again, err := src.List(t.Context(), source.Request{Since: listing.Cursor}); !again.Unchanged {
			t.Errorf("changed without a change (%v)", err)
		}
		m.remove("first")
		m.put(sourcetest.Files{"last": letter})
		before := m.wire.Received()
		entries := walk(t, sourcetest.Open(t, Kind, m.cfg))
		if len(entries) != len(files) || entries[m.paths["first"]].Path != "" || entries[m.paths["last"]].Path == "" {
			t.Errorf("%d messages, want the first replaced by the last", len(entries))
		}
		if took := m.wire.Received() - before; took > 8000 {
			t.Errorf("two changes took %d bytes", took)
		}
	})

	t.Run("a new UIDVALIDITY gives new addresses", func(t *testing.T) {
		m := newMailer(t, server, origin)
		m.put(sourcetest.Files{"d/old": letter})
		src := sourcetest.Open(t, Kind, m.cfg)
		walk(t, src)
		// This closes the mailbox. Dovecot can corrupt one that is made anew while it is open.
		_, err := src.List(t.Context(), source.Request{})
		sourcetest.Must(t, errors.Join(err, m.Delete("Root.d").Wait()))
		m.put(sourcetest.Files{"d/new": strings.ToUpper(letter)}) // the same UID and size
		if entries := walk(t, src); len(entries) != 1 || entries[m.paths["d/new"]].Path == "" {
			t.Errorf("listed %v", entries)
		}
		if got, err := sourcetest.Read(t.Context(), src, m.paths["d/old"]); !errors.Is(err, model.NotFound) {
			t.Errorf("the old address gives %q (%v)", got, err)
		}
	})

	t.Run("a whole account leaves out its trash", func(t *testing.T) {
		m := newMailer(t, server, origin)
		sourcetest.Must(t, m.Create("Trash", nil).Wait())
		servers.Deliver(t, m.Client, "Trash", letter)
		stored := servers.Deliver(t, m.Client, "INBOX", letter)
		m.cfg.Location = origin
		entries := walk(t, sourcetest.Open(t, Kind, m.cfg))
		if len(entries) != 2 || entries["Trash"].Skip == "" || entries["INBOX/"+fileName(stored.UIDValidity, 1)].Size != int64(len(letter)) {
			t.Errorf("listed %v", entries)
		}
	})

	t.Run("failures name their cause", func(t *testing.T) {
		refused := func(location string, settings sourcetest.Settings, kind model.ErrorKind, cause string) {
			t.Helper()
			sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, location, settings, new(sourcetest.Wire)), kind, cause)
		}
		refused(origin, server.Settings.With("password", "hunter2"), model.Forbidden, "refused the credential")
		refused(origin, server.Settings.With("ca", ""), model.Unavailable, "TLS: x509")
		refused(origin+"/Absent", server.Settings, model.Unavailable, "no mailbox Absent")
		refused("imaps://"+server.Address, server.Settings, model.Unavailable, "TLS")
		other := servers.OpenSSH(t)
		refused("imap://"+other.Address, server.Settings, model.Unavailable, "does not speak IMAP")
		bare := servers.Dovecot(t, "ssl = no")
		refused("imap://"+bare.Address, bare.Settings, model.Unavailable, "no STARTTLS")
		walk(t, sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, "imap://"+bare.Address+"/inbox", bare.Settings.With("plaintext", "true"), new(sourcetest.Wire))))
	})
}
