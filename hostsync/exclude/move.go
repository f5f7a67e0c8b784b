package exclude

import (
	"context"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// CheckFolderMove fails unless the folder from can be renamed to to with no change in
// what is hidden: a move must not bring a file out from under its rule, nor put one
// under a rule. The error names no hidden file.
func CheckFolderMove(ctx context.Context, src source.Source, root *Rules, from, to string) error {
	s := NewSurvey(src, root)
	listing, err := src.List(ctx, source.Request{Under: []string{from}})
	if err != nil {
		return err
	}
	folders := s.Stat(ctx, []string{from})
	s.Walk(ctx, listing, folders)
	for _, err := range s.Folders {
		if err != nil {
			return err
		}
	}
	if len(folders) == 0 {
		return model.NotFound.Errorf("there is no folder %s", from)
	}
	if len(s.Mounts) > 0 {
		return model.Forbidden.Errorf("a disk is mounted at %s, so only a person may move it", s.Mounts[0])
	}
	outer, _, err := s.enter(ctx, source.Parent(to))
	if err != nil {
		return err
	}
	if outer == nil || outer.skip(to, true) != "" {
		return model.Forbidden.Errorf("%s is excluded from this host; use another path", to)
	}
	m := folderMove{s, from, to, map[string]*Rules{source.Parent(from): outer}}
	for _, e := range s.Skipped {
		if e.Excluded && m.skipAfter(e) == "" {
			return model.Forbidden.Errorf("%s holds files that are hidden there, and would not be at %s; move its documents one by one", from, to)
		}
	}
	for _, files := range s.Files {
		for _, e := range files {
			if reason := m.skipAfter(e); reason != "" {
				return model.Forbidden.Errorf("%s would be excluded from this host (%s); use another path", m.moved(e.Path), reason)
			}
		}
	}
	return nil
}

type folderMove struct {
	survey   *Survey
	from, to string
	// rules has, for a folder as it is named now, the rules within it after the move.
	// It has nil for one that will be excluded.
	rules map[string]*Rules
}

func (m folderMove) moved(p string) string { return m.to + p[len(m.from):] }

func (m folderMove) skipAfter(e source.Entry) string {
	rules := m.rulesAfter(source.Parent(e.Path))
	if rules == nil {
		return "a rule names its folder"
	}
	return rules.skip(m.moved(e.Path), e.Dir)
}

func (m folderMove) rulesAfter(dir string) *Rules {
	rules, known := m.rules[dir]
	if known || m.skipAfter(source.Entry{Path: dir, Dir: true}) != "" {
		return rules
	}
	// A folder's own ignore files go with it, but not what they used to say.
	var own []ignoreFile
	for _, f := range m.survey.rules[dir].files {
		if f.dir == dir {
			f.dir, f.earlier = m.moved(dir), nil
			own = append(own, f)
		}
	}
	m.rules[dir] = m.rulesAfter(source.Parent(dir)).within(m.moved(dir), own)
	return m.rules[dir]
}
