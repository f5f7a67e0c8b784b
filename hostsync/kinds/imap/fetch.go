package imap

import (
	"bytes"
	"cmp"
	"io"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"inseam/storage/model"
)

// maxMessage is past what is ever extracted.
const maxMessage = 257 << 20

var errGone = model.NotFound.Errorf("the message is no longer in its mailbox")

// describe lists at most limit messages of the selected mailbox.
func (c *conn) describe(set imap.NumSet, limit int) (found []message, err error) {
	command := c.client.Fetch(set, &imap.FetchOptions{UID: true, RFC822Size: true, InternalDate: true})
	for m := command.Next(); m != nil; m = command.Next() {
		data, err := m.Collect()
		if err == nil && len(found) < limit {
			described := message{UID: data.UID, Size: cmp.Or(data.RFC822Size, -1), number: m.SeqNum}
			if !data.InternalDate.IsZero() {
				described.Date = data.InternalDate.Unix()
			}
			found = append(found, described)
		}
	}
	return found, refusal(command.Close())
}

// search returns those of the selected mailbox's UIDs that match.
func (c *conn) search(criteria imap.SearchCriteria) (imap.UIDSet, error) {
	found, err := c.client.UIDSearch(&criteria, nil).Wait()
	if err != nil {
		return nil, refusal(err)
	}
	uids, _ := found.All.(imap.UIDSet)
	return uids, nil
}

// find describes one message. A fetch may leave out what the server cannot read
// just now and still end in OK, so only a search proves that it is gone.
func (c *conn) find(uid imap.UID) (message, error) {
	set := imap.UIDSetNum(uid)
	found, err := c.describe(set, 1)
	if err != nil {
		return message{}, err
	}
	if len(found) > 0 {
		return found[0], nil
	}
	present, err := c.search(imap.SearchCriteria{UID: []imap.UIDSet{set}})
	if err == nil && !present.Contains(uid) {
		err = errGone
	}
	return message{UID: uid, Size: -1}, err
}

// download asks for a message by its UID, and returns nil if none comes.
func (c *conn) download(uid imap.UID) ([]byte, error) {
	if c.uidComesLast.Load() {
		return nil, nil
	}
	return c.body(imap.UIDSetNum(uid), uid)
}

// downloadByNumber is for a server that sends the UID after the body, since the
// client library then drops the reply to a UID FETCH. The caller has the
// connection to itself, so that the numbers stay as they are.
func (c *conn) downloadByNumber(uid imap.UID) (body []byte, err error) {
	m, err := c.find(uid)
	if err == nil && m.number != 0 {
		body, err = c.body(imap.SeqSetNum(m.number), uid)
	}
	if err != nil {
		return nil, err
	}
	if len(body) == 0 {
		// This may last, so it must not count as the server being off.
		return nil, model.Forbidden.Errorf("the server lists the message, but sends none of it")
	}
	c.uidComesLast.Store(true)
	return body, nil
}

// body fetches the one message in set. It returns nil unless that has this UID.
func (c *conn) body(set imap.NumSet, uid imap.UID) (body []byte, err error) {
	command := c.client.Fetch(set, &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{{Peek: true}}})
	var sent imap.UID
	for m := command.Next(); m != nil; m = command.Next() {
		for item := m.Next(); item != nil; item = m.Next() {
			switch item := item.(type) {
			case imapclient.FetchItemDataUID:
				sent = item.UID
			case imapclient.FetchItemDataBodySection:
				if item.Literal != nil {
					body, err = readLiteral(item.Literal)
				}
			}
		}
	}
	if sent != uid {
		body = nil
	}
	return body, cmp.Or(refusal(command.Close()), err)
}

func readLiteral(literal imap.LiteralReader) ([]byte, error) {
	if literal.Size() > maxMessage {
		return nil, model.TooLarge.Errorf("the message is over %d MiB", maxMessage>>20)
	}
	body := bytes.NewBuffer(make([]byte, 0, min(literal.Size(), 1<<20)+bytes.MinRead))
	_, err := io.CopyN(body, literal, literal.Size())
	return body.Bytes(), err
}
