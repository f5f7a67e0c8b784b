package mail

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	netmail "net/mail"
	"regexp"
	"strings"
	"time"

	"inseam/indexer/extract/secret"
	"inseam/indexer/schema"
	"inseam/storage/model"
)

// maxRecipients bounds the addresses that are kept of one header.
const maxRecipients = 200

// FieldsOfText returns what a mail's extracted text tells of its fields. That has no
// message ids, so its thread goes by the subject.
func FieldsOfText(text []byte) model.Fields {
	fields := parse(text).fields()
	if bytes.Contains(text, []byte("\n## Attachment: ")) || bytes.Contains(text, []byte("\n## Attached message")) {
		fields = fields.With(schema.Has, schema.Attachment)
	}
	return fields
}

// describe gives the document the fields of the message that was read.
func (r *reader) describe(m entity) {
	fields := m.fields()
	if r.attached {
		fields = fields.With(schema.Has, schema.Attachment)
	}
	r.w.AddFields(fields)
}

// fields returns those that a message's header gives.
func (e entity) fields() model.Fields {
	f := model.Fields("").With(schema.Type, schema.Mail).With(schema.From, e.mailboxes("From")...)
	for _, name := range []string{"To", "Cc", "Bcc"} {
		f = f.With(schema.To, e.mailboxes(name)...)
	}
	if date, ok := parseDate(e.header.Get("Date")); ok {
		f = f.With(schema.Date, date.Format(time.RFC3339))
	}
	own := e.firstID("Message-Id")
	root := cmp.Or(e.firstID("References"), e.firstID("In-Reply-To"), own)
	if root == "" {
		// A guess at a password in the subject could be checked against its hash.
		root = strings.ToLower(replyMarks.ReplaceAllString(secret.MaskString(e.field("Subject")), ""))
	}
	return f.With(schema.Thread, shortID(root)).With(schema.Message, shortID(own))
}

var (
	replyMarks = regexp.MustCompile(`^(?i)((re|fwd?|aw|wg|sv|tr)(\[\d+\])? ?:\s*)+`)
	messageID  = regexp.MustCompile(`<([^<>]+)>`)
	// A mailbox ends at a comma that is outside quotes, comments and angle brackets.
	mailbox = regexp.MustCompile(`("(\\.|[^"\\])*"|\([^()]*\)|<[^<>]*>|[^,;])+`)
)

func (e entity) firstID(name string) string {
	value := e.header.Get(name)
	if id := messageID.FindStringSubmatch(value); id != nil {
		return strings.Join(strings.Fields(id[1]), "")
	}
	if strings.Contains(value, "@") && !strings.Contains(value, " ") {
		return value
	}
	return ""
}

// shortID stands for a message id, which is long and tells a reader nothing.
func shortID(id string) string {
	if id == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:6])
}

// mailboxes returns each person of a header as it is written, since real ones are
// too often malformed for a strict parser.
func (e entity) mailboxes(name string) (people []string) {
	value := e.header.Get(name)
	if name == "From" || !strings.ContainsAny(value, ",;") {
		return []string{strings.ReplaceAll(e.readable(value), `"`, "")}
	}
	for _, person := range mailbox.FindAllString(value, maxRecipients) {
		people = append(people, strings.TrimSpace(strings.ReplaceAll(e.readable(person), `"`, "")))
	}
	return people
}

// otherDates are what programs write in place of the standard's form.
var otherDates = []string{time.RFC3339, time.ANSIC, time.UnixDate, "Mon, 2 Jan 2006 15:04:05", "2 Jan 2006 15:04:05", time.DateTime}

// zones spells out the names that RFC 5322 gives a meaning. Package time takes them for UTC.
var zones = strings.NewReplacer(
	" EDT", " -0400", " EST", " -0500", " CDT", " -0500", " CST", " -0600", " MDT", " -0600", " MST", " -0700", " PDT", " -0700", " PST", " -0800",
)

func parseDate(value string) (date time.Time, ok bool) {
	date, err := netmail.ParseDate(zones.Replace(value))
	for i := 0; err != nil && i < len(otherDates); i++ {
		date, err = time.Parse(otherDates[i], value)
	}
	return date, err == nil && date.Unix() > 0
}
