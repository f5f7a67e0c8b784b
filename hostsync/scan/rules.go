package scan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"inseam/hostsync/ingest"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/storage"
	"inseam/storage/model"
)

// formerPaths returns the paths at which there are forwards or versions, or that hide versions.
func (s *Scanner) formerPaths(v *storage.View) (paths []string, err error) {
	note := func(path string) bool {
		paths = append(paths, path)
		return true
	}
	err = errors.Join(
		v.Forwards(s.host.ID, "", func(f *model.Forward) bool { return note(f.Path) }),
		v.HostVersions(s.host.ID, "", func(version *storage.Version) bool {
			return note(version.Path) && note(cmp.Or(version.HiddenBy, version.Path))
		}),
	)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// memberPaths returns the paths of all members, which no Filter lists.
func (s *Scanner) memberPaths(v *storage.View) (paths []string, err error) {
	err = v.Stamps(s.host.ID, "", "", func(stamp model.Stamp) bool {
		if stamp.IsMember() {
			paths = append(paths, stamp.Path)
		}
		return true
	})
	return paths, err
}

// applyRules applies changed rules to what is no longer on the host.
func (p *pass) applyRules(ctx context.Context) error {
	sum := (p.survey.Sum() + p.listing.Rules) | 1 // never 0, which stands for unchecked
	if !p.full() || sum == p.status.Checkpoint().Rules {
		return nil
	}
	paths, err := storage.Look(p.host.Store, p.formerPaths)
	if err != nil {
		return err
	}
	var excluded []string
	if filter, ok := p.host.Source.(source.Filter); ok {
		members, err := storage.Look(p.host.Store, p.memberPaths)
		if err != nil {
			return err
		}
		if excluded, err = filter.Excluded(ctx, append(members, paths...)); err != nil {
			return err
		}
	}
	excluded = append(excluded, slices.DeleteFunc(paths, func(path string) bool { return !p.survey.Excludes(path) })...)
	if err := errors.Join(ingest.Forget(ctx, p.host, excluded), p.showVersions(ctx, excluded)); err != nil {
		return err
	}
	p.status.Update(func(c *status.Checkpoint) { c.Rules = sum })
	return nil
}

// showVersions shows those that no rule hides any more. A folder that could not be
// read may have such a rule.
func (p *pass) showVersions(ctx context.Context, excluded []string) error {
	slices.Sort(excluded)
	shown := func(path string) bool {
		_, hidden := slices.BinarySearch(excluded, path)
		return !hidden && p.survey.Missing(path)
	}
	versions, err := storage.Look(p.host.Store, func(v *storage.View) (versions []*storage.Version, err error) {
		err = v.HostVersions(p.host.ID, "", func(version *storage.Version) bool {
			if version.HiddenBy != "" && shown(version.Path) && shown(version.HiddenBy) {
				versions = append(versions, version)
			}
			return true
		})
		return versions, err
	})
	if err != nil {
		return err
	}
	return storage.CommitEach(ctx, p.host.Store, storage.Control, versions, func(tx *storage.Tx, v *storage.Version) error { return tx.HideVersion(v, "") })
}

// recheckRules makes the next full scan apply the rules afresh, even if they are by
// then what they were at the last one.
func (s *Scanner) recheckRules() {
	s.status.Update(func(c *status.Checkpoint) { c.Rules = 0 })
	s.status.Save(false)
}

// ApplyPatterns forgets what the host's own patterns exclude, without asking the
// host, which may be off.
func (s *Scanner) ApplyPatterns(ctx context.Context) error {
	s.recheckRules()
	stays := func(path string) bool { return s.host.Rules.Skip(path) == "" }
	paths, err := storage.Look(s.host.Store, func(v *storage.View) ([]string, error) {
		paths, err := s.formerPaths(v)
		paths = slices.DeleteFunc(paths, stays)
		err = errors.Join(err, v.Stamps(s.host.ID, "", "", func(stamp model.Stamp) bool {
			if !stamp.IsMember() && !stays(stamp.Path) || stamp.IsMember() && s.host.Rules.Members(stamp.File(), 0).Hides(stamp.Path) {
				paths = append(paths, stamp.Path)
			}
			return true
		}))
		return paths, err
	})
	return errors.Join(err, ingest.Forget(context.WithoutCancel(ctx), s.host, paths))
}
