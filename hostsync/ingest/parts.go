package ingest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// nextTurn has parts added in their order, though they are prepared side by side. That
// gives them rising ids, by which grep goes. Other members wait for none.
func (u *unpacking) nextTurn(m *member) (await, done func()) {
	if m.Part.Number == 0 {
		return func() {}, func() {}
	}
	before, added := u.partAdded, make(chan struct{})
	u.partAdded = added
	return func() {
		if before != nil {
			<-before
		}
	}, func() { close(added) }
}

// putPart stores a part in place of the one of its number, which may start at another
// line. So no stretch is there twice while a text is read again, and the id stays.
func putPart(tx *storage.Tx, r *model.Record) error {
	var id model.RecordID
	err := tx.Stamps(r.Host, model.PartAt(r.Path).Prefix(model.WholePath(r.Path)), "", func(s model.Stamp) bool {
		id = s.ID
		return false
	})
	if err != nil || id == 0 {
		return errors.Join(err, tx.PutRecord(r))
	}
	old, err := tx.Record(id)
	if old != nil && old.Path != r.Path {
		moved := *old
		moved.Path, moved.Within = r.Path, r.Within
		// No caller knows the old path, so it needs no forward.
		err = errors.Join(tx.MoveRecord(old, &moved), tx.Forget(old.Host, old.Path))
	}
	return errors.Join(err, tx.PutRecord(r))
}

// describeByParts gives a long text the title and fields of its first part, and the size
// that its parts have when masked.
func describeByParts(v *storage.View, r *model.Record) error {
	if !r.InParts() {
		return nil
	}
	parts, err := v.Parts(r, math.MaxInt)
	if len(parts) == 0 {
		return err
	}
	// They are masked on any host, since a change of its setting reaches only the parts.
	_, label, _ := maskText(nil, blob.Label{Title: parts[0].Title, Fields: parts[0].Fields}, secret.SyntaxOf(r.Path))
	r.Title, r.Fields, r.MaskedSize = label.Title, cmp.Or(label.Fields, r.Fields), 0
	for _, part := range parts {
		if part.Masked() {
			r.MaskedSize = r.ShownSize() + part.ShownSize() - part.Size
		}
	}
	return err
}

// readWhole makes the record of a long text that of one text, since a version has no parts.
// Its etag stays.
func (d *Draft) readWhole(ctx context.Context) error {
	r, etag := &d.Record, d.Record.ETag()
	r.HasMembers, r.Partial, r.Digest, r.Source, r.MaskedSize = false, false, d.doc.Digest, model.BlobKey{}, 0
	format, _ := extract.ForMime(r.Mime, d.reader.ExtractOptions())
	err := d.readText(ctx, format)
	if r.Masked() {
		r.MaskTag = etag
	}
	return err
}

// RepairParts stores those parts of a long text again whose blobs are damaged.
func (r *Reader) RepairParts(ctx context.Context, whole *model.Record) error {
	damaged, err := storage.Look(r.host.Store, func(v *storage.View) ([]*model.Record, error) {
		parts, err := v.Parts(whole, math.MaxInt)
		return slices.DeleteFunc(parts, v.Sound), err
	})
	for i := 0; i < len(damaged) && err == nil; i++ {
		err = r.RepairMember(ctx, damaged[i])
	}
	return err
}
