package ops

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"inseam/indexer/outline"
	"inseam/query"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// A window has at most this much, however long the document or its lines are.
const (
	windowBytes = 48 << 10
	windowLines = 600
	// A table or code block is known as one for openingReach bytes.
	openingReach = 1 << 20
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
	// Details are those of the state that is shown. Stored says that its bytes are in the
	// store. Without HasText, the rest is empty.
	Details         *Details
	Stored, HasText bool
	Fields          model.Fields
	// Text has a line feed at each line's end, even where the document has none.
	Text  string
	Marks []query.Span
	// Start is where Text begins, in line FirstLine of Lines.
	Start, Focus, Size int
	FirstLine, Lines   int
	// Sections are the document's pages, slides or sheets.
	Sections []blob.Section
	Outline  *outline.Outline
	// Opening is the first lines of the table or code block within which Text starts.
	Opening string
}

// Window returns the text around a place. Once the document's outline is made, its
// cost does not grow with the document.
func (s *Viewer) Window(ctx context.Context, c Caller, in WindowInput) (*Window, error) {
	record, err := s.recordToRead(ctx, c, in.Address, in.Version)
	if err != nil {
		return nil, err
	}
	p, err := s.placeOf(record)
	if err != nil {
		return nil, err
	}
	w := &Window{Details: details(p.host, record), Stored: s.reader.hasOriginal(record), HasText: hasWindows(record, in), Fields: record.Fields}
	if !w.HasText {
		return w, nil
	}
	if err = s.fillWindow(ctx, w, record, in); err == nil && strings.TrimSpace(in.Q) != "" {
		w.Marks, err = s.query.Marks(ctx, c.Access, in.Q, []byte(w.Text))
	}
	return w, err
}

// hasWindows reports whether a record has text to show. Only the present state of a long text has parts.
func hasWindows(r *model.Record, in WindowInput) bool {
	return r.HasText() || r.InParts() && in.Version == ""
}

func (s *Viewer) fillWindow(ctx context.Context, w *Window, record *model.Record, in WindowInput) error {
	v := s.store.View()
	defer v.Close()
	text, err := v.Text(record)
	if err == nil && in.Line > 0 {
		in.Offset, err = text.LineOffset(in.Line)
	}
	if err != nil {
		return err
	}
	if w.Outline, err = s.reader.outline(ctx, record, text); err != nil {
		return err
	}
	if err := w.cut(text, min(max(in.Offset, 0), text.Size()), in.Placing); err != nil || w.Start == 0 {
		return err
	}
	return w.findOpening(text, outline.SyntaxOf(record.Mime))
}

func (w *Window) findOpening(text *storage.Text, syntax outline.Syntax) error {
	switch syntax {
	case outline.Delimited:
		head, err := text.Range(0, min(w.Start, windowBytes))
		if header, _, whole := bytes.Cut(head, []byte{text.LineEnd()}); whole {
			w.Opening = string(header) + "\n"
		}
		return err
	case outline.Markdown, outline.Mail:
		from := 0
		if n := w.Outline.At(w.Start); n >= 0 {
			from = w.Outline.Sections[n].Start
		}
		before, err := text.Range(from, min(w.Start-from, openingReach))
		if opening := outline.Opening(before, text.LineEnd()); len(opening) <= windowBytes {
			w.Opening = string(opening)
		}
		return err
	}
	return nil
}

func (w *Window) cut(text *storage.Text, focus int, placing Placing) error {
	w.Focus, w.Size, w.FirstLine, w.Sections = focus, text.Size(), 1, text.Label().Sections
	if w.Size == 0 {
		return nil
	}
	lines, err := text.Lines()
	if err != nil {
		return err
	}
	w.Lines = lines
	lineEnd := text.LineEnd()
	if w.Size <= windowBytes && w.Lines <= windowLines {
		focus, placing = 0, AtStart
	} else if focus == w.Size {
		placing = AtEnd
	}
	lead, leadLines := windowBytes*int(placing)/int(AtEnd), windowLines*int(placing)/int(AtEnd)
	// A little more is read before the window, or its start would pass for the text's.
	base := max(focus-lead-utf8.UTFMax, 0)
	line, lineErr := text.LineAt(base)
	data, err := text.Range(base, focus-base+windowBytes-lead+utf8.UTFMax)
	if err = cmp.Or(err, lineErr); err != nil {
		return err
	}
	start := windowStart(data, focus-base, lead, leadLines, lineEnd)
	end := windowEnd(data, focus-base, windowBytes-lead, windowLines-leadLines, lineEnd)
	w.Text, w.Start, w.FirstLine = string(data[start:end]), base+start, line+bytes.Count(data[:start], []byte{lineEnd})
	w.Text = strings.ReplaceAll(w.Text, string(lineEnd), "\n")
	return nil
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
