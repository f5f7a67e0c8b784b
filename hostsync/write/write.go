package write

import (
	"bytes"
	"context"
	"mime"
	"strings"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/indexer/schema"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// MaxWrite is the most content in one write or edit.
	MaxWrite = 16 << 20
)

// Content creates or replaces a document.
type Content struct {
	Data []byte
	// Text says that Data was given as text, which may not replace a binary file.
	Text bool
	// Mime, if not empty, overrides detection.
	Mime string
	// IfAbsent only creates.
	IfAbsent bool
}

// Apply implements Op.
func (content Content) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	if err := checkSize(len(content.Data)); err != nil {
		return Outcome{}, err
	}
	var given *model.Record
	if content.Mime != "" {
		name, _, err := mime.ParseMediaType(content.Mime)
		if err != nil || !strings.Contains(name, "/") || len(name) > 255 {
			return Outcome{}, model.Invalid.Errorf("%.80q is no media type; give one like text/markdown, or none", content.Mime)
		}
		given = &model.Record{Mime: name, MimeGiven: true}
	}
	if content.IfAbsent && t.IfMatch != "" {
		return Outcome{}, model.Invalid.Errorf("ifAbsent and ifMatch contradict each other; give one")
	}
	return w.change(ctx, t, inspection{bytes: !content.IfAbsent, incoming: len(content.Data)}, func(c *change) (Outcome, error) {
		switch {
		case c.old == nil:
		case content.IfAbsent:
			return Outcome{}, model.Conflict.Errorf("%s exists, with the etag %s; choose another path, or leave ifAbsent out", t.Path, c.old.record.ETag())
		case content.Text && !c.old.record.Textual && c.old.record.Size > 0 && !c.isText():
			return Outcome{}, model.Invalid.Errorf("%s is %s, which text would destroy; write to another path, or give contentBase64", t.Path, c.old.record.Mime)
		}
		if err := c.checkOverwrite(content.Data); err != nil {
			return Outcome{}, err
		}
		return c.put(ctx, c.reader.NewDocument(c.Path, content.Data, given), nil)
	})
}

// isText judges the earlier bytes themselves, whatever type a writer gave them.
func (c *change) isText() bool {
	return extract.Detect(c.Path, c.old.doc.Data, extract.Options{}).Textual
}

func checkSize(size int) error {
	if size > MaxWrite {
		return model.TooLarge.Errorf("the content has %d bytes, and one call takes 16 MiB; split it into several documents", size)
	}
	return nil
}

// put gives the document the bytes of doc. restored, if not nil, is the record that they
// had before, whose etag they get again.
func (c *change) put(ctx context.Context, doc *ingest.Document, restored *model.Record) (Outcome, error) {
	if exclude.IsCredential(c.Path, doc.Data) {
		return Outcome{}, model.Forbidden.Errorf("no host takes this content: %w", exclude.ErrPrivateKey)
	}
	out := Outcome{Created: c.old == nil}
	var prior *model.Record
	growth := doc.Size
	if c.old != nil {
		prior, out.Before = c.old.record, c.old.record.ETag()
		growth -= int64(sharedEnds(c.old.doc.Data, doc.Data)) // A version shares those.
	} else {
		out.MadeFolder = c.firstMissingFolder(ctx, c.Path)
	}
	if err := c.reader.CheckQuota(c.Path, growth); err != nil {
		return out, err
	}
	d, err := c.reader.Prepare(ctx, doc, prior, storage.Interactive)
	if err != nil {
		return out, err
	}
	defer d.Release()
	if d.Record.Masked() {
		// Were the same bytes to keep their etag or make no version, that would confirm a guess.
		d.Record.MaskTag = ingest.NewMaskTag()
		if restored != nil && restored.Masked() {
			d.Record.MaskTag = restored.MaskTag
		}
	}
	if d.Record.InParts() {
		d.Record.KeptTag = ingest.NewMaskTag()
	}
	if restored != nil {
		keepETag(&d.Record, restored)
	}
	out.Record = &d.Record
	defer c.inspector.followUp(d)
	return out, c.commit(ctx, out, steps{
		keep:  c.old != nil && (c.old.doc.Digest != doc.Digest || prior.ETag() != d.Record.ETag() && (prior.Masked() || prior.InParts())),
		blobs: d,
		host: func(ctx context.Context) error {
			e, err := c.send(ctx, doc.Data)
			describeAs(&d.Record, e)
			return err
		},
		catalog: func(tx *storage.Tx) error { return tx.PutRecord(&d.Record) },
	})
}

// sharedEnds returns about how many bytes a and b have in common at their starts and ends.
func sharedEnds(a, b []byte) int {
	const step = 1 << 10
	start, end, most := 0, 0, min(len(a), len(b))-step
	for start <= most && bytes.Equal(a[start:][:step], b[start:][:step]) {
		start += step
	}
	for start+end <= most && bytes.Equal(a[len(a)-end-step:][:step], b[len(b)-end-step:][:step]) {
		end += step
	}
	return start + end
}

// keepETag gives r the etag of the same bytes in old, where that was made from the host's
// version, which a move or a restore changes. Earlier changes are undone by that etag.
func keepETag(r, old *model.Record) {
	if old.Partial || old.KeptTag != "" {
		r.KeptTag = old.ETag()
	}
}

// describeAs gives a record the marks that its host has just given the file.
func describeAs(r *model.Record, e source.Entry) {
	r.Version = e.Version
	if !e.Modified.IsZero() {
		schema.SetModified(r, e.Modified)
	}
}

// Delete removes a document from its host, and keeps its bytes as a version.
type Delete struct{}

// Apply implements Op.
func (Delete) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	return w.change(ctx, t, inspection{bytes: true}, func(c *change) (Outcome, error) {
		if c.old == nil {
			return Outcome{}, c.notFound()
		}
		return c.remove(ctx, true)
	})
}

// remove deletes the document. keep says that its bytes become a version.
func (c *change) remove(ctx context.Context, keep bool) (Outcome, error) {
	defer c.dropMembers(ctx)
	out := Outcome{Record: c.old.record, Before: c.old.record.ETag()}
	return out, c.commit(ctx, out, steps{
		keep: keep,
		host: func(ctx context.Context) error { return c.dest.Remove(ctx, c.Path, c.version()) },
		catalog: func(tx *storage.Tx) error {
			r, err := tx.RecordAt(c.host.ID, c.Path)
			if r != nil {
				tx.DeleteRecord(r)
			}
			return err
		},
	})
}
