package hostsync

import (
	"context"
	"mime"
	"path"
	"strings"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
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

// Content is what Write stores.
type Content struct {
	Data []byte
	// Text says that Data was given as text, which may not replace a binary file.
	Text bool
	// Mime, if not empty, overrides detection.
	Mime string
	// IfAbsent only creates.
	IfAbsent bool
}

// Write creates or replaces a document. When it returns, the bytes are durable on
// the host, and the earlier ones are kept as a version.
func (s *Syncer) Write(ctx context.Context, t Target, content Content) (Outcome, error) {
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
	return s.change(ctx, t, inspecting{bytes: !content.IfAbsent}, func(c *change) (Outcome, error) {
		switch {
		case c.old == nil:
		case content.IfAbsent:
			return Outcome{}, model.Conflict.Errorf("%s exists, with the etag %s; choose another path, or leave ifAbsent out", t.Path, c.old.record.ETag())
		case content.Text && !c.old.record.Textual && c.old.record.Size > 0 && !c.isText():
			return Outcome{}, model.Invalid.Errorf("%s is %s, which text would destroy; write to another path, or give contentBase64", t.Path, c.old.record.Mime)
		}
		return c.put(ctx, content.Data, given)
	})
}

// isText judges the earlier bytes themselves, whatever type a writer gave them.
func (c *change) isText() bool {
	return extract.Detect(c.Path, c.old.doc.data, extract.Options{}).Textual
}

func checkSize(size int) error {
	if size > MaxWrite {
		return model.TooLarge.Errorf("the content has %d bytes, and one call takes 16 MiB; split it into several documents", size)
	}
	return nil
}

// put makes data the document's bytes. A type that was given to like stays.
func (c *change) put(ctx context.Context, data []byte, like *model.Record) (Outcome, error) {
	if exclude.IsPrivateKey(data) {
		return Outcome{}, model.Forbidden.Errorf("no host takes this content: %w", exclude.ErrPrivateKey)
	}
	doc := &document{Entry: source.Entry{Path: c.Path}, data: data}
	c.identify(doc, like)
	doc.sum()
	out := Outcome{Created: c.old == nil}
	var prior *model.Record
	if c.old != nil {
		prior, out.Before = c.old.record, c.old.record.ETag()
	}
	if err := c.checkQuota(c.Path, doc.Size); err != nil {
		return out, err
	}
	d, err := c.prepare(ctx, doc, prior, storage.Interactive)
	if err != nil {
		return out, err
	}
	defer d.release()
	out.Record = &d.record
	defer c.followUp(d)
	return out, c.carryOut(ctx, steps{
		keep:  c.old != nil && c.old.doc.digest != doc.digest,
		blobs: d,
		host: func(ctx context.Context) error {
			e, err := c.writer.Write(ctx, c.Path, data, c.version())
			describeAs(&d.record, e)
			return err
		},
		catalog: func(tx *storage.Tx) error { return tx.PutRecord(&d.record) },
	})
}

// describeAs gives a record the marks that its host has just given the file.
func describeAs(r *model.Record, e source.Entry) {
	if r.Version = e.Version; !e.Modified.IsZero() {
		r.Modified = e.Modified.UTC()
	}
}

func (c *change) checkQuota(at string, size int64) error {
	space := c.host.Space(at)
	if space.Folder == "" {
		return nil
	}
	counts := c.store.Counts(space)
	if used := counts.Bytes + counts.Items()*padItemBytes; used+size > c.padQuota {
		return model.TooLarge.Errorf("this pad folder holds %d of its %d bytes, earlier versions included, so %d more do not fit; versions free their space after 30 days",
			used, c.padQuota, size)
	}
	return nil
}

// Delete removes a document from its host, and keeps its bytes as a version.
func (s *Syncer) Delete(ctx context.Context, t Target) (Outcome, error) {
	return s.change(ctx, t, inspecting{bytes: true}, func(c *change) (Outcome, error) {
		if c.old == nil {
			return Outcome{}, c.notFound()
		}
		return Outcome{Record: c.old.record, Before: c.old.record.ETag()}, c.carryOut(ctx, steps{
			keep: true,
			host: func(ctx context.Context) error { return c.writer.Remove(ctx, t.Path, c.version()) },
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
func (s *Syncer) Move(ctx context.Context, t Target, to string) (Outcome, error) {
	if to == t.Path {
		return Outcome{}, model.Invalid.Errorf("the document is at %s already", to)
	}
	// The name has a say in the type, so another extension means another reading.
	reread := !strings.EqualFold(path.Ext(to), path.Ext(t.Path))
	return s.change(ctx, t, inspecting{}, func(c *change) (Outcome, error) {
		if c.old == nil {
			return Outcome{}, c.notFound()
		}
		if err := c.checkDestination(ctx, to); err != nil {
			return Outcome{}, err
		}
		d := &draft{record: *c.old.record}
		if d.record.Path = to; reread {
			var err error
			if d, err = c.readAs(ctx, to); err != nil {
				return Outcome{}, err
			}
			defer d.release()
			defer c.followUp(d)
		}
		return Outcome{Record: &d.record, Before: c.old.record.ETag()}, c.carryOut(ctx, steps{
			blobs: d,
			host: func(ctx context.Context) error {
				e, err := c.writer.Move(ctx, t.Path, to, c.version())
				describeAs(&d.record, e)
				return err
			},
			catalog: func(tx *storage.Tx) error { return c.recordMove(tx, &d.record) },
		})
	}, to)
}

func (c *change) checkDestination(ctx context.Context, to string) error {
	taken, err := c.inspect(ctx, to, inspecting{})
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
func (c *change) readAs(ctx context.Context, name string) (*draft, error) {
	old := c.old.record
	doc := &document{Entry: source.Entry{Path: c.Path, Size: old.Size, Modified: old.Modified}}
	if err := c.download(ctx, doc, fetching{lane: extract.OCR, prior: old, name: name}); err != nil {
		return nil, err
	}
	return c.prepare(ctx, doc, old, storage.Interactive)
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
