package ingest

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/cores"
	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// Remask brings what is stored of a host in line with its setting for secrets,
// without asking the host. Only a masked document whose bytes are not stored has to
// wait for a sync to be shown.
func (r *Reader) Remask(ctx context.Context) error {
	var ids []model.RecordID
	var versions []*storage.Version
	v := r.host.Store.View()
	err := errors.Join(
		v.Stamps(r.host.ID, "", "", func(s model.Stamp) bool { ids = append(ids, s.ID); return true }),
		v.HostVersions(r.host.ID, "", func(version *storage.Version) bool { versions = append(versions, version); return true }),
	)
	v.Close()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(cores.Count, 4))
	for _, id := range ids {
		group.Go(func() error { return r.remaskRecord(ctx, id) })
	}
	for _, version := range versions {
		group.Go(func() error { return r.remaskVersion(ctx, version) })
	}
	return group.Wait()
}

func (r *Reader) remaskRecord(ctx context.Context, id model.RecordID) error {
	for {
		old, err := storage.Look(r.host.Store, func(v *storage.View) (*model.Record, error) { return v.Record(id) })
		if old == nil {
			return err
		}
		d, err := r.remasked(ctx, old)
		if errors.Is(err, exclude.ErrPrivateKey) {
			return Forget(ctx, r.host, []string{old.Path})
		}
		if d == nil {
			return err
		}
		changed := false
		err = r.host.Store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
			now, err := tx.RecordAt(old.Host, old.Path)
			if changed = now == nil || *now != *old; changed {
				return err
			}
			d.PutBlobs(tx)
			return tx.PutRecord(&d.Record)
		})
		d.Release()
		if err != nil || !changed {
			return err
		}
	}
}

func (r *Reader) remaskVersion(ctx context.Context, version *storage.Version) error {
	d, err := r.remasked(ctx, &version.Record)
	if errors.Is(err, exclude.ErrPrivateKey) {
		d, err = r.withheld(&version.Record, "no-text: "+err.Error()), nil
	}
	if d == nil {
		return err
	}
	defer d.Release()
	d.Record.Source = version.Source
	version.Record = d.Record
	return r.host.Store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		d.PutBlobs(tx)
		tx.ReviseVersion(version)
		return nil
	})
}

// remasked returns what a record should be, or nil if it can stay.
func (r *Reader) remasked(ctx context.Context, old *model.Record) (*Draft, error) {
	masks := r.host.Masks(old.Path)
	if masks == old.Masked() || old.HasMembers || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if !masks && old.Source.IsZero() || !old.HasText() && !old.Textual {
		return nil, nil
	}
	var d *Draft
	var err error
	if !masks || old.Textual && !old.Source.IsZero() {
		d, err = r.fromSource(ctx, old)
	} else if old.HasText() {
		d, err = r.fromText(ctx, old)
	}
	if errors.Is(err, blob.ErrDamaged) && masks {
		return r.withheld(old, "failed: its stored text is damaged"), nil
	}
	if d != nil && r.host.Traits.GivesFields {
		d.takeHostFields(old.Fields)
	}
	return d, err
}

// withheld is a record that shows nothing until its file is read again.
func (r *Reader) withheld(old *model.Record, reason string) *Draft {
	d := &Draft{reader: r, Record: *old}
	d.Record.Text, d.Record.Extractor, d.Record.Reason, d.Record.MaskTag = model.BlobKey{}, "", reason, NewMaskTag()
	return d
}

// fromSource reads a record's stored bytes again, unless they have no secret.
func (r *Reader) fromSource(ctx context.Context, old *model.Record) (*Draft, error) {
	data, _, err := r.storedText(old.Source)
	if err != nil {
		return nil, err
	}
	if exclude.IsCredential(old.Path, data) {
		return nil, exclude.ErrPrivateKey
	}
	doc := &Document{Entry: source.Entry{Path: old.Path, Size: old.Size}, Data: data, Digest: old.Digest}
	doc.Format, _ = extract.ForMime(old.Mime, r.ExtractOptions())
	d := &Draft{reader: r, doc: doc, priority: storage.Bulk, Record: *old}
	if !old.Masked() && d.mayShow(old.Text, doc.Format) {
		return nil, nil
	}
	n := &d.Record
	n.Text, n.MaskTag, n.MaskedSource, n.MaskedSize, n.Reason = model.BlobKey{}, "", model.BlobKey{}, 0, ""
	if err := d.readText(ctx, doc.Format); err != nil {
		d.Release()
		return nil, err
	}
	if n.Masked() && !n.Kept {
		n.Source = model.BlobKey{}
	}
	return d, nil
}

// fromText masks a record's stored text, if that has a secret.
func (r *Reader) fromText(ctx context.Context, old *model.Record) (*Draft, error) {
	text, label, err := r.storedText(old.Text)
	if err != nil {
		return nil, err
	}
	var x extraction
	if x.Text, x.Label, x.masked = maskText(text, label, secret.SyntaxOf(old.Path)); !x.masked {
		return nil, nil
	}
	if format, _ := extract.ForMime(old.Mime, extract.Options{}); format.Textual && !format.Source {
		x.source = x.Text
	}
	d := &Draft{reader: r, doc: new(Document), priority: storage.Bulk, Record: *old}
	d.Record.Title, d.Record.Fields = x.Label.Title, x.Label.Fields
	if err := d.storeMasked(ctx, x); err != nil {
		d.Release()
		return nil, err
	}
	return d, nil
}
