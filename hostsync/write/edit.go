package write

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/model"
)

// Append adds text to the end of a document, which it creates if there is none.
type Append struct{ Text string }

// Apply implements Op.
func (a Append) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	return w.edit(ctx, t, len(a.Text), true, func(old string) ([]secret.Replacement, error) {
		return []secret.Replacement{{Start: len(old), End: len(old), Text: withLineEnds(old, a.Text)}}, nil
	})
}

// Replace changes the one place at which a document has Find.
type Replace struct{ Find, With string }

// Apply implements Op.
func (r Replace) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	if r.Find == "" {
		return Outcome{}, model.Invalid.Errorf("find is empty; give the exact text to replace, or use append")
	}
	return w.edit(ctx, t, len(r.Find)+len(r.With), false, func(old string) ([]secret.Replacement, error) { return replaceOnce(old, r.Find, r.With) })
}

// A plan says what to replace in a document's text, which it gets with its secrets masked.
type plan func(text string) ([]secret.Replacement, error)

// edit changes a document's text and nothing else: its encoding, byte-order mark
// and line ends stay.
func (w *Writer) edit(ctx context.Context, t Target, size int, create bool, p plan) (Outcome, error) {
	if err := checkSize(size); err != nil {
		return Outcome{}, err
	}
	return w.change(ctx, t, inspection{bytes: true}, func(c *change) (Outcome, error) {
		var old []byte
		var like *model.Record
		switch {
		case c.old == nil && !create:
			return Outcome{}, c.notFound()
		case c.old == nil:
		case !c.old.record.Textual && c.old.record.Size > 0:
			return Outcome{}, model.Invalid.Errorf("%s is %s, not a text file, so it cannot be edited; write a new document", t.Path, c.old.record.Mime)
		default:
			old, like = c.old.doc.Data, c.old.record
		}
		data, err := c.recode(old, p)
		if err != nil {
			return Outcome{}, fmt.Errorf("%s: %w", t.Path, err)
		}
		if len(data) > extract.MaxText {
			return Outcome{}, model.TooLarge.Errorf("%s would pass 64 MiB of text; go on in another document", t.Path)
		}
		return c.put(ctx, data, like, "")
	})
}

func (c *change) recode(data []byte, p plan) ([]byte, error) {
	text, encoding, err := extract.Decode(data)
	if err != nil {
		return nil, model.Invalid.Errorf("it cannot be edited as text: %w", err)
	}
	if back, err := encoding.Encode(text); err != nil || !bytes.Equal(back, data) {
		return nil, model.Invalid.Errorf("some of its bytes are not valid in its encoding, and an edit would change them; use write")
	}
	editor, err := c.editor(text)
	if err != nil {
		return nil, err
	}
	replacements, err := p(editor.Masked)
	if err != nil {
		return nil, err
	}
	edited, err := editor.Apply(replacements)
	if err != nil {
		return nil, model.Conflict.Errorf("%w", err)
	}
	if data, err = encoding.Encode(edited); err != nil {
		return nil, model.Invalid.Errorf("%w; leave that out, or use write to save the document as UTF-8", err)
	}
	return data, c.checkReadsAlike(data, edited)
}

func replaceOnce(text, find, replace string) ([]secret.Replacement, error) {
	// Agents write \n whatever the file has.
	adapted := withLineEnds(text, find)
	if strings.Contains(text, adapted) {
		find = adapted
	}
	at := strings.Index(text, find)
	if at < 0 {
		return nil, model.Conflict.Errorf("find matches 0 times; read the document and copy the text exactly")
	}
	if at != strings.LastIndex(text, find) {
		// Count passes over matches that overlap.
		return nil, model.Conflict.Errorf("find matches %d times; add the text around the one you mean", max(strings.Count(text, find), 2))
	}
	return []secret.Replacement{{Start: at, End: at + len(find), Text: withLineEnds(text, replace)}}, nil
}

// withLineEnds gives addition the line ends that most of text's lines have.
func withLineEnds(text, addition string) string {
	crlf := strings.Count(text, "\r\n")
	lf, cr := strings.Count(text, "\n")-crlf, strings.Count(text, "\r")-crlf
	end := "\r\n"
	if cr > crlf {
		end = "\r"
	}
	if max(crlf, cr) <= lf {
		return addition
	}
	return strings.NewReplacer("\r\n", end, "\n", end).Replace(addition)
}

// Restore gives a document, which may be deleted, the bytes of an earlier version.
// What it replaces becomes a version in turn.
type Restore struct{ ETag string }

// Apply implements Op.
func (r Restore) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	return w.change(ctx, t, inspection{bytes: true}, func(c *change) (Outcome, error) {
		version, data, err := c.earlier(r.ETag)
		if err != nil {
			return Outcome{}, err
		}
		if err := c.checkNewName(&version.Record, c.reader.NewDocument(c.Path, data, &version.Record)); err != nil {
			return Outcome{}, err
		}
		return c.put(ctx, data, &version.Record, version.MaskTag)
	})
}

func (c *change) earlier(etag string) (*storage.Version, []byte, error) {
	v := c.host.Store.View()
	defer v.Close()
	var id model.RecordID
	if c.old != nil {
		id = c.old.record.ID
	} else if forward, err := v.ForwardAt(c.host.ID, c.Path); err != nil {
		return nil, nil, err
	} else if forward != nil && forward.MovedTo == "" {
		id = forward.ID
	}
	versions, err := v.Versions(c.host.ID, c.Path, id)
	if err != nil {
		return nil, nil, err
	}
	for _, version := range versions {
		// One made in a private pad folder does not follow its document out.
		if version.ETag() == etag && version.Space() == c.host.Space(c.Path) {
			data, err := v.BlobBytes(version.Source)
			return version, data, err
		}
	}
	return nil, nil, model.NotFound.Errorf("%s has no earlier version with the etag %.80q; get lists those of the last 30 days", c.Path, etag)
}
