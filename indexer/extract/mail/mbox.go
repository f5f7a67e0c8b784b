package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"inseam/indexer/extract/archive"
	"inseam/indexer/extract/markdown"
	"inseam/storage/blob"
)

const (
	// heldSize is how much of a message is in memory before it is visited.
	heldSize = 1 << 20
	// lookAhead holds a separator and the name of the field after it.
	lookAhead = 2 << 10
	// expunged is Thunderbird's mark on a deleted message that is still in the file.
	expunged = 0x8
)

// ReadBox writes the messages of an attached mbox, each a section named by its subject.
func ReadBox(w *markdown.Writer, data []byte, embed markdown.Embed) error {
	number := 0
	return Messages(bytes.NewReader(asSent(data)), func(m archive.Member) error {
		message, err := io.ReadAll(m.Content)
		e := parse(message)
		number++
		subject := markdown.Title(e.field("Subject"))
		w.Section(number, subject, cmp.Or(subject, "(no subject)"))
		(&reader{w: w, embed: embed}).message(e)
		return cmp.Or(err, w.Err())
	})
}

// Messages walks an mbox. A message is named by its day and a digest of its id, which
// neither other messages nor a mail program's flags change.
func Messages(r io.Reader, visit archive.Visit) error {
	box := &splitter{r: bufio.NewReaderSize(r, 64<<10), lineStart: true}
	head, _ := box.r.Peek(lookAhead) // The first message reports any error.
	box.lineEnd = blob.LineEnd(head)
	var held bytes.Buffer
	for box.err == nil {
		received := box.next()
		held.Reset()
		_, err := held.ReadFrom(io.LimitReader(box, heldSize))
		if err != nil {
			return err
		}
		header := parse(held.Bytes())
		if flags, _ := strconv.ParseUint(header.header.Get("X-Mozilla-Status"), 16, 16); flags&expunged == 0 && header.header.Len() > 0 {
			m := describe(header, received)
			m.Size, m.Content = int64(held.Len()), io.MultiReader(&held, box)
			if held.Len() == heldSize {
				m.Size = -1
			}
			if err := visit(m); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, box); err != nil {
			return err
		}
	}
	return nil
}

func describe(e entity, received time.Time) archive.Member {
	h, m, day := e.header, archive.Member{Mime: "message/rfc822", Modified: received}, "undated"
	if date, ok := parseDate(h.Get("Date")); ok {
		day = date.Format("2006-01-02")
		// Spam is dated ahead to stay on top, and then counts as sent when it came.
		if received.IsZero() || date.Before(received.Add(24*time.Hour)) {
			m.Modified = date
		}
	}
	id := sha256.Sum256([]byte(cmp.Or(h.Get("Message-Id"), h.Get("Date")+h.Get("From")+h.Get("To")+h.Get("Subject"))))
	m.Name = fmt.Sprintf("%s-%x.eml", day, id[:5])
	return m
}

// splitter reads one message of an mbox at a time, without its separator.
type splitter struct {
	r       *bufio.Reader
	lineEnd byte
	// line is what is left of the line that was last read.
	line []byte
	// blank is an empty line that is held back, since the one before a separator is no part of the message.
	blank            []byte
	lineStart, ended bool
	err              error
}

// next starts a message, and returns the time in its separator, if it has one.
func (b *splitter) next() (received time.Time) {
	if start, _ := b.r.Peek(lookAhead); bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("From ")) {
		_, _ = b.r.Discard(bytes.Index(start, []byte("From "))) // They were peeked at.
		b.readLine()
		received = separatorTime(string(b.line))
	}
	b.line, b.blank, b.ended = nil, nil, false
	return received
}

func separatorTime(line string) time.Time {
	words := strings.Fields(line)
	for _, layout := range []string{"Mon Jan 2 15:04:05 2006", "Mon Jan 2 15:04:05 -0700 2006"} {
		if at, err := time.Parse(layout, strings.Join(words[min(len(words), 2):], " ")); err == nil {
			return at
		}
	}
	return time.Time{}
}

func (b *splitter) Read(p []byte) (n int, err error) {
	for n < len(p) && (len(b.line) > 0 || b.advance()) {
		copied := copy(p[n:], b.line)
		b.line, n = b.line[copied:], n+copied
	}
	switch {
	case n > 0 || len(p) == 0:
		return n, nil
	case b.err != nil && !errors.Is(b.err, io.EOF):
		return 0, b.err
	}
	return 0, io.EOF
}

// advance reports whether the message has more, and reads that into line.
func (b *splitter) advance() bool {
	if b.ended = b.ended || b.err != nil || b.lineStart && b.atSeparator(); b.ended {
		return false
	}
	if _, err := b.r.Peek(1); err == nil && b.blank != nil {
		b.line, b.blank = b.blank, nil
		return true
	}
	whole := b.lineStart
	b.readLine()
	switch {
	case !whole:
	case string(b.line) == "\n", string(b.line) == "\r\n":
		b.line, b.blank = nil, bytes.Clone(b.line)
	case bytes.HasPrefix(b.line, []byte(">From ")):
		b.line = b.line[1:]
	}
	return true
}

func (b *splitter) readLine() {
	b.line, b.err = b.r.ReadSlice(b.lineEnd)
	if b.lineStart = b.err == nil; b.lineStart {
		b.line[len(b.line)-1] = '\n'
	}
	if errors.Is(b.err, bufio.ErrBufferFull) {
		b.err = nil
	}
}

// atSeparator looks at the next line. Not every writer escapes a body's "From " lines,
// so a separator must also have a time, and a header field after it.
func (b *splitter) atSeparator() bool {
	start, err := b.r.Peek(len("From "))
	if string(start) == "From " {
		start, err = b.r.Peek(lookAhead)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		b.err = err
		return true
	}
	line, rest, _ := bytes.Cut(start, []byte{b.lineEnd})
	_, field := fieldName(rest)
	return field && bytes.HasPrefix(line, []byte("From ")) && (bytes.Contains(line, []byte(":")) || len(bytes.Fields(line)) <= 2)
}
