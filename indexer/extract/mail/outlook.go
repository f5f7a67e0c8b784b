package mail

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/rtf"
)

// The ids of the properties of [MS-OXPROPS] that are read.
const (
	propSubject       = 0x0037
	propSent          = 0x0039
	propAuthorName    = 0x0042
	propAuthorAddress = 0x0065
	propHeaders       = 0x007d
	propRecipientKind = 0x0c15
	propSenderName    = 0x0c1a
	propSenderAddress = 0x0c1f
	propDelivered     = 0x0e06
	propBody          = 0x1000
	propRTF           = 0x1009
	propHTML          = 0x1013
	propMessageID     = 0x1035
	propReferences    = 0x1039
	propInReplyTo     = 0x1042
	propName          = 0x3001
	propAddress       = 0x3003
	propAttachment    = 0x3701
	propShortFileName = 0x3704
	propFileName      = 0x3707
	propMime          = 0x370e
	propAttachFlags   = 0x3714
	propSMTPAddress   = 0x39fe
	propInternetPage  = 0x3fde
	propCodePage      = 0x3ffd
	propSenderSMTP    = 0x5d01
	propAuthorSMTP    = 0x5d02
)

// shownInBody is the flag of an attachment that the body shows.
const shownInBody = 4

// ReadOutlook reads an Outlook .msg file as Read does a message.
func ReadOutlook(w *markdown.Writer, data []byte, embed markdown.Embed) error {
	m, err := openOutlook(data)
	if err != nil {
		return fmt.Errorf("the message is damaged (%w)", err)
	}
	w.SetTitle(m.text(propSubject))
	r := &reader{w: w, embed: embed}
	r.outlook(m)
	r.describe(m.header())
	return nil
}

func (r *reader) outlook(m *item) {
	r.head(m.header())
	switch body := m.text(propBody); {
	case strings.TrimSpace(body) != "":
		r.w.Paragraph(body)
	case m.binary(propHTML) != nil:
		text, _ := charset.Decode(m.binary(propHTML), charset.OfCodePage(int(m.number(propInternetPage))))
		r.page(text)
	case m.text(propHTML) != "":
		r.page([]byte(m.text(propHTML)))
	default:
		var page markdown.Writer
		_ = rtf.Read(&page, rtf.Decompress(m.binary(propRTF)))
		r.w.Paragraph(string(page.Text()))
	}
	for _, a := range m.attachments {
		if a.message == nil {
			name := cmp.Or(a.text(propFileName), a.text(propShortFileName), a.text(propName))
			r.attached = r.attached || a.number(propAttachFlags)&shownInBody == 0
			r.attachment(name, a.text(propMime), a.binary(propAttachment))
			continue
		}
		r.attachedMessage()
		r.outlook(a.message)
	}
}

// header returns the header that the message came with, and makes up the fields
// that it lacks from Outlook's own.
func (m *item) header() entity {
	e := parse(bytes.TrimPrefix([]byte(m.text(propHeaders)), []byte("Microsoft Mail Internet Headers Version 2.0")))
	add := func(name, value string) {
		if value != "" {
			e.add(name, []byte(value))
		}
	}
	if subject := m.text(propSubject); subject != "" {
		e.header.Del("Subject") // Outlook lets people edit it
		add("Subject", subject)
	}
	add("From", cmp.Or(m.mailbox(propAuthorName, propAuthorSMTP, propAuthorAddress), m.mailbox(propSenderName, propSenderSMTP, propSenderAddress)))
	for kind, name := range []string{"To", "Cc", "Bcc"} {
		var list []string
		for _, to := range m.recipients {
			if max(to.number(propRecipientKind)&3, 1) == uint64(kind+1) {
				list = append(list, to.mailbox(propName, propSMTPAddress, propAddress))
			}
		}
		add(name, strings.Join(list, ", "))
	}
	if ticks := cmp.Or(m.number(propSent), m.number(propDelivered)); ticks != 0 {
		const ticksPerSecond, from1601To1970 = 1e7, 11644473600
		add("Date", time.Unix(int64(ticks/ticksPerSecond)-from1601To1970, 0).UTC().Format(time.RFC1123Z))
	}
	add("Message-Id", m.text(propMessageID))
	add("In-Reply-To", m.text(propInReplyTo))
	add("References", m.text(propReferences))
	return e
}

// mailbox spells a person as a header does. Exchange's own addresses, which have
// no @, mean nothing to people.
func (m *item) mailbox(nameID, smtpID, addressID uint16) string {
	name, address := m.text(nameID), cmp.Or(m.text(smtpID), m.text(addressID))
	if name = strings.Trim(name, `'"`); strings.Contains(name, ",") {
		name = `"` + name + `"`
	}
	switch {
	case !strings.Contains(address, "@"):
		return name
	case name == "" || name == address:
		return address
	}
	return name + " <" + address + ">"
}
