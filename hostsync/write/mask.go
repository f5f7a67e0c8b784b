package write

import (
	"bytes"
	"context"
	"io"

	"inseam/hostsync/ingest"
	"inseam/indexer/extract"
	"inseam/indexer/extract/archive"
	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/secret"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// A change never shows an agent a value that was masked before it. Whether one is
// refused depends on no guess at that value.

// editor starts on the text of the document as the agent sees it.
func (c *change) editor(text []byte) (*secret.Editor, error) {
	if !c.host.Masks(c.Path) {
		return secret.Unmasked(text), nil
	}
	if c.old != nil && c.old.record.Masked() && c.old.record.MaskedSource.IsZero() {
		return nil, model.Forbidden.Errorf("its source has a secret that cannot be masked, so only a person may edit it")
	}
	return secret.NewEditor(text, secret.SyntaxOf(c.Path)), nil
}

// checkReadsAlike refuses an edit after which masked bytes would be read another
// way: in another encoding, or as another format.
func (c *change) checkReadsAlike(data, text []byte) error {
	if c.old == nil || !c.old.record.Masked() && !c.old.record.HasMembers {
		return nil
	}
	again, _, err := extract.Decode(data)
	if err != nil || !bytes.Equal(again, text) || !readAlike(c.old.record, c.reader.NewDocument(c.Path, data, c.old.record)) {
		return model.Conflict.Errorf("%w", secret.ErrUnmasks)
	}
	return nil
}

var errMaskedInParts = model.Conflict.Errorf("this text is so long that it is masked in parts, and the edit could show a secret; go on in another document")

// secretsInParts returns the secrets of bytes that are long enough to be read in parts, as
// the whole has them and as its parts do. Of any other bytes it returns none.
func (c *change) secretsInParts(ctx context.Context, data []byte) (whole, inParts []secret.Span, err error) {
	if len(data) <= extract.MaxWholeText || c.old == nil || !c.host.Masks(c.Path) {
		return nil, nil, nil
	}
	format := c.reader.NewDocument(c.Path, data, c.old.record).Format
	if !format.Members {
		return nil, nil, nil
	}
	syntax, offset := secret.SyntaxOf(c.Path), 0
	err = extract.Unpacker{}.Walk(ctx, c.Path, format.Mime, bytes.NewReader(data), func(part archive.Member) error {
		content, err := io.ReadAll(part.Content)
		text, _ := charset.Decode(content, "")
		header := 0
		for range part.Part.Header {
			header += bytes.IndexByte(text[header:], blob.LineEnd(text)) + 1
		}
		inParts = append(inParts, secret.FindAfter(text, header, offset, syntax)...)
		offset += len(text) - header
		return err
	})
	text, _ := charset.Decode(data, "")
	return secret.Find(text, syntax), inParts, err
}

func readAlike(r *model.Record, doc *ingest.Document) bool {
	isPlain := func(f extract.Format) bool { return f.Textual && !f.Source }
	before, _ := extract.ForMime(r.Mime, extract.Options{})
	return r.Mime == doc.Format.Mime || isPlain(before) && isPlain(doc.Format)
}

// checkOverwrite refuses content that was made from the masked text.
func (c *change) checkOverwrite(data []byte) error {
	if c.old == nil || !c.host.Masks(c.Path) {
		return nil
	}
	old := c.old.record
	unread := old.InParts() && old.Extractor == ""
	if masked, err := c.members.hasMaskedMembers(old); !masked && !old.Masked() && !unread {
		return err
	}
	if text, _, err := extract.Decode(data); err == nil {
		data = text
	}
	if bytes.Contains(data, []byte(secret.Mark)) {
		return model.Conflict.Errorf("%s has real values where you see %s, and this would overwrite them; use edit, which keeps them", c.Path, secret.Mark)
	}
	return nil
}

// checkNewName refuses to give the bytes of a masked record a name under which less
// of them would be masked.
func (c *change) checkNewName(r *model.Record, doc *ingest.Document) error {
	if !r.Masked() && r.MaskedSize == 0 || !c.host.Masks(r.Path) {
		return nil
	}
	before, after := secret.SyntaxOf(r.Path), secret.SyntaxOf(doc.Path)
	if c.host.Masks(doc.Path) && readAlike(r, doc) {
		if before == after {
			return nil
		}
		text, _, err := extract.Decode(doc.Data)
		if err == nil && !r.MaskedSource.IsZero() && secret.Covers(secret.Find(text, after), secret.Find(text, before)) {
			return nil
		}
	}
	return model.Forbidden.Errorf("%s has secrets that would not be masked at %s; choose a name of the same kind, outside your own pad folder", r.Path, doc.Path)
}
