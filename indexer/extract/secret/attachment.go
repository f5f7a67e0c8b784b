package secret

import (
	"bytes"
	"path"
	"strings"
)

// attachmentHeading comes before an attachment's name in the text of a mail.
const attachmentHeading = "# Attachment: "

func attachmentAnchors() []anchor {
	return []anchor{{literal: attachmentHeading, examine: (*finder).attachment}}
}

// attachment examines the text of an attached file as that of a file of its name.
func (f *finder) attachment(start, nameStart int) {
	if f.syntax != Prose || start < f.attachmentEnd {
		return
	}
	nameEnd := f.skip(nameStart, withinLine, maxHeader)
	name, from := string(f.text[nameStart:nameEnd]), f.skip(nameEnd, space, 4)
	text, _, _ := bytes.Cut(f.text[from:], []byte(attachmentHeading))
	text, _, _ = bytes.Cut(text, []byte("\nFrom: ")) // the next mail of a mailbox
	f.attachmentEnd = from + len(text)
	for _, s := range Find(text, SyntaxOf(name)) {
		f.add(from+s.Start, from+s.End, s.rule)
	}
	// On a disk such a file is skipped whole, since any of its values may be a secret.
	switch name = strings.ToLower(path.Base(strings.TrimSpace(name))); {
	case isEnvironment(Original(name)):
		f.maskAssignments(from, f.attachmentEnd)
	case IsCredentialName(name), path.Ext(name) == ".key" && !bytes.ContainsAny(bytes.TrimSpace(text), " \t"): // not Keynote's
		f.maskLines(from, f.attachmentEnd)
	}
}

func (d *document) maskAssignments(line, end int) {
	for line < end {
		lineEnd := d.skip(line, withinLine, end-line)
		if _, value, _ := bytes.Cut(d.text[line:lineEnd], []byte("=")); !isPlaceholder(value) {
			d.add(lineEnd-len(value), lineEnd, rule{kind: lineValue})
		}
		line = lineEnd + 1
	}
}

func (d *document) maskLines(line, end int) {
	for line < end {
		lineEnd := d.skip(line, withinLine, end-line)
		// The last one may have only the start of the next attachment's heading.
		if value := bytes.Trim(d.text[line:lineEnd], "# "); len(value) > 0 && string(value) != Mark {
			d.add(line, lineEnd, rule{kind: lineValue})
		}
		line = lineEnd + 1
	}
}
