package ingest

import (
	"cmp"
	"context"
	"errors"

	"inseam/hostsync/live"
	"inseam/storage"
	"inseam/storage/model"
)

// Forget removes the records and forwards at paths that are excluded. It only hides the
// versions that were made at them or of their documents, since one may be the only copy
// of what an agent destroyed, and the rule a mistake.
func Forget(ctx context.Context, host *live.Host, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	versions, err := storage.Look(host.Store, func(v *storage.View) (versions []*storage.Version, err error) {
		gone, ids := map[string]bool{}, map[model.RecordID]string{}
		for _, path := range paths {
			gone[path] = true
			if r, _ := v.RecordAt(host.ID, path); r != nil {
				ids[r.ID] = path
			}
		}
		err = v.HostVersions(host.ID, "", func(version *storage.Version) bool {
			if version.HiddenBy == "" && (gone[version.Path] || ids[version.ID] != "") {
				version.HiddenBy = cmp.Or(ids[version.ID], version.Path)
				versions = append(versions, version)
			}
			return true
		})
		return versions, err
	})
	if err != nil {
		return err
	}
	return errors.Join(
		storage.CommitEach(ctx, host.Store, storage.Control, versions, func(tx *storage.Tx, v *storage.Version) error { return tx.HideVersion(v, v.HiddenBy) }),
		storage.CommitEach(ctx, host.Store, storage.Control, paths, func(tx *storage.Tx, path string) error { return tx.Forget(host.ID, path) }),
	)
}
