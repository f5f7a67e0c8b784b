package device

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

var errGone = model.NotFound.Errorf("it is no longer a folder that the device shares")

// list walks the folders under, by the device's own rules.
func (s *share) list(ctx context.Context, under []string) (source.Listing, tree, error) {
	whole := slices.Contains(under, "")
	for _, dir := range under {
		if err := checkPath(dir); err != nil && !whole {
			return source.Listing{}, nil, err
		}
	}
	s.expireChecks()
	listing, err := s.folder.List(ctx, source.Request{})
	if err != nil {
		return listing, nil, err
	}
	if listing.Revision != "" {
		// It was read from .git, none of which leaves the device.
		sum := sha256.Sum256([]byte(listing.Revision))
		listing.Revision = hex.EncodeToString(sum[:16])
	}
	survey, tops := exclude.NewSurvey(s.folder, s.rules), []string{""}
	if !whole {
		tops = survey.Stat(ctx, under)
	}
	survey.Walk(ctx, listing, tops)
	if again, err := survey.Settle(ctx); err != nil {
		return listing, nil, err
	} else if again {
		return s.list(ctx, under)
	}
	folders := arrange(survey)
	if whole {
		s.noteShown(survey)
		listing.Rules = survey.Sum()
		return listing, folders, nil
	}
	for _, dir := range under {
		if folders[dir] == nil {
			folders[dir] = &listed{err: errGone}
		}
	}
	return listing, folders, nil
}

// excluded judges paths that need not exist. An ignore file that cannot be read
// proves nothing, since it may take a path back.
func (s *share) excluded(ctx context.Context, paths []string) []bool {
	rules, named := exclude.NewSurvey(s.folder, s.rules), make([]bool, len(paths))
	for i, p := range paths {
		if checkPath(p) == nil {
			reason, _ := rules.Check(ctx, p)
			named[i] = reason != ""
		}
	}
	return named
}

// arrange puts what a survey found back into the folders that it entered.
func arrange(survey *exclude.Survey) tree {
	t := make(tree, len(survey.Folders))
	for dir, err := range survey.Folders {
		t[dir] = &listed{err: err}
	}
	add := func(entries ...source.Entry) {
		if len(entries) == 0 {
			return
		}
		if l := t[source.Parent(entries[0].Path)]; l != nil {
			l.entries = append(l.entries, entries...)
		}
	}
	for _, files := range survey.Files {
		add(files...)
	}
	for _, skipped := range survey.Skipped {
		add(skipped)
	}
	for dir := range survey.Folders {
		if dir != "" {
			add(source.Entry{Path: dir, Dir: true, Mount: slices.Contains(survey.Mounts, dir)})
		}
	}
	return t
}

func (s *share) noteShown(survey *exclude.Survey) {
	shown := map[string]struct{}{}
	for _, files := range survey.Files {
		for _, e := range files {
			shown[e.Path] = struct{}{}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown = shown
}
