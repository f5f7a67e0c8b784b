package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

var errFound = errors.New("found")

// find calls use with the member that a record is of.
func (r *Reader) find(ctx context.Context, record *model.Record, use func(*walk, *member) error) error {
	file, err := r.host.RecordAt(record.File())
	if file == nil {
		return cmp.Or(err, model.NotFound.Errorf("%s is no longer on its host", record.File()))
	}
	if err := r.finding.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.finding.Release(1)
	w := r.newWalk(file)
	var visit func(*member) error
	visit = func(m *member) error {
		if m.path == record.Path {
			err := use(w, m)
			if m.fault != nil && w.failure == nil {
				return model.Invalid.Errorf("%s cannot be unpacked (%s)", m.path, extract.Reason(m.fault))
			}
			return cmp.Or(err, errFound)
		}
		if !strings.HasPrefix(record.Path, m.path+model.MemberMark) {
			return nil
		}
		holder, err := r.host.RecordAt(m.path)
		if holder != nil && holder.HasMembers {
			_, err = w.enter(ctx, m.path, holder.Mime, m.Content, visit)
		}
		return err
	}
	content, release, err := w.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	if _, err = w.enter(ctx, file.Path, file.Mime, content, visit); errors.Is(err, errFound) {
		return nil
	}
	return cmp.Or(err, model.NotFound.Errorf("%s is no longer in its file", record.Path))
}

// ReadMember calls use with the bytes of a member, from its file on the host.
func (r *Reader) ReadMember(ctx context.Context, record *model.Record, use func(io.Reader) error) error {
	return r.find(ctx, record, func(_ *walk, m *member) error {
		if m.Sifted {
			return model.Forbidden.Errorf("the bytes of %s stay on its device", m.path)
		}
		return use(m)
	})
}

// RepairMember stores a member's blobs again.
func (r *Reader) RepairMember(ctx context.Context, record *model.Record) error {
	return r.find(ctx, record, func(w *walk, m *member) error {
		doc, err := w.fetch(ctx, m)
		if err != nil {
			return err
		}
		doc.Afresh = true
		d, err := r.Prepare(ctx, doc, record, storage.Interactive)
		doc.Release()
		if err != nil {
			return err
		}
		defer d.Release()
		return r.host.Store.Commit(ctx, storage.Interactive, func(tx *storage.Tx) error {
			now, err := tx.RecordAt(record.Host, record.Path)
			if now == nil || now.HasMembers || *now != *record {
				return err
			}
			d.PutBlobs(tx)
			return tx.PutRecord(&d.Record)
		})
	})
}
