package mail

import (
	"bytes"
	"cmp"
	"iter"

	"inseam/indexer/extract/markdown"
)

// ReadBox writes the messages of an mbox, each a section named by its subject.
func ReadBox(w *markdown.Writer, data []byte, embed markdown.Embed) error {
	r, number, subject := reader{w: w, embed: embed}, 0, ""
	for message := range messages(asSent(data)) {
		number++
		m := parse(bytes.ReplaceAll(message, []byte("\n>From "), []byte("\nFrom ")))
		subject = markdown.Title(m.field("Subject"))
		w.Section(number, subject, cmp.Or(subject, "(no subject)"))
		r.message(m)
		if err := w.Err(); err != nil {
			return err
		}
	}
	if number == 1 {
		w.SetTitle(subject) // a saved message, with its separator
	}
	return nil
}

// messages splits an mbox. Not every writer escapes a body's "From " lines, so
// a separator must also have a time, and a header field after it.
func messages(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start, offset, candidate := 0, 0, 0
		for line := range bytes.Lines(data) {
			if candidate > start {
				if _, ok := fieldName(line); ok {
					if !yield(data[start:candidate]) {
						return
					}
					start = candidate
				}
			}
			candidate = 0
			if bytes.HasPrefix(line, []byte("From ")) && (bytes.Contains(line, []byte(":")) || len(bytes.Fields(line)) <= 2) {
				candidate = offset
			}
			offset += len(line)
		}
		yield(data[start:])
	}
}
