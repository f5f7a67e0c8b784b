package imap

import (
	"bufio"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/hostsync/sourcetest"
)

// scripted is a connection to a server that answers each command by its first words.
func scripted(t *testing.T, capabilities string, answers map[string]string) *conn {
	ours, theirs := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = fmt.Fprint(theirs, "* PREAUTH [CAPABILITY ", capabilities, "] ready\r\n")
		for lines := bufio.NewScanner(theirs); lines.Scan(); {
			tag, command, _ := strings.Cut(lines.Text(), " ")
			for start, answer := range answers {
				if strings.HasPrefix(command, start) {
					_, _ = fmt.Fprint(theirs, answer)
				}
			}
			_, _ = fmt.Fprint(theirs, tag, " OK done\r\n")
		}
	}()
	c := &conn{client: imapclient.New(ours, nil), hangUp: ours.Close, mailboxes: map[string]mailbox{"INBOX": {name: "INBOX", selectable: true}}}
	t.Cleanup(func() { _ = c.Close(); <-done })
	return c
}

func TestAMessageThatAFetchLeavesOutIsNotTakenForRemoved(t *testing.T) {
	c := scripted(t, "IMAP4rev1", map[string]string{
		"EXAMINE":       "* 4 EXISTS\r\n* OK [UIDVALIDITY 7] ok\r\n* OK [UIDNEXT 6] ok\r\n",
		"UID SEARCH":    "* SEARCH 1 3 4 5\r\n",
		"UID FETCH 1:*": "* 2 FETCH (UID 3 RFC822.SIZE 9 INTERNALDATE \"01-Jan-2020 00:00:00 +0000\")\r\n",
	})
	ix, err := c.update("INBOX", index{state{7, 3, 4}, []message{{UID: 1}, {UID: 2}, {UID: 3}}})
	sourcetest.Must(t, err)
	if len(ix.Messages) != 4 || ix.Messages[0].UID != 1 || ix.Messages[1].UID != 3 {
		t.Errorf("got %v, want the messages 1, 3, 4 and 5", ix.Messages)
	}
}

func TestGmailGivesEachMessageOnce(t *testing.T) {
	list := strings.ReplaceAll(`* LIST (\HasNoChildren) "/" "INBOX"
* LIST (\HasChildren \Noselect) "/" "[Gmail]"
* LIST (\All \HasNoChildren) "/" "[Gmail]/T&APw-m Postalar"
* LIST (\HasNoChildren \Important) "/" "[Gmail]/&ANY-nemli"
* LIST (\HasNoChildren \Junk) "/" "[Gmail]/Spam"
* LIST (\HasNoChildren) "/" "R&-D"
`, "\n", "\r\n")
	for _, account := range []struct{ capabilities, root, want string }{
		{"IMAP4rev1 X-GM-EXT-1", "", "[Gmail]/Tüm Postalar"},
		{"IMAP4rev1 X-GM-EXT-1", "R&D", "R&D"},
		{"IMAP4rev1", "", "INBOX, R&D, [Gmail]/Tüm Postalar, [Gmail]/Önemli"},
	} {
		c := scripted(t, account.capabilities, map[string]string{"LIST": list})
		c.root = account.root
		sourcetest.Must(t, c.listMailboxes(nil))
		var synced []string
		for p, box := range c.mailboxes {
			if box.selectable && box.skip == "" && c.mailboxes[source.Parent(p)].skip == "" {
				synced = append(synced, box.name)
			}
		}
		slices.Sort(synced)
		if strings.Join(synced, ", ") != account.want {
			t.Errorf("%+v: got %q", account, synced)
		}
	}
}

func TestAMalformedMailboxNameIsExplainedAndSparesOtherRoots(t *testing.T) {
	const work = "* LIST () \".\" Work.2026\r\n"
	answers := map[string]string{`LIST "" "*"`: work + "* LIST () \".\" \"R&D\"\r\n", `LIST "" "Work*"`: work}
	if err := scripted(t, "IMAP4rev1", answers).listMailboxes(nil); err == nil || !strings.Contains(err.Error(), "rename it") {
		t.Errorf("the whole account gives %v", err)
	}
	c := scripted(t, "IMAP4rev1", answers)
	c.root = "Work/2026"
	if err := c.listMailboxes(nil); err != nil || c.mailboxes[""].name != "Work.2026" {
		t.Errorf("one mailbox gives %v (%v)", c.mailboxes, err)
	}
}

func FuzzNames(f *testing.F) {
	f.Add("INBOX/7-12.eml", '/')
	f.Add("a/b..c", '.')
	f.Add("\x00", '/')
	f.Fuzz(func(t *testing.T, name string, separator rune) {
		if validity, uid, ok := parseFileName(name); ok && !strings.Contains(name, fileName(validity, uid)) {
			t.Errorf("%q is read as %d-%d", name, validity, uid)
		}
		p, _ := new(conn).pathOf(&imap.ListData{Mailbox: name, Delim: separator})
		for segment := range strings.SplitSeq(p, "/") {
			if !remote.IsSegment(segment) {
				t.Errorf("the mailbox %q has the path %q", name, p)
			}
		}
	})
}
