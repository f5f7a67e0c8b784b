package scan

import (
	"context"
	"errors"
	"slices"

	"inseam/hostsync/ingest"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/storage"
	"inseam/storage/model"
)

// formerPaths returns the paths at which there are forwards or versions.
func (s *Scanner) formerPaths(v *storage.View) (paths []string, err error) {
	note := func(path string) bool {
		paths = append(paths, path)
		return true
	}
	err = errors.Join(
		v.Forwards(s.host.ID, "", func(f *model.Forward) bool { return note(f.Path) }),
		v.HostVersions(s.host.ID, "", func(version *storage.Version) bool { return note(version.Path) }),
	)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// applyRules applies changed rules to what is no longer on the host.
func (p *pass) applyRules(ctx context.Context) error {
	sum := p.survey.Sum() + p.listing.Rules
	if !p.full() || sum == p.before.Rules {
		return nil
	}
	paths, err := storage.Look(p.host.Store, p.formerPaths)
	if err != nil {
		return err
	}
	var excluded []string
	if filter, ok := p.host.Source.(source.Filter); ok {
		if excluded, err = filter.Excluded(ctx, paths); err != nil {
			return err
		}
	}
	excluded = append(excluded, slices.DeleteFunc(paths, func(path string) bool { return !p.survey.Excludes(path) })...)
	if err := ingest.Forget(ctx, p.host, excluded); err != nil {
		return err
	}
	p.status.Update(func(c *status.Checkpoint) { c.Rules = sum })
	return nil
}

// ApplyPatterns forgets what the host's own patterns exclude, without asking the
// host, which may be off.
func (s *Scanner) ApplyPatterns(ctx context.Context) error {
	stays := func(path string) bool { return s.host.Rules.Skip(path) == "" }
	paths, err := storage.Look(s.host.Store, func(v *storage.View) ([]string, error) {
		paths, err := s.formerPaths(v)
		paths = slices.DeleteFunc(paths, stays)
		err = errors.Join(err, v.Stamps(s.host.ID, "", "", func(stamp model.Stamp) bool {
			if !stays(stamp.Path) {
				paths = append(paths, stamp.Path)
			}
			return true
		}))
		return paths, err
	})
	return errors.Join(err, ingest.Forget(context.WithoutCancel(ctx), s.host, paths))
}
