package exclude

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// farStats is how many Stat calls overlap where round trips are what they cost.
const farStats = 256

// Stat looks at single paths, none of them below another, and returns those that
// are folders to Walk.
func (s *Survey) Stat(ctx context.Context, paths []string) (folders []string) {
	var group errgroup.Group
	group.SetLimit(max(s.src.Traits().Parallel, 1))
	if _, far := s.src.(source.Prefetcher); far {
		group.SetLimit(farStats)
	}
	for _, p := range paths {
		rules, blocked, err := s.enter(ctx, source.Parent(p))
		group.Go(func() error {
			e := blocked
			if err == nil && blocked.Skip == "" {
				if e, err = s.src.Stat(ctx, p); err == nil {
					e = rules.judge(e)
				}
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			switch {
			case errors.Is(err, model.NotFound):
				s.Absent[p] = true
			case err != nil:
				s.Folders[p] = err
			case e.Skip == "" && !e.Dir:
				s.Absent[p], s.Files = true, append(s.Files, []source.Entry{e})
			case s.note(e):
				folders = append(folders, p)
			default:
				s.Absent[p] = true
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are in Folders.
	return folders
}

// Check returns why a file at p is or would be excluded, or "". It reads the
// ignore files of each folder above p.
func (s *Survey) Check(ctx context.Context, p string) (reason string, err error) {
	rules, blocked, err := s.enter(ctx, source.Parent(p))
	if err != nil || blocked.Skip != "" {
		return blocked.Skip, err
	}
	return rules.skip(p, false), nil
}

// enter returns the rules within dir, or else the excluded folder in the way.
func (s *Survey) enter(ctx context.Context, dir string) (rules *Rules, blocked source.Entry, err error) {
	if rules, known := s.nearestRules(dir); known == dir && (dir != "" || s.rules[""] != nil) {
		return rules, blocked, nil
	}
	outer := s.root
	if dir != "" {
		if outer, blocked, err = s.enter(ctx, source.Parent(dir)); outer == nil {
			return nil, blocked, err
		}
		if e := outer.judge(source.Entry{Path: dir, Dir: true}); e.Skip != "" {
			return nil, e, nil
		}
	}
	files, err := s.readIgnoreFiles(ctx, dir, nil, false)
	if err != nil {
		return nil, blocked, err
	}
	rules = outer.within(dir, files)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setRules(dir, rules, files)
	return rules, blocked, nil
}
