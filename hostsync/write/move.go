package write

import (
	"context"
	"path"
	"strings"

	"inseam/hostsync/ingest"
	"inseam/hostsync/source"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/model"
)

// Move renames a document or a folder within its host. It never overwrites.
type Move struct{ To string }

// Apply implements Op.
func (m Move) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	if m.To == t.Path {
		return Outcome{}, model.Invalid.Errorf("it is at %s already", m.To)
	}
	paths, err := w.documentsIn(t.Path)
	switch {
	case err != nil:
		return Outcome{}, err
	case len(paths) > 0:
		return w.moveFolder(ctx, t, m.To, paths)
	}
	return w.moveDocument(ctx, t, m.To)
}

func (w *Writer) moveDocument(ctx context.Context, t Target, to string) (Outcome, error) {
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
		if err := c.members.checkMembersMove(ctx, c.old.record); err != nil {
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
			defer c.inspector.followUp(d)
		}
		keepETag(&d.Record, c.old.record)
		out := Outcome{Record: &d.Record, Before: c.old.record.ETag(), MadeFolder: c.firstMissingFolder(ctx, to)}
		return out, c.commit(ctx, out, steps{
			blobs: d,
			host: func(ctx context.Context) error {
				e, err := c.dest.Move(ctx, t.Path, to, c.version())
				describeAs(&d.Record, e)
				if err == nil {
					c.members.moveMembers(ctx, c.old.record, &d.Record)
				}
				return err
			},
			catalog: func(tx *storage.Tx) error { return recordMove(tx, t.Path, &d.Record) },
		})
	}, to)
}

func (c *change) checkDestination(ctx context.Context, to string) error {
	taken, err := c.inspector.look(ctx, to, false)
	switch {
	case err != nil:
		return err
	case taken != nil:
		return model.Conflict.Errorf("%s exists, and a move never overwrites; delete it first, or choose another path", to)
	case c.host.Space(to) != c.host.Space(c.Path):
		return c.reader.CheckQuota(to, c.old.record.Size)
	}
	return nil
}

// readAs makes the record that the document would have under another name.
func (c *change) readAs(ctx context.Context, name string) (*ingest.Draft, error) {
	old := c.old.record
	if err := c.members.checkMembersReread(old); err != nil {
		return nil, err
	}
	doc, err := c.inspector.fetch(ctx, source.Entry{Path: c.Path, Size: old.Size, Modified: old.Modified}, ingest.Request{Prior: old, Name: name}, 0)
	if err != nil {
		return nil, err
	}
	defer doc.Release()
	if err := c.checkNewName(old, doc); err != nil {
		return nil, err
	}
	return c.reader.Prepare(ctx, doc, old, storage.Interactive)
}

func recordMove(tx *storage.Tx, from string, r *model.Record) error {
	// A record can stand at the free path if its file has only just vanished.
	stale, err := tx.RecordAt(r.Host, r.Path)
	if stale != nil {
		tx.DeleteRecord(stale)
	}
	if err != nil {
		return err
	}
	old, err := tx.RecordAt(r.Host, from)
	switch {
	case err != nil:
		return err
	case old == nil:
		return tx.PutRecord(r)
	}
	return tx.MoveRecord(old, r)
}
