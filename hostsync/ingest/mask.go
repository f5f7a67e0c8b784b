package ingest

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/indexer/schema"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// NewMaskTag returns an etag for a masked document.
func NewMaskTag() string {
	var tag [10]byte
	_, _ = rand.Read(tag[:]) // It never fails.
	return hex.EncodeToString(tag[:])
}

// extraction is a Result that an agent may get.
type extraction struct {
	extract.Result
	masked bool
	// source is the document's bytes with their secrets masked, or nil if that
	// cannot be done.
	source []byte
}

// extract reads a document's text, and masks it. Where the bytes are text, they are
// masked first, so that no reader can lift a value out of what marks it as a secret.
func (d *Draft) extract(ctx context.Context, format extract.Format) (x extraction, err error) {
	data, syntax := d.doc.Data, secret.SyntaxOf(d.doc.Path)
	if !d.reader.host.Masks(d.doc.Path) {
		x.Result, err = d.reader.pool.Extract(ctx, format, data)
		return x, err
	}
	if format.Textual && !format.Source {
		// Plain text is its own source, and seldom has a secret.
		x.Result, err = d.reader.pool.Extract(ctx, format, data)
		if err != nil || len(secret.Find(x.Text, syntax)) == 0 {
			return x, err
		}
	}
	if format.Textual {
		if x.source = maskSource(data, syntax); x.source != nil {
			data, x.masked = x.source, true
		}
	}
	if x.Result, err = d.reader.pool.Extract(ctx, format, data); err != nil {
		return x, err
	}
	x.Label.Reason = secret.MaskString(x.Label.Reason) // A parser may quote the file.
	if text, label, found := maskText(x.Text, x.Label, syntax); found {
		x.Text, x.Label, x.masked, x.source = text, label, true, nil
	}
	return x, nil
}

// maskSource returns a text file with its secrets masked, in its own encoding where
// that can be written. It returns nil if there are none.
func maskSource(data []byte, syntax secret.Syntax) []byte {
	text, encoding, err := extract.Decode(data)
	if err != nil {
		text = data
	}
	masked, found := secret.Mask(text, syntax)
	if !found {
		return nil
	}
	if encoded, err := encoding.Encode(masked); err == nil {
		return encoded
	}
	return masked
}

// maskText masks a text and the names in its label, and keeps the label's offsets true.
func maskText(text []byte, label blob.Label, syntax secret.Syntax) (_ []byte, _ blob.Label, found bool) {
	spans := secret.Find(text, syntax)
	found = len(spans) > 0
	mask := func(s string) string {
		masked := secret.MaskString(s)
		found = found || masked != s
		return masked
	}
	label.Title = mask(label.Title)
	var sections, bookmarks []*int
	for i := range label.Sections {
		s := &label.Sections[i]
		s.Name, sections = mask(s.Name), append(sections, &s.Offset)
	}
	for i := range label.Bookmarks {
		b := &label.Bookmarks[i]
		b.Name, bookmarks = mask(b.Name), append(bookmarks, &b.Offset)
	}
	secret.MoveOffsets(spans, sections)
	secret.MoveOffsets(spans, bookmarks)
	var fields model.Fields
	for name, value := range label.Fields.All() {
		// A field's name may be what makes its value a secret.
		masked, ok := strings.CutPrefix(mask(name+": "+value), name+": ")
		if ok {
			fields = fields.With(name, masked)
		}
	}
	if found {
		label.Fields = fields
	}
	return secret.Apply(text, spans), label, found
}

// takeHostFields puts the fields that a host gave, if any, in place of the extracted ones.
// A document keeps its own authors where the host names none.
func (d *Draft) takeHostFields(fields model.Fields) {
	if fields == "" {
		return
	}
	if fields.Get(schema.Author) == "" {
		fields = fields.With(schema.Author, d.Record.Fields.Values(schema.Author)...)
	}
	label := blob.Label{Fields: fields}
	if d.reader.host.Masks(d.Record.Path) {
		_, label, _ = maskText(nil, label, secret.SyntaxOf(d.Record.Path))
	}
	d.Record.Fields = label.Fields
}

// maskedKey names a masked blob. What is masked depends on the document's name too.
func (d *Draft) maskedKey(part string) model.BlobKey {
	return storage.TextKey(d.reader.host.Network, d.Record.Digest, fmt.Sprintf("%s+masked%d", part, secret.SyntaxOf(d.Record.Path)))
}

// storeMasked stores a masked extraction. Its real bytes are stored only where the
// host keeps originals.
func (d *Draft) storeMasked(ctx context.Context, x extraction) error {
	r := &d.Record
	r.MaskTag = NewMaskTag()
	if r.Textual {
		r.MaskedSize = int64(len(x.Text))
	}
	if x.source != nil {
		r.MaskedSource, r.MaskedSize = d.maskedKey("source"), int64(len(x.source))
		if err := d.store(ctx, r.MaskedSource, func() blob.Packed { return storage.PackSource(x.source) }); err != nil {
			return err
		}
	}
	if r.Reason != "" {
		return nil
	}
	r.Text = d.maskedKey(r.Extractor)
	return d.store(ctx, r.Text, func() blob.Packed { return blob.PackText(x.Text, x.Label) })
}

// mayShow reports whether stored text can serve for this document as it is. It may
// have been stored for another name, or for a host that shows secrets.
func (d *Draft) mayShow(key model.BlobKey, format extract.Format) bool {
	if !d.reader.host.Masks(d.doc.Path) {
		return true
	}
	syntax := secret.SyntaxOf(d.doc.Path)
	if format.Textual && maskSource(d.doc.Data, syntax) != nil {
		return false
	}
	if key.IsZero() || format.Textual && !format.Source {
		return true
	}
	text, label, err := d.reader.storedText(key)
	_, _, found := maskText(text, label, syntax)
	return err == nil && !found
}

func (r *Reader) storedText(key model.BlobKey) ([]byte, blob.Label, error) {
	v := r.host.Store.View()
	defer v.Close()
	stored, err := v.Blob(key)
	if err != nil {
		return nil, blob.Label{}, err
	}
	text, err := v.BlobBytes(key)
	return text, stored.Label(), err
}
