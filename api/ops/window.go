package ops

import (
	"bytes"
	"context"
	"strings"
	"unicode/utf8"

	"inseam/query"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// A window has at most this much, however long the document or its lines are.
const (
	windowBytes = 48 << 10
	windowLines = 600
)

// Placing says where in a window its focus lies, in quarters.
type Placing int

// The placings.
const (
	AtStart Placing = 0
	Within  Placing = 1
	AtEnd   Placing = 4
)

// WindowInput names the part of a document that a person is to see.
type WindowInput struct {
	Address, Version string
	// The focus is the start of Line, or where that is 0, Offset.
	Offset, Line int
	Placing      Placing
	// Q, unless empty, is a query whose words are marked.
	Q string
}

// Window is a stretch of a document's text. Offsets count from the text's start,
// and only Marks from the window's.
type Window struct {
	// Text has a line feed at each line's end, even where the document has none.
	Text  string
	Marks []query.Span
	// Start is where Text begins, in line FirstLine of Lines.
	Start, Focus, Size int
	FirstLine, Lines   int
	// Sections are the document's pages, slides or sheets.
	Sections []blob.Section
}

// Window returns the text around a place, at a cost that does not grow with the
// document. It is nil for a document that has no text.
func (s *Reader) Window(ctx context.Context, c Caller, in WindowInput) (*Window, error) {
	record, err := s.recordToRead(ctx, c, in.Address, in.Version)
	if err != nil || !record.HasText() {
		return nil, err
	}
	w, err := storage.Look(s.store, func(v *storage.View) (*Window, error) {
		text, err := v.Blob(record.Text)
		if err == nil && in.Line > 0 {
			in.Offset, err = text.LineOffset(in.Line)
		}
		if err != nil {
			return nil, err
		}
		return cutWindow(text, min(max(in.Offset, 0), text.Size()), in.Placing)
	})
	if err == nil && strings.TrimSpace(in.Q) != "" {
		w.Marks, err = s.query.Marks(ctx, c.Access, in.Q, []byte(w.Text))
	}
	return w, err
}

func (s *Reader) recordToRead(ctx context.Context, c Caller, address, version string) (*model.Record, error) {
	p, err := s.locate(c, "read", model.Read, address)
	if err != nil {
		return nil, err
	}
	return s.current(ctx, c, p, version)
}

func cutWindow(text *blob.Reader, focus int, placing Placing) (*Window, error) {
	w := &Window{Focus: focus, Size: text.Size(), FirstLine: 1, Sections: text.Label().Sections}
	if w.Size == 0 {
		return w, nil
	}
	lines, err := countLines(text)
	if err != nil {
		return nil, err
	}
	w.Lines = lines
	lineEnd := text.LineEnd()
	if w.Size <= windowBytes && w.Lines <= windowLines {
		focus, placing = 0, AtStart
	} else if focus == w.Size {
		placing = AtEnd
	}
	lead, leadLines := windowBytes*int(placing)/int(AtEnd), windowLines*int(placing)/int(AtEnd)
	// Lines are numbered from the start of a block.
	base, line := text.Start(text.BlockAt(min(max(focus-lead, 0), w.Size-1)))
	data, err := text.Range(base, focus-base+windowBytes-lead+utf8.UTFMax)
	if err != nil {
		return nil, err
	}
	start := windowStart(data, focus-base, lead, leadLines, lineEnd)
	end := windowEnd(data, focus-base, windowBytes-lead, windowLines-leadLines, lineEnd)
	w.Text, w.Start, w.FirstLine = string(data[start:end]), base+start, line+bytes.Count(data[:start], []byte{lineEnd})
	w.Text = strings.ReplaceAll(w.Text, string(lineEnd), "\n")
	return w, nil
}

// windowStart goes back from focus, to the start of a line if one is within reach.
func windowStart(data []byte, focus, reach, lines int, lineEnd byte) int {
	floor, start := max(focus-reach, 0), focus
	for ; lines > 0 && start > floor; lines-- {
		before := bytes.LastIndexByte(data[floor:start-1], lineEnd)
		if before < 0 {
			if floor == 0 || start-floor > reach/2 {
				start = floor
			}
			break
		}
		start = floor + before + 1
	}
	return characterAt(data, start)
}

// windowEnd goes on from focus, to the end of a line if one is within reach.
func windowEnd(data []byte, focus, reach, lines int, lineEnd byte) int {
	ceiling, end := min(focus+reach, len(data)), focus
	for ; lines > 0 && end < ceiling; lines-- {
		length := bytes.IndexByte(data[end:ceiling], lineEnd)
		if length < 0 {
			if ceiling == len(data) || ceiling-end > reach/2 {
				end = ceiling
			}
			break
		}
		end += length + 1
	}
	return characterAt(data, end)
}

func characterAt(data []byte, at int) int {
	for at > 0 && at < len(data) && !utf8.RuneStart(data[at]) {
		at--
	}
	return at
}
