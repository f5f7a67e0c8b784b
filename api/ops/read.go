package ops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"time"
	"unicode/utf8"

	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	defaultRead = 64 << 10
	// MaxRead is the most that one read gives, in bytes.
	MaxRead = 256 << 10
)

// ReadInput names a part of one document.
type ReadInput struct {
	Address  string `json:"address"`
	MaxBytes int    `json:"maxBytes,omitempty" range:"1-262144" default:"65536"`
	Offset   int    `json:"offset,omitempty" range:"0-" doc:"Byte to start at: the last result's next"`
	Line     int    `json:"line,omitempty" range:"1-" doc:"Line to start at, such as a hit's meta.line"`
	Lines    int    `json:"lines,omitempty" range:"1-" doc:"How many lines"`
	Raw      bool   `json:"raw,omitempty" doc:"The original bytes (HTML source, say) rather than the extracted text"`
	Version  string `json:"version,omitempty" doc:"The etag of an earlier version, from get"`
}

// ReadResult has exactly one of Text and Base64.
type ReadResult struct {
	Address   string    `json:"address"`
	Mime      string    `json:"mime"`
	Source    string    `json:"source"`
	ETag      string    `json:"etag"`
	SyncedAt  time.Time `json:"syncedAt"`
	Truncated bool      `json:"truncated"`
	Next      int       `json:"next,omitempty"`
	Text      *string   `json:"text,omitempty"`
	Base64    *string   `json:"base64,omitempty"`
}

// Read returns a part of a document's text, or of its bytes.
func (s *Reader) Read(ctx context.Context, c Caller, in ReadInput) (*ReadResult, error) {
	if in.Offset != 0 && (in.Line != 0 || in.Lines != 0) {
		return nil, model.Invalid.Errorf("give offset, or line and lines, but not both")
	}
	in.MaxBytes = cmp.Or(in.MaxBytes, defaultRead)
	p, err := s.locate(c, "read", model.Read, in.Address)
	if err != nil {
		return nil, err
	}
	record, err := s.current(ctx, c, p, in.Version)
	if err != nil {
		return nil, err
	}
	out, err := s.part(ctx, record, in)
	if errors.Is(err, blob.ErrDamaged) && in.Version == "" && s.syncer.Repair(ctx, record) == nil {
		if record, err = s.readable(c, p, ""); err == nil {
			out, err = s.part(ctx, record, in)
		}
	}
	if err != nil {
		return nil, err
	}
	if in.Version == "" {
		if p, err = s.placeOf(record); err != nil {
			return nil, err
		}
	}
	out.Address, out.Mime, out.ETag, out.SyncedAt = s.address(p), record.Mime, record.ETag(), shown(record.SyncedAt)
	s.auditLookup(c, "read", p, "")
	return out, nil
}

// current is readable, after a look at the host where that is cheap.
func (s *Reader) current(ctx context.Context, c Caller, p place, version string) (*model.Record, error) {
	record, err := s.readable(c, p, version)
	if err != nil || version != "" {
		return record, err
	}
	if err := s.syncer.Refresh(ctx, record.Host, record.Path); err != nil {
		return nil, err
	}
	return s.readable(c, p, "")
}

// readable returns the record that a read of p is about.
func (s *Reader) readable(c Caller, p place, version string) (*model.Record, error) {
	v := s.store.View()
	defer v.Close()
	if version != "" {
		return s.version(v, c, p, version)
	}
	t := forwards{v, c, model.Read, p.host}
	record, forward, err := t.at(p.path)
	if forward != nil {
		record, forward, err = t.follow(forward)
	}
	switch {
	case err != nil || record != nil:
		return record, err
	case forward != nil:
		return nil, model.NotFound.Errorf("%s was deleted; `get` lists any versions that are kept", s.address(p))
	}
	return nil, s.notFound(p)
}

func (s *Reader) part(ctx context.Context, r *model.Record, in ReadInput) (*ReadResult, error) {
	extracted := r.HasText() && !in.Raw
	key := r.Source
	if extracted {
		key = r.Text
	}
	if (in.Line != 0 || in.Lines != 0) && !extracted && (!r.Textual || key.IsZero()) {
		return nil, model.Invalid.Errorf("these bytes have no lines; page through them with offset")
	}
	if key.IsZero() {
		return s.fromHost(ctx, r, in)
	}
	v := s.store.View()
	defer v.Close()
	reader, err := v.Blob(key)
	if err != nil {
		return nil, err
	}
	start, end, err := bounds(reader, in)
	if err != nil {
		return nil, err
	}
	if extracted {
		if start, err = characterStart(reader, start); err != nil {
			return nil, err
		}
	}
	data, err := reader.Range(start, min(end-start, in.MaxBytes+utf8.UTFMax))
	out := page(data, start, reader.Size(), in.MaxBytes, extracted, r.Textual)
	out.Source = "index"
	return out, err
}

func (s *Reader) fromHost(ctx context.Context, r *model.Record, in ReadInput) (*ReadResult, error) {
	if int64(in.Offset) > r.Size {
		return nil, pastEnd(in.Offset, int(r.Size))
	}
	data, err := s.syncer.Fetch(ctx, r, int64(in.Offset), in.MaxBytes+utf8.UTFMax)
	if err != nil {
		return nil, err
	}
	out := page(data, in.Offset, in.Offset+len(data), in.MaxBytes, false, r.Textual)
	out.Source = "host"
	return out, nil
}

func pastEnd(offset, size int) error {
	return model.Invalid.Errorf("offset %d is past the end, which is at %d", offset, size)
}

// bounds returns the range of bytes that in asks for, before MaxBytes applies.
func bounds(r *blob.Reader, in ReadInput) (start, end int, err error) {
	if in.Offset > r.Size() {
		return 0, 0, pastEnd(in.Offset, r.Size())
	}
	if in.Line == 0 && in.Lines == 0 {
		return in.Offset, r.Size(), nil
	}
	first := cmp.Or(in.Line, 1)
	if start, err = r.LineOffset(first); err != nil || in.Lines == 0 {
		return start, r.Size(), err
	}
	end, err = r.LineOffset(first + in.Lines)
	return start, end, err
}

// characterStart moves an offset back to the start of the character that it is in.
func characterStart(r *blob.Reader, offset int) (int, error) {
	for offset > 0 && offset < r.Size() {
		at, err := r.Range(offset, 1)
		if err != nil || utf8.RuneStart(at[0]) {
			return offset, err
		}
		offset--
	}
	return offset, nil
}

// page cuts data, which starts at offset start of size bytes, down to limit.
// Original bytes are given as text only where that loses nothing.
func page(data []byte, start, size, limit int, extracted, textual bool) *ReadResult {
	out := new(ReadResult)
	if text := wholeCharacters(data, limit); extracted || textual && utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		data, out.Text = text, new(string(text))
	} else {
		data = data[:min(len(data), limit)]
		out.Base64 = new(base64.StdEncoding.EncodeToString(data))
	}
	if end := start + len(data); end < size {
		out.Truncated, out.Next = true, end
	}
	return out
}

// wholeCharacters cuts text to at most limit bytes, but leaves one character so
// that paging always advances.
func wholeCharacters(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	if limit = characterAt(text, limit); limit == 0 {
		_, limit = utf8.DecodeRune(text)
	}
	return text[:limit]
}
