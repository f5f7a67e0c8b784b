package ops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"inseam/indexer/outline"
	"inseam/indexer/schema"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// namesakesListed is how many other sections of the same name a read tells of.
const namesakesListed = 10

var errNoLines = model.Invalid.Errorf("these bytes have no lines; page through them with offset")

// part reads what in asks for from a record that was found at p.
func (s *Reader) part(ctx context.Context, p place, r *model.Record, in ReadInput) (out *ReadResult, err error) {
	if in.Version == "" {
		if p, err = s.placeOf(r); err != nil {
			return nil, err
		}
	}
	out = &ReadResult{Address: s.address(p), Mime: r.Mime, Source: "index", ETag: r.ETag(), SyncedAt: shown(r.SyncedAt), place: p}
	unscanned := !r.HasText() && !r.Masked() && p.host.Masks(r.Path)
	switch {
	case r.InParts() && !in.Raw && in.Version == "":
		return out, s.readText(ctx, r, in, out)
	case r.InParts() && !in.byPart():
		return out, s.readLongSource(ctx, r, in, out)
	case r.HasMembers && !in.Raw && in.Version == "":
		return out, s.readMembers(r, in, out)
	case r.Hidden != 0:
		return nil, model.Forbidden.Errorf("a rule hides some of what this file holds; read its members, without raw")
	case r.HasText() && !in.Raw:
		return out, s.readText(ctx, r, in, out)
	case in.byPart():
		return nil, model.Invalid.Errorf("this document has no text, and so no pages or sections: %s", r.Reason)
	case r.Masked() && r.MaskedSource.IsZero():
		return nil, errUnmaskable
	case in.byLine() && (!r.Textual || r.ShownSource().IsZero() || unscanned):
		return nil, errNoLines
	case unscanned:
		return out, s.readUnscanned(ctx, r, in, out)
	case r.ShownSource().IsZero():
		return out, s.readHost(ctx, r, in, out)
	}
	return out, s.readSource(r, in, out)
}

func (s *Reader) readText(ctx context.Context, r *model.Record, in ReadInput, out *ReadResult) error {
	v := s.store.View()
	defer v.Close()
	text, err := v.Text(r)
	if err != nil {
		return err
	}
	o, err := s.outline(ctx, r, text)
	if err != nil {
		return err
	}
	label, within := text.Label(), outline.Span{End: text.Size()}
	if in.Page != 0 {
		within, err = pageSpan(label, in.Page, text.Size())
	} else if in.Section != "" {
		within, out.Note, err = sectionSpan(o, in.Section)
	}
	if err != nil {
		return err
	}
	if doubt := r.Fields.Get(schema.Encoding); doubt != "" {
		out.Note = strings.TrimSpace(out.Note + " The file's encoding is " + doubt + ".")
	}
	if r.InParts() && r.Extractor == "" {
		out.Note = strings.TrimSpace(out.Note + " The file has just changed and is still being read, so some of this may be its earlier text.")
	}
	asked, err := bounds(text, in, within)
	if err != nil {
		return err
	}
	if asked.Start, err = characterStart(text, asked.Start); err != nil {
		return err
	}
	out.extracted, out.Page = true, cmp.Or(in.Page, label.SectionAt(asked.Start).Page)
	if !o.OnlyPages {
		out.Section = sectionPath(o, r, o.At(asked.Start))
	}
	return out.fillFrom(text, in, asked, within.End, true)
}

func (s *Reader) readSource(r *model.Record, in ReadInput, out *ReadResult) error {
	v := s.store.View()
	defer v.Close()
	source, err := v.BlobText(r.ShownSource())
	if err != nil {
		return err
	}
	return out.fillFromSource(source, in, r.Textual)
}

func (out *ReadResult) fillFromSource(source *storage.Text, in ReadInput, textual bool) error {
	asked, err := bounds(source, in, outline.Span{End: source.Size()})
	if err != nil {
		return err
	}
	return out.fillFrom(source, in, asked, source.Size(), textual)
}

func (s *Reader) readHost(ctx context.Context, r *model.Record, in ReadInput, out *ReadResult) error {
	if int64(in.Offset) > r.Size {
		return pastEnd(in.Offset, int(r.Size))
	}
	data, err := s.syncer.Fetch(ctx, r, int64(in.Offset), out.room(in)+utf8.UTFMax)
	out.Source = "host"
	out.fill(data, in, in.Offset, in.Offset+len(data), r.Textual)
	return err
}

func pastEnd(offset, size int) error {
	return model.Invalid.Errorf("offset %d is past the end, which is at %d", offset, size)
}

func pageSpan(label blob.Label, page, size int) (outline.Span, error) {
	last := lastPage(label)
	switch {
	case last == 0:
		return outline.Span{}, model.Invalid.Errorf("this document has no pages; read it by section or line")
	case page > last:
		return outline.Span{}, model.Invalid.Errorf("page %d is past the last, which is %d", page, last)
	}
	start := func(page int) int {
		if i := slices.IndexFunc(label.Sections, func(s blob.Section) bool { return s.Page >= page }); i >= 0 {
			return label.Sections[i].Offset
		}
		return size
	}
	return outline.Span{Start: start(page), End: start(page + 1)}, nil
}

// sectionSpan returns the section that a name fits best, with a note if others fit too.
func sectionSpan(o *outline.Outline, name string) (span outline.Span, note string, err error) {
	found, err := findSection(o, name)
	if err != nil {
		return span, "", err
	}
	var lines []int
	for _, n := range found[1:min(len(found), 1+namesakesListed)] {
		lines = append(lines, o.Sections[n].Line)
	}
	if lines != nil {
		note = fmt.Sprintf("%d sections fit that name. Others start at the lines %v.", len(found), lines)
	}
	return o.Sections[found[0]].Span, note, nil
}

// bounds returns the bytes that in asks for within a span, before any limit on size.
func bounds(r *storage.Text, in ReadInput, within outline.Span) (asked outline.Span, err error) {
	if in.Offset > within.End {
		return asked, pastEnd(in.Offset, within.End)
	}
	asked = outline.Span{Start: max(in.Offset, within.Start), End: within.End}
	first := cmp.Or(in.Line, 1)
	if in.Line != 0 {
		asked.Start, err = r.LineOffset(first)
	}
	if in.Lines != 0 && err == nil {
		asked.End, err = r.LineOffset(first + in.Lines)
	}
	return asked, err
}

// characterStart moves an offset back to the start of the character that it is in.
func characterStart(r *storage.Text, offset int) (int, error) {
	if offset == 0 {
		return 0, nil
	}
	from := max(offset-utf8.UTFMax, 0)
	around, err := r.Range(from, offset-from+1)
	return from + characterAt(around, offset-from), err
}

// room is how much the content may take: bytes where the call names a limit, and
// otherwise JSON, besides what the result has already.
func (out *ReadResult) room(in ReadInput) int {
	switch {
	case in.MaxBytes != 0:
		return in.MaxBytes
	case in.Line != 0 && in.Lines == 0:
		return lineReadBytes
	}
	return max(resultBytes-in.reserved-jsonLen(out)-len(`,"line":1000000000,"next":1000000000000,"base64":""`), lineReadBytes)
}

func (out *ReadResult) fillFrom(r *storage.Text, in ReadInput, asked outline.Span, end int, textual bool) error {
	data, err := r.Range(asked.Start, min(asked.End-asked.Start, out.room(in)+utf8.UTFMax))
	if err != nil {
		return err
	}
	out.fill(data, in, asked.Start, end, textual)
	if out.Text != nil {
		out.Line, err = r.LineAt(asked.Start)
	}
	return err
}

// fill sets the content from as much of data as fits. Data lies at start, in a
// document or part that ends at end. Original bytes are given as text only where
// that loses nothing.
func (out *ReadResult) fill(data []byte, in ReadInput, start, end int, textual bool) {
	room := out.room(in)
	text := wholeCharacters(data, room)
	if out.extracted || textual && utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		if in.MaxBytes == 0 {
			text = text[:encodedPrefix(string(text), room)]
			// Whole lines are worth up to half of the room.
			if last := bytes.LastIndexByte(text, blob.LineEnd(text)); len(text) < len(data) && last >= len(text)/2 {
				text = text[:last+1]
			}
		}
		data, out.Text = text, new(string(text))
	} else {
		if in.MaxBytes == 0 {
			room = base64.StdEncoding.DecodedLen(room)
		}
		data = data[:min(len(data), room)]
		out.Base64 = new(base64.StdEncoding.EncodeToString(data))
	}
	if next := start + len(data); next < end {
		out.Truncated, out.Next = true, next
	}
}

// wholeCharacters cuts text to at most limit bytes, but leaves one character so
// that paging always advances.
func wholeCharacters(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	limit = characterAt(text, limit)
	if limit == 0 {
		_, limit = utf8.DecodeRune(text)
	}
	return text[:limit]
}
