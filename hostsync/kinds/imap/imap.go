// Package imap is the kind of host that is a mail account (RFC 3501).
//
// A message is the file MAILBOX/UIDVALIDITY-UID.eml. The protocol promises that
// those three name the same bytes for ever, so an address never comes to mean
// another message. Mailboxes are opened with EXAMINE and read with BODY.PEEK,
// which change no flag.
package imap

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"time"

	"github.com/emersion/go-imap/v2"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
)

const example = "imaps://ada%40example.org@imap.example.org"

var (
	plaintext = source.Setting{Name: "plaintext", Help: "true to sign in over imap:// without STARTTLS"}
	dailyMB   = source.Setting{Name: "daily_mb", Help: "Most megabytes to download in a day; by default 2000 from Gmail, and no limit elsewhere"}
)

// Kind is "imap".
var Kind = source.Kind{
	Name:    "imap",
	Summary: "A mail account, or one of its mailboxes",
	Example: example,
	Settings: []source.Setting{
		remote.User,
		{Name: remote.Password.Name, Help: "Password or app password", Secret: true},
		clientID, clientSecret, refreshToken, tenant, tokenURL, authURL, dailyMB, remote.CA, plaintext,
	},
	Open:      open,
	Authorize: authorize,
}

type host struct {
	*remote.Shared[*conn]
	cacheDir string
	budget   *budget
	// daily is in bytes, and 0 for the provider's default.
	daily float64
}

func open(cfg source.Config) (source.Source, error) {
	a, err := newAccount(cfg)
	if err != nil {
		return nil, err
	}
	daily, err := remote.Number(cfg, dailyMB, 0)
	if err != nil {
		return nil, err
	}
	return &host{remote.NewShared(a.connect), cfg.CacheDir, loadBudget(filepath.Join(cfg.CacheDir, "budget")), daily * 1e6}, nil
}

// Traits lets fetches overlap: they are pipelined on the one connection.
func (*host) Traits() source.Traits {
	return source.Traits{Parallel: 8, Rescan: 2 * time.Minute, NewestFirst: true}
}

func (h *host) Throttled() string { return cmp.Or(h.Shared.Throttled(), h.budget.Throttled()) }

// message is what a listing says of one.
type message struct {
	UID imap.UID
	// Size is -1, and Date 0, where the server does not tell.
	Size, Date int64
	// number is its place in the selected mailbox, or 0.
	number uint32
}

func fileName(validity uint32, uid imap.UID) string { return fmt.Sprintf("%d-%d.eml", validity, uid) }

func parseFileName(p string) (validity uint32, uid imap.UID, ok bool) {
	_, err := fmt.Sscanf(path.Base(p), "%d-%d.eml", &validity, &uid)
	return validity, uid, err == nil && uid != 0 && fileName(validity, uid) == path.Base(p)
}

func (m message) entry(dir string, validity uint32) source.Entry {
	name := fileName(validity, m.UID)
	entry := source.Entry{Path: source.Join(dir, name), Size: m.Size, Version: name}
	if m.Date != 0 {
		entry.Modified = time.Unix(m.Date, 0)
	}
	return entry
}

func (h *host) Stat(ctx context.Context, p string) (entry source.Entry, err error) {
	err = h.Do(ctx, func(c *conn) error {
		if _, _, isMessage := parseFileName(p); !isMessage {
			entry = source.Entry{Path: p, Dir: true}
			return c.findFolder(p)
		}
		return c.alone(p, true, func(uid imap.UID) error {
			m, err := c.find(uid)
			entry = m.entry(source.Parent(p), c.validity)
			return err
		})
	})
	return entry, err
}

func (h *host) Open(ctx context.Context, p string) (io.ReadCloser, error) {
	if err := h.budget.await(ctx); err != nil {
		return nil, err
	}
	var body []byte
	daily := h.daily
	err := h.Do(ctx, func(c *conn) (err error) {
		if daily == 0 && c.isGmail() {
			daily = gmailDaily
		}
		body, err = c.read(p)
		return err
	})
	if err == nil && daily > 0 {
		err = h.budget.spend(len(body), daily)
	}
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(body)), nil
}
