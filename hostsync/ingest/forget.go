package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	paths, files, err := withMembers(host, paths)
	if err != nil {
		return err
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
		storage.CommitEach(ctx, host.Store, storage.Control, files, func(tx *storage.Tx, file string) error { return noteHidden(tx, host.ID, file) }),
		storage.CommitEach(ctx, host.Store, storage.Control, versions, func(tx *storage.Tx, v *storage.Version) error { return tx.HideVersion(v, v.HiddenBy) }),
		storage.CommitEach(ctx, host.Store, storage.Control, paths, func(tx *storage.Tx, path string) error { return tx.Forget(host.ID, path) }),
	)
}

// withMembers adds the members of the files at paths, and the forwards of former ones.
// It also returns the files of which paths has members.
func withMembers(host *live.Host, paths []string) (all, files []string, err error) {
	v := host.Store.View()
	defer v.Close()
	for _, path := range paths {
		r, err := v.RecordAt(host.ID, path)
		if r != nil && r.IsMember() && !slices.Contains(files[max(len(files)-1, 0):], r.File()) {
			files = append(files, r.File())
		}
		if r == nil || r.HasMembers {
			err = errors.Join(err,
				v.Members(host.ID, path, func(s model.Stamp) bool { all = append(all, s.Path); return true }),
				v.Forwards(host.ID, path+model.MemberMark, func(f *model.Forward) bool { all = append(all, f.Path); return true }),
			)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return append(all, paths...), files, nil
}

// noteHidden has a file read again, which records the rules that hide some of its members.
func noteHidden(tx *storage.Tx, host model.HostID, file string) error {
	r, err := tx.RecordAt(host, file)
	if r == nil {
		return err
	}
	r.Hidden = model.UnknownRules
	return tx.PutRecord(r)
}
