// Package mail reads single messages, also as Apple Mail and Outlook save them,
// and mbox files. Mail is often malformed, so
// whatever can be read of a message is, and none of it fails.
package mail

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/emersion/go-message/textproto"

	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/web"
	"inseam/storage/blob"
)

const maxNesting = 30

type reader struct {
	w     *markdown.Writer
	embed markdown.Embed
	depth int
	// attached says that it has met an attachment.
	attached bool
}

// Read writes a message's main headers, its body and its attachments' text.
// Its subject is the title.
func Read(w *markdown.Writer, data []byte, embed markdown.Embed) error {
	m := parse(asSent(data))
	w.SetTitle(m.field("Subject"))
	r := &reader{w: w, embed: embed}
	r.message(m)
	r.describe(m)
	return nil
}

// asSent undoes what an editor or an old Mac made of a saved message.
func asSent(data []byte) []byte {
	if charset.Wide(data) {
		data, _ = charset.Decode(data, "")
	}
	if blob.LineEnd(data) == '\r' {
		return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data
}

func (r *reader) message(m entity) {
	r.head(m)
	r.entity(m)
}

func (r *reader) head(m entity) {
	var head strings.Builder
	for _, name := range []string{"Subject", "From", "To", "Cc", "Bcc", "Date"} {
		if value := m.field(name); value != "" {
			head.WriteString(name + ": " + value + "\n")
		}
	}
	r.w.Paragraph(head.String())
}

func (r *reader) entity(e entity) {
	if r.depth++; r.depth <= maxNesting && r.w.Err() == nil {
		r.content(e)
	}
	r.depth--
}

func (r *reader) content(e entity) {
	kind, parameters := e.parsed("Content-Type")
	disposition, _ := e.parsed("Content-Disposition")
	name := e.fileName()
	switch {
	case kind == "multipart/encrypted", strings.HasSuffix(kind, "pkcs7-mime"):
		r.w.Paragraph("(The body is encrypted or sealed.)")
	case strings.HasSuffix(kind, "-signature"):
	case strings.HasPrefix(kind, "multipart/"):
		r.multipart(e, kind, parameters["boundary"])
	case kind == "message/rfc822", kind == "message/global":
		r.attachedMessage()
		r.message(parse(e.decoded()))
	case name != "" || disposition == "attachment":
		data := e.decoded()
		if strings.HasPrefix(kind, "text/") && parameters["charset"] != "" {
			data, _ = charset.Decode(data, parameters["charset"])
		}
		// A picture that the body shows, such as a logo, is no attachment to a reader.
		r.attached = r.attached || disposition == "attachment" || !strings.HasPrefix(kind, "image/") || !e.header.Has("Content-Id")
		r.attachment(name, kind, data)
	case kind == "text/html":
		text, _ := charset.Decode(e.decoded(), parameters["charset"])
		r.page(text)
	case kind == "text/css", kind == "text/javascript": // parts of a saved web page
	case kind == "text/plain", !strings.Contains(kind, "/"):
		text, _ := charset.Decode(e.decoded(), parameters["charset"])
		r.w.Paragraph(unflow(string(text), parameters))
	default:
		r.w.Paragraph(r.embed("", kind, e.decoded()))
	}
}

func (r *reader) attachment(name, kind string, data []byte) {
	r.w.Paragraph("## Attachment: " + markdown.Line(name))
	r.w.Paragraph(r.embed(name, kind, data))
}

func (r *reader) attachedMessage() {
	r.attached = true
	r.w.Paragraph("## Attached message")
}

// page writes a body in HTML.
func (r *reader) page(html []byte) {
	var page markdown.Writer // apart, since its title is not the mail's
	web.ReadMailBody(&page, html)
	r.w.Paragraph(string(page.Text()))
}

// unflow rejoins the words that format=flowed broke at the ends of lines.
func unflow(text string, parameters map[string]string) string {
	if !strings.EqualFold(parameters["delsp"], "yes") {
		return text
	}
	return strings.NewReplacer(" \r\n", "", " \n", "").Replace(text)
}

func (r *reader) multipart(e entity, kind, boundary string) {
	var parts []entity
	for all := textproto.NewMultipartReader(bytes.NewReader(e.body), boundary); boundary != ""; {
		part, err := all.NextPart()
		if err != nil {
			break
		}
		body, _ := io.ReadAll(part) // a message that was cut off keeps its start
		if kind == "multipart/digest" && !part.Header.Has("Content-Type") {
			part.Header.Set("Content-Type", "message/rfc822")
		}
		parts = append(parts, entity{part.Header, body})
	}
	if len(parts) == 0 {
		text, _ := charset.Decode(e.body, "")
		r.w.Paragraph(string(text))
	}
	if kind != "multipart/alternative" {
		for _, part := range parts {
			r.entity(part)
		}
		return
	}
	// Alternatives say the same, so only the one that a mail program would
	// show is read, unless it is blank.
	slices.SortStableFunc(parts, func(a, b entity) int { return cmp.Compare(b.richness(), a.richness()) })
	before := len(r.w.Text())
	for _, part := range parts {
		if len(r.w.Text()) == before || part.fileName() != "" {
			r.entity(part)
		}
	}
}
