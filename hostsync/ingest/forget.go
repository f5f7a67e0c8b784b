package ingest

import (
	"inseam/hostsync/live"

	"context"
	"errors"

	"inseam/storage"
	"inseam/storage/model"
)

// Forget removes the records and forwards at paths, and the versions that were
// made at them or of their documents.
func Forget(ctx context.Context, host *live.Host, paths []string) error {
	var versions []*storage.Version
	if len(paths) > 0 {
		v := host.Store.View()
		defer v.Close()
		gone, ids := map[string]bool{}, map[model.RecordID]bool{}
		for _, path := range paths {
			gone[path] = true
			if r, _ := v.RecordAt(host.ID, path); r != nil {
				ids[r.ID] = true
			}
		}
		err := v.HostVersions(host.ID, "", func(version *storage.Version) bool {
			if gone[version.Path] || ids[version.ID] {
				versions = append(versions, version)
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(
		storage.CommitEach(ctx, host.Store, storage.Control, versions, func(tx *storage.Tx, v *storage.Version) error { tx.DropVersion(v); return nil }),
		storage.CommitEach(ctx, host.Store, storage.Control, paths, func(tx *storage.Tx, path string) error { return tx.Forget(host.ID, path) }),
	)
}
