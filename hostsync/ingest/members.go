package ingest

import (
	"context"
	"errors"

	"inseam/hostsync/exclude"
	"inseam/hostsync/live"
	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/model"
)

// The reasons of a file that has members, and nothing wrong with it.
const (
	membersUnread = "no-text: its members are being read"
	membersRead   = "no-text: its members are documents of their own"
)

// Current reports whether a record is as its bytes would be read today.
func (r *Reader) Current(s model.Stamp) bool {
	return s.Kept == r.KeepsOriginals() && (!s.Masked || !r.host.ShowSecrets) && extract.Current(s.Mime, s.Extractor, r.ExtractOptions())
}

// awaitMembers makes the record of a file whose members are yet to be read. It names no
// extractor until they all are, so a scan takes up the work after a crash.
func (d *Draft) awaitMembers(prior *model.Record) {
	d.Record.Reason, d.Later = membersUnread, new(d.doc.Format)
	d.Later.Lane = extract.Unpack
	if prior != nil {
		d.Record.Hidden = prior.Hidden
	}
	if prior != nil && prior.InParts() && d.Record.InParts() {
		d.Record.Title, d.Record.Fields = prior.Title, prior.Fields
		if prior.MaskedSize != 0 {
			d.Record.MaskedSize = max(d.Record.Size+prior.MaskedSize-prior.Size, 1)
		}
	}
}

// KeepMembers says that the members of old, which has the same bytes, will be the draft's.
func (d *Draft) KeepMembers(old *model.Record) {
	r := &d.Record
	maskedAlike := !r.InParts() || secret.SyntaxOf(r.Path) == secret.SyntaxOf(old.Path)
	if r.HasMembers && r.Mime == old.Mime && old.Extractor != "" && maskedAlike {
		r.Extractor, r.Reason, r.Expected, d.Later = old.Extractor, old.Reason, old.Expected, nil
	}
}

// eachMember changes each member of a file, in as many commits as it takes.
func eachMember(ctx context.Context, host *live.Host, file string, chosen func(path string) bool, change func(*storage.Tx, *model.Record) error) error {
	ids, err := storage.Look(host.Store, func(v *storage.View) (ids []model.RecordID, err error) {
		err = v.Members(host.ID, file, func(s model.Stamp) bool {
			if chosen == nil || chosen(s.Path) {
				ids = append(ids, s.ID)
			}
			return true
		})
		return ids, err
	})
	return errors.Join(err, storage.CommitEach(ctx, host.Store, storage.Control, ids, func(tx *storage.Tx, id model.RecordID) error {
		r, err := tx.Record(id)
		if r == nil || r.File() != file {
			return err
		}
		return change(tx, r)
	}))
}

// DeleteMembers deletes the members of a file that is gone, or holds none any more.
func DeleteMembers(ctx context.Context, host *live.Host, file string) error {
	return eachMember(ctx, host, file, nil, func(tx *storage.Tx, r *model.Record) error {
		holder, err := tx.RecordAt(host.ID, file)
		if err == nil && (holder == nil || !holder.HasMembers) {
			tx.DeleteRecord(r)
		}
		return err
	})
}

// MoveMembers gives the members of old to moved, whose folder has these rules. The
// caller commits moved afterwards, so that a scan finds a move that was cut short.
func MoveMembers(ctx context.Context, host *live.Host, old, moved *model.Record, rules *exclude.Rules) error {
	within := rules.Members(moved.Path, 0)
	return eachMember(ctx, host, old.Path, nil, func(tx *storage.Tx, r *model.Record) error {
		to := *r
		to.Path = moved.Path + r.Path[len(old.Path):]
		if model.IsPart(to.Path) {
			to.Path = model.PartAt(to.Path).Path(model.WholePath(to.Path))
			to.Within = int64(len(to.Path) - len(moved.Path))
		}
		taken, err := tx.RecordAt(host.ID, to.Path)
		switch {
		case err != nil:
			return err
		case within.Hides(to.Path):
			moved.Hidden = model.UnknownRules
			return tx.Forget(host.ID, r.Path)
		case taken != nil || !moved.HasMembers || len(to.Path) > model.MaxPath:
			tx.DeleteRecord(r)
			return nil
		}
		return tx.MoveRecord(r, &to)
	})
}
