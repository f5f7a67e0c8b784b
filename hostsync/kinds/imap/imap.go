// Package imap is the kind of host that is a mail account (RFC 3501).
//
// A message is the file MAILBOX/UIDVALIDITY-UID.eml. The protocol promises that
// those three name the same bytes for ever, so an address never comes to mean
// another message. Mailboxes are opened with EXAMINE and read with BODY.PEEK,
// which change no flag.
package imap

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/emersion/go-imap/v2"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
)

const example = "imaps://ada%40example.org@imap.example.org"

var plaintext = source.Setting{Name: "plaintext", Help: "true to sign in over imap:// without STARTTLS"}

// Kind is "imap".
var Kind = source.Kind{
	Name:    "imap",
	Summary: "A mail account, or one of its mailboxes",
	Example: example,
	Settings: []source.Setting{
		remote.User,
		{Name: remote.Password.Name, Help: "Password or app password", Secret: true, Required: true},
		remote.CA, plaintext,
	},
	Open: open,
}

type host struct {
	*remote.Shared[*conn]
	cacheDir string
}

func open(cfg source.Config) (source.Source, error) {
	a, err := newAccount(cfg)
	if err != nil {
		return nil, err
	}
	return &host{remote.NewShared(a.connect), cfg.CacheDir}, nil
}

// Traits lets fetches overlap: they are pipelined on the one connection.
func (*host) Traits() source.Traits { return source.Traits{Parallel: 8, Rescan: 2 * time.Minute} }

// message is what a listing says of one.
type message struct {
	UID        imap.UID
	Size, Date int64
}

func fileName(validity uint32, uid imap.UID) string { return fmt.Sprintf("%d-%d.eml", validity, uid) }

func parseFileName(p string) (validity uint32, uid imap.UID, ok bool) {
	_, err := fmt.Sscanf(path.Base(p), "%d-%d.eml", &validity, &uid)
	return validity, uid, err == nil && uid != 0 && fileName(validity, uid) == path.Base(p)
}

func (m message) entry(dir string, validity uint32) source.Entry {
	name := fileName(validity, m.UID)
	return source.Entry{Path: source.Join(dir, name), Size: m.Size, Modified: time.Unix(m.Date, 0), Version: name}
}

func (h *host) Stat(ctx context.Context, p string) (entry source.Entry, err error) {
	err = h.Do(ctx, func(c *conn) error {
		if _, _, isMessage := parseFileName(p); !isMessage {
			entry = source.Entry{Path: p, Dir: true}
			return c.findFolder(p)
		}
		return c.atMessage(p, false, func(uid imap.UID) error {
			found, err := c.describe(imap.UIDSetNum(uid), 1)
			if err != nil {
				return err
			}
			if len(found) == 0 {
				return remote.Missing(p)
			}
			entry = found[0].entry(source.Parent(p), c.validity)
			return nil
		})
	})
	return entry, err
}

func (h *host) Open(ctx context.Context, p string) (io.ReadCloser, error) {
	var body []byte
	err := h.Do(ctx, func(c *conn) error {
		return c.atMessage(p, true, func(uid imap.UID) (err error) {
			if body, err = c.body(uid); err == nil && body == nil {
				err = remote.Missing(p)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(body)), nil
}
