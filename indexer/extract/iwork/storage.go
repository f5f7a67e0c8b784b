package iwork

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"inseam/indexer/extract/markdown"
)

// The fields of a storage, which is a stretch of text. Each but the first is a
// table of what starts at which UTF-16 offset.
const (
	storageText        = 3
	storageStyles      = 5
	storageAttachments = 9
	storageFootnotes   = 16
	storageDeletions   = 22
)

// storage writes a text's paragraphs, each followed by the tables and boxes that
// are anchored in it. Tracked changes count as accepted.
func (d *document) storage(s object) {
	styles, attachments := starts(s.get(storageStyles)), starts(s.get(storageAttachments))
	footnotes, deletions := starts(s.get(storageFootnotes)), starts(s.get(storageDeletions))
	var paragraph strings.Builder
	var style message
	var anchored []message
	end := func() {
		d.w.Write(markdown.Role{Heading: d.headingLevel(style)}, paragraph.String())
		for _, attachment := range anchored {
			d.drawable(d.once(d.at(attachment).get(1)))
		}
		paragraph.Reset()
		anchored = nil
	}
	offset, deleted := uint64(0), false
	for _, r := range string(slices.Concat(slices.Collect(s.all(storageText))...)) {
		if styles[offset] != nil {
			style = styles[offset]
		}
		if change, ok := deletions[offset]; ok {
			deleted = change != nil
		}
		switch {
		case deleted:
		case attachments[offset] != nil:
			anchored = append(anchored, attachments[offset])
		case footnotes[offset] != nil:
			d.notes = append(d.notes, d.capture(d.once(d.at(footnotes[offset]).get(2))))
			paragraph.WriteString(markdown.Ref(strconv.Itoa(len(d.notes))))
		case r == '\n', r == '\r', r == 0x2029, r == 4, r == 5, r == '\f': // 4 and 5 end a section and a page
			end()
		default:
			paragraph.WriteRune(r)
		}
		offset += uint64(utf16.RuneLen(r))
	}
	end()
}

// starts returns a table's references by their offsets. An entry without one
// ends a range, or for styles repeats the last.
func starts(table message) map[uint64]message {
	if table == nil {
		return nil
	}
	references := map[uint64]message{}
	for entry := range table.all(1) {
		references[entry.number(1)] = entry.get(2)
	}
	return references
}

// headingLevel judges a paragraph style by its identifier, which is in English
// whatever the language of its name. Slides have their own headings.
func (d *document) headingLevel(style message) int {
	const base, name, identifier, parent = 1, 1, 2, 3
	if d.slides > 0 {
		return 0
	}
	for range maxNesting {
		s := d.at(style).get(base)
		if s.get(name) != nil || s == nil {
			_, role, _ := strings.Cut(string(s.get(identifier)), "paragraphstyle-")
			if role == "Heading" {
				return 1
			}
			return max(markdown.HeadingStyle(role), markdown.HeadingStyle(string(s.get(name))))
		}
		style = s.get(parent)
	}
	return 0
}

func (d *document) capture(storage object) string {
	d.depth++
	defer func() { d.depth-- }()
	return d.w.Capture(func() { d.storage(storage) })
}

func (d *document) writeNotes() {
	for i, note := range d.notes {
		d.w.Note(strconv.Itoa(i+1), note)
	}
}
