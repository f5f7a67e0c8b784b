package hostsync

import (
	"context"
	"errors"

	"inseam/indexer/extract"
	"inseam/indexer/schema"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// fieldsBatch is how many records get their fields in one commit.
const fieldsBatch = 512

// AddFields gives the notes and mails of a store of format 1 the fields and titles that their
// stored text tells. It asks no host, and runs after FinishMasking and before any sync. The
// rest come when the files are read again.
func AddFields(ctx context.Context, store *storage.Store) error {
	return store.Upgrade(ctx, "add fields", func(ctx context.Context) error {
		for _, network := range store.Directory().Networks() {
			for after := model.RecordID(0); ; {
				records, err := withFields(store, network.ID, after)
				if err != nil {
					return err
				}
				if len(records) == 0 {
					break
				}
				after = records[len(records)-1].ID
				if err := storage.CommitEach(ctx, store, storage.Control, records, (*storage.Tx).PutRecord); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// withFields returns the next records that gain fields, with those.
func withFields(store *storage.Store, network model.NetworkID, after model.RecordID) (records []*model.Record, err error) {
	v := store.View()
	defer v.Close()
	scanErr := v.Records(network, after, func(r *model.Record) bool {
		read := extract.FieldsOfText(r.Mime)
		if read == nil || !r.HasText() || r.Fields != "" {
			return true
		}
		var text []byte
		if text, err = v.BlobBytes(r.Text); err == nil {
			r.Fields = read(text)
			// Format 1 took a note's title from any heading.
			if title, told := extract.TitleOfText(r.Mime, text); told {
				r.Title = title
			}
			schema.SetModified(r, r.Modified)
			records = append(records, r)
		} else if errors.Is(err, blob.ErrDamaged) {
			err = nil // The next sync reads its file again.
		}
		return err == nil && len(records) < fieldsBatch
	})
	return records, errors.Join(scanErr, err)
}
