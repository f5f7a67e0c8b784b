package ops

import (
	"context"
	"errors"
	"time"

	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	// lineReadBytes is the default for a read at a line, as JSON.
	lineReadBytes = 4 << 10
	// MaxRead is the most that one read gives, in bytes.
	MaxRead = 256 << 10
)

// ReadInput names a part of one document.
type ReadInput struct {
	Address  string `json:"address"`
	MaxBytes int    `json:"maxBytes,omitempty" range:"1-262144" doc:"By default 32 KiB of JSON, or 4 KiB at a line"`
	Offset   int    `json:"offset,omitempty" range:"0-" doc:"Byte to start at: the last result's next"`
	Line     int    `json:"line,omitempty" range:"1-" doc:"Line to start at, such as a hit's meta.line"`
	Lines    int    `json:"lines,omitempty" range:"1-" doc:"How many lines"`
	Page     int    `json:"page,omitempty" range:"1-" doc:"Only this page, slide or sheet"`
	Section  string `json:"section,omitempty" doc:"Only this section: a heading, or a path from a hit or an outline"`
	Raw      bool   `json:"raw,omitempty" doc:"The original bytes (HTML source, say) rather than the extracted text"`
	Version  string `json:"version,omitempty" doc:"The etag of an earlier version, from get"`

	// reserved is the part of the default size that the caller needs for itself.
	reserved int
}

func (in ReadInput) byLine() bool { return in.Line != 0 || in.Lines != 0 }
func (in ReadInput) byPart() bool { return in.Page != 0 || in.Section != "" }

func (in ReadInput) check() error {
	switch {
	case in.Offset != 0 && in.byLine():
		return model.Invalid.Errorf("give offset, or line and lines, but not both")
	case in.Page != 0 && in.Section != "", in.byPart() && in.byLine():
		return model.Invalid.Errorf("give only one of page, section and line")
	case in.Raw && in.byPart():
		return model.Invalid.Errorf("pages and sections are of the extracted text; leave out raw")
	}
	return nil
}

// ReadResult has exactly one of Text and Base64.
type ReadResult struct {
	Address  string    `json:"address"`
	Mime     string    `json:"mime"`
	Source   string    `json:"source"`
	ETag     string    `json:"etag"`
	SyncedAt time.Time `json:"syncedAt"`
	// Line, Page and Section are where the text starts.
	Line    int    `json:"line,omitempty"`
	Page    int    `json:"page,omitempty"`
	Section string `json:"section,omitempty"`
	// Truncated says that the document goes on at Next, or the page or section if one was named.
	Truncated bool    `json:"truncated"`
	Next      int     `json:"next,omitempty"`
	Note      string  `json:"note,omitempty"`
	Text      *string `json:"text,omitempty"`
	Base64    *string `json:"base64,omitempty"`

	place place
	// extracted says that the content is stored text, and not original bytes.
	extracted bool
}

// Read returns a part of a document's text, or of its bytes.
func (s *Reader) Read(ctx context.Context, c Caller, in ReadInput) (*ReadResult, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	p, err := s.locate(c, "read", model.Read, in.Address)
	if err != nil {
		return nil, err
	}
	record, err := s.current(ctx, c, p, in.Version)
	if err != nil {
		return nil, err
	}
	out, err := s.part(ctx, p, record, in)
	if errors.Is(err, blob.ErrDamaged) && in.Version == "" && s.syncer.Repair(ctx, record) == nil {
		if record, err = s.readable(c, p, ""); err == nil {
			out, err = s.part(ctx, p, record, in)
		}
	}
	if err == nil && out.Base64 != nil && out.place.host.Masks(record.Path) {
		err = s.checkEmbedded(ctx, record)
	}
	if err != nil {
		return nil, err
	}
	s.auditLookup(c, "read", out.place, "")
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
