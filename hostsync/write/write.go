package write

import (
	"cmp"

	"inseam/hostsync/ingest"

	"context"
	"mime"
	"path"
	"strings"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// MaxWrite is the most content in one write or edit.
	MaxWrite = 16 << 20
	// padItemBytes is what each document counts towards a quota beyond its size, so
	// that empty ones are bounded too.
	padItemBytes = 1 << 10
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
	return w.change(ctx, t, inspection{bytes: !content.IfAbsent}, func(c *change) (Outcome, error) {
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
		return c.put(ctx, content.Data, given, "")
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

// put makes data the document's bytes. A type that was given to like stays. maskTag,
// if not empty, is the etag that the bytes had before, and get again if they are masked.
func (c *change) put(ctx context.Context, data []byte, like *model.Record, maskTag string) (Outcome, error) {
	if exclude.IsCredential(c.Path, data) {
		return Outcome{}, model.Forbidden.Errorf("no host takes this content: %w", exclude.ErrPrivateKey)
	}
	doc := c.reader.NewDocument(c.Path, data, like)
	out := Outcome{Created: c.old == nil}
	var prior *model.Record
	if c.old != nil {
		prior, out.Before = c.old.record, c.old.record.ETag()
	}
	if err := c.checkQuota(c.Path, doc.Size); err != nil {
		return out, err
	}
	d, err := c.reader.Prepare(ctx, doc, prior, storage.Interactive)
	if err != nil {
		return out, err
	}
	defer d.Release()
	if d.Record.Masked() {
		// Were the same bytes to keep their etag or make no version, that would confirm a guess.
		d.Record.MaskTag = cmp.Or(maskTag, ingest.NewMaskTag())
	}
	out.Record = &d.Record
	defer c.followUp(d)
	return out, c.commit(ctx, steps{
		keep:  c.old != nil && (c.old.doc.Digest != doc.Digest || prior.ETag() != d.Record.ETag() && prior.Masked()),
		blobs: d,
		host: func(ctx context.Context) error {
			e, err := c.dest.Write(ctx, c.Path, data, c.version())
			describeAs(&d.Record, e)
			return err
		},
		catalog: func(tx *storage.Tx) error { return tx.PutRecord(&d.Record) },
	})
}

// describeAs gives a record the marks that its host has just given the file.
func describeAs(r *model.Record, e source.Entry) {
	r.Version = e.Version
	if !e.Modified.IsZero() {
		r.Modified = e.Modified.UTC()
	}
}

func (c *change) checkQuota(at string, size int64) error {
	space := c.host.Space(at)
	if space.Folder == "" {
		return nil
	}
	counts := c.host.Store.Counts(space)
	if used := counts.Bytes + counts.Items()*padItemBytes; used+size > c.padQuota {
		return model.TooLarge.Errorf("this pad folder holds %d of its %d bytes, earlier versions included, so %d more do not fit; versions free their space after 30 days",
			used, c.padQuota, size)
	}
	return nil
}

// Delete removes a document from its host, and keeps its bytes as a version.
type Delete struct{}

// Apply implements Op.
func (Delete) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	return w.change(ctx, t, inspection{bytes: true}, func(c *change) (Outcome, error) {
		if c.old == nil {
			return Outcome{}, c.notFound()
		}
		return Outcome{Record: c.old.record, Before: c.old.record.ETag()}, c.commit(ctx, steps{
			keep: true,
			host: func(ctx context.Context) error { return c.dest.Remove(ctx, t.Path, c.version()) },
			catalog: func(tx *storage.Tx) error {
				r, err := tx.RecordAt(t.Host, t.Path)
				if r != nil {
					tx.DeleteRecord(r)
				}
				return err
			},
		})
	})
}

// Move renames a document within its host. It never overwrites.
type Move struct{ To string }

// Apply implements Op.
func (m Move) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	to := m.To
	if to == t.Path {
		return Outcome{}, model.Invalid.Errorf("the document is at %s already", to)
	}
	// The name has a say in the type, so another extension means another reading.
	reread := !strings.EqualFold(path.Ext(to), path.Ext(t.Path)) ||
		secret.SyntaxOf(to) != secret.SyntaxOf(t.Path) || w.host.Masks(to) != w.host.Masks(t.Path)
	return w.change(ctx, t, inspection{}, func(c *change) (Outcome, error) {
		if c.old == nil {
			return Outcome{}, c.notFound()
		}
		if err := c.checkDestination(ctx, to); err != nil {
			return Outcome{}, err
		}
		d := &ingest.Draft{Record: *c.old.record}
		d.Record.Path = to
		if reread {
			var err error
			if d, err = c.readAs(ctx, to); err != nil {
				return Outcome{}, err
			}
			defer d.Release()
			defer c.followUp(d)
		}
		return Outcome{Record: &d.Record, Before: c.old.record.ETag()}, c.commit(ctx, steps{
			blobs: d,
			host: func(ctx context.Context) error {
				e, err := c.dest.Move(ctx, t.Path, to, c.version())
				describeAs(&d.Record, e)
				return err
			},
			catalog: func(tx *storage.Tx) error { return c.recordMove(tx, &d.Record) },
		})
	}, to)
}

func (c *change) checkDestination(ctx context.Context, to string) error {
	taken, err := c.inspect(ctx, to, inspection{})
	switch {
	case err != nil:
		return err
	case taken != nil:
		return model.Conflict.Errorf("%s exists, and a move never overwrites; delete it first, or choose another path", to)
	case c.host.Space(to) != c.host.Space(c.Path):
		return c.checkQuota(to, c.old.record.Size)
	}
	return nil
}

// readAs makes the record that the document would have under another name.
func (c *change) readAs(ctx context.Context, name string) (*ingest.Draft, error) {
	old := c.old.record
	doc := &ingest.Document{Entry: source.Entry{Path: c.Path, Size: old.Size, Modified: old.Modified}}
	if err := c.reader.Download(ctx, doc, ingest.Request{Lane: extract.OCR, Prior: old, Name: name}); err != nil {
		return nil, err
	}
	if err := c.checkNewName(old, doc); err != nil {
		return nil, err
	}
	return c.reader.Prepare(ctx, doc, old, storage.Interactive)
}

func (c *change) recordMove(tx *storage.Tx, r *model.Record) error {
	// A record can stand at the free path if its file has only just vanished.
	stale, err := tx.RecordAt(c.host.ID, r.Path)
	if stale != nil {
		tx.DeleteRecord(stale)
	}
	if err != nil {
		return err
	}
	old, err := tx.RecordAt(c.host.ID, c.Path)
	switch {
	case err != nil:
		return err
	case old == nil:
		return tx.PutRecord(r)
	}
	return tx.MoveRecord(old, r)
}
