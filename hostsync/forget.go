package hostsync

import (
	"context"
	"errors"
	"slices"

	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// forget removes the records and forwards at paths, and the versions that were
// made at them or of their documents.
func (w *worker) forget(ctx context.Context, paths []string) error {
	var versions []*storage.Version
	if len(paths) > 0 {
		v := w.store.View()
		defer v.Close()
		gone, ids := map[string]bool{}, map[model.RecordID]bool{}
		for _, path := range paths {
			gone[path] = true
			if r, _ := v.RecordAt(w.host.ID, path); r != nil {
				ids[r.ID] = true
			}
		}
		err := v.HostVersions(w.host.ID, "", func(version *storage.Version) bool {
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
		storage.CommitEach(ctx, w.store, storage.Control, versions, func(tx *storage.Tx, v *storage.Version) error { tx.DropVersion(v); return nil }),
		storage.CommitEach(ctx, w.store, storage.Control, paths, func(tx *storage.Tx, path string) error { return tx.Forget(w.host.ID, path) }),
	)
}

// traces returns the paths at which there are forwards or versions.
func (w *worker) traces(v *storage.View) (paths []string, err error) {
	note := func(path string) bool {
		paths = append(paths, path)
		return true
	}
	err = errors.Join(
		v.Forwards(w.host.ID, "", func(f *model.Forward) bool { return note(f.Path) }),
		v.HostVersions(w.host.ID, "", func(version *storage.Version) bool { return note(version.Path) }),
	)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// forgetTraces applies changed rules to what is no longer on the host.
func (p *pass) forgetTraces(ctx context.Context) error {
	sum := p.survey.Sum() + p.listing.Rules
	if !p.full() || sum == p.before.Rules {
		return nil
	}
	paths, err := storage.Look(p.store, p.traces)
	if err != nil {
		return err
	}
	var excluded []string
	if filter, ok := p.src.(source.Filter); ok {
		if excluded, err = filter.Excluded(ctx, paths); err != nil {
			return err
		}
	}
	excluded = append(excluded, slices.DeleteFunc(paths, func(path string) bool { return !p.survey.Excludes(path) })...)
	if err := p.forget(ctx, excluded); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state.Rules = sum
	return nil
}

// applyPatterns forgets what the host's own patterns exclude, without asking the
// host, which may be off.
func (w *worker) applyPatterns(ctx context.Context) error {
	stays := func(path string) bool { return w.rules.Skip(path) == "" }
	paths, err := storage.Look(w.store, func(v *storage.View) ([]string, error) {
		paths, err := w.traces(v)
		paths = slices.DeleteFunc(paths, stays)
		err = errors.Join(err, v.Stamps(w.host.ID, "", "", func(stamp model.Stamp) bool {
			if !stays(stamp.Path) {
				paths = append(paths, stamp.Path)
			}
			return true
		}))
		return paths, err
	})
	return errors.Join(err, w.forget(context.WithoutCancel(ctx), paths))
}
