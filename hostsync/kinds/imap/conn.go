package imap

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// conn is one signed-in connection.
type conn struct {
	client *imapclient.Client
	hangUp func() error
	root   string

	// mu is shared by downloads from the selected mailbox. Every other command
	// runs alone, so that no answer can be taken for another's.
	mu        sync.RWMutex
	mailboxes map[string]mailbox // by path
	selected  string
	validity  uint32

	uidComesLast atomic.Bool
}

// mailbox is one of the server's. Only some of them hold messages.
type mailbox struct {
	name       string
	selectable bool
	skip       string
	status     *imap.StatusData // if it came with the list
}

// Close ends the socket first, since a stalled server would hold up TLS's goodbye.
func (c *conn) Close() error { return errors.Join(c.hangUp(), c.client.Close()) }

func (c *conn) isGmail() bool { return c.client.Caps().Has("X-GM-EXT-1") }

// listMailboxes fills c.mailboxes with those under the root, and the folders above them.
func (c *conn) listMailboxes(options *imap.ListOptions) error {
	listed, err := c.client.List("", listPattern(c.root), options).Collect()
	if err != nil && strings.Contains(err.Error(), "invalid mailbox name") { // the parser's errors have no type
		// Nor has this one a kind, since the parser has ended the connection.
		return fmt.Errorf("the server lists a mailbox whose name is not valid in IMAP, as with a bare &; rename it, or name another mailbox in the location: %w", err)
	}
	if err != nil {
		return refusal(err)
	}
	found, allMail := map[string]mailbox{}, ""
	for _, data := range listed {
		p, inside := c.pathOf(data)
		if !inside {
			continue
		}
		selectable := !hasAttr(data, imap.MailboxAttrNoSelect) && !hasAttr(data, imap.MailboxAttrNonExistent)
		box := mailbox{name: data.Mailbox, selectable: selectable, status: data.Status}
		if p != "" && (hasAttr(data, imap.MailboxAttrTrash) || hasAttr(data, imap.MailboxAttrJunk)) {
			box.skip = "trash or junk mail"
		}
		if p != "" && selectable && hasAttr(data, imap.MailboxAttrAll) {
			allMail = p
		}
		found[p] = box
		for p != "" {
			p = source.Parent(p)
			if _, listed := found[p]; !listed {
				found[p] = mailbox{}
			}
		}
	}
	if len(found) == 0 {
		return model.Unavailable.Errorf("the account has no mailbox %s", cmp.Or(c.root, "at all"))
	}
	if allMail != "" && c.isGmail() {
		skipLabels(found, allMail)
	}
	c.mailboxes = found
	return nil
}

// listPattern matches the mailboxes under root and few others, since one malformed
// name fails a whole list. Only letters and digits of ASCII are sure to be the same
// in a path and in a name.
func listPattern(root string) string {
	return plainStart.FindString(root) + "*"
}

var plainStart = regexp.MustCompile(`^[A-Za-z0-9]*`)

// skipLabels leaves only the way to allMail. Gmail shows each label as a mailbox,
// whose messages are all there too.
func skipLabels(boxes map[string]mailbox, allMail string) {
	for p, box := range boxes {
		if p != "" && box.skip == "" && !strings.HasPrefix(allMail+"/", p+"/") {
			box.skip = "a label: its mail is in " + allMail + "; to have it alone, name it in the location"
			boxes[p] = box
		}
	}
}

func hasAttr(data *imap.ListData, attr imap.MailboxAttr) bool {
	return slices.ContainsFunc(data.Attrs, func(a imap.MailboxAttr) bool { return strings.EqualFold(string(a), string(attr)) })
}

// standIns replaces what a mailbox's name may hold and a segment may not.
var standIns = strings.NewReplacer("/", "∕", "\x00", "␀")

// pathOf turns a mailbox's name, whatever its separator, into a path below the root.
func (c *conn) pathOf(data *imap.ListData) (p string, inside bool) {
	segments := strings.Split(data.Mailbox, string(data.Delim))
	for i, s := range segments {
		if segments[i] = standIns.Replace(s); !remote.IsSegment(segments[i]) {
			segments[i] = "(" + s + ")"
		}
	}
	p = source.Escape(strings.Join(segments, "/"))
	if c.root == "" {
		return p, true
	}
	p, inside = strings.CutPrefix(p+"/", c.root+"/")
	return strings.TrimSuffix(p, "/"), inside
}

func (c *conn) findFolder(p string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.listMailboxes(nil); err != nil {
		return err
	}
	if _, found := c.mailboxes[p]; !found {
		return remote.Missing(p)
	}
	return nil
}

// examine selects the mailbox at dir afresh. The caller holds mu.
func (c *conn) examine(dir string) (*imap.SelectData, error) {
	if !c.mailboxes[dir].selectable {
		if err := c.listMailboxes(nil); err != nil {
			return nil, err
		}
	}
	box := c.mailboxes[dir]
	if !box.selectable {
		return nil, remote.Missing(dir)
	}
	c.selected = ""
	data, err := c.client.Select(box.name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return nil, refusal(err)
	}
	c.selected, c.validity = box.name, data.UIDValidity
	return data, nil
}

// alone calls use with the mailbox of the message at p selected, while no other
// command runs. Unless it is to be fresh, an earlier selection serves.
func (c *conn) alone(p string, fresh bool, use func(imap.UID) error) error {
	validity, uid, ok := parseFileName(p)
	if !ok {
		return cmp.Or(c.findFolder(p), remote.NoDocument(source.Entry{Path: p}))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if fresh || !c.isSelected(source.Parent(p), validity) {
		if _, err := c.examine(source.Parent(p)); err != nil {
			return err
		}
	}
	if c.validity != validity {
		return remote.Missing(p)
	}
	return use(uid)
}

// read downloads the message at p, beside other downloads where it can. Only a
// fresh selection proves that there is none.
func (c *conn) read(p string) (body []byte, err error) {
	if validity, uid, ok := parseFileName(p); ok {
		err = c.share(source.Parent(p), validity, func() (err error) {
			body, err = c.download(uid)
			return err
		})
		if err == nil && len(body) > 0 || err != nil && !errors.Is(err, model.NotFound) {
			return body, err
		}
	}
	byNumber := func(uid imap.UID) (err error) {
		body, err = c.downloadByNumber(uid)
		return err
	}
	if err = c.alone(p, false, byNumber); errors.Is(err, model.NotFound) || errors.Is(err, model.Forbidden) {
		err = c.alone(p, true, byNumber)
	}
	return body, err
}

// share calls use beside other downloads from the same mailbox. It fails with
// NotFound where it cannot.
func (c *conn) share(dir string, validity uint32, use func() error) (err error) {
	c.mu.RLock()
	if !c.isSelected(dir, validity) {
		c.mu.RUnlock()
		c.mu.Lock()
		if !c.isSelected(dir, validity) {
			_, err = c.examine(dir)
		}
		c.mu.Unlock()
		c.mu.RLock()
	}
	defer c.mu.RUnlock()
	if err != nil || !c.isSelected(dir, validity) {
		return cmp.Or(err, remote.Missing(dir))
	}
	return use()
}

func (c *conn) isSelected(dir string, validity uint32) bool {
	return c.selected != "" && c.selected == c.mailboxes[dir].name && c.validity == validity
}
