package exclude

import (
	"context"
	"errors"
	"hash/fnv"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// maxEntries bounds one look, since a server that follows links may have no end.
const maxEntries = 10_000_000

var errEndless = model.TooLarge.Errorf("the host has over %d files and folders; exclude some, or links that lead in a circle", maxEntries)

// Survey is what one look at a host found. Its fields may be read between calls
// of its methods, which are not for concurrent use.
type Survey struct {
	// Files are the documents, grouped by folder.
	Files [][]source.Entry
	// Skipped are the entries that are no documents. Nothing below one is listed.
	Skipped map[string]source.Entry
	// Folders has each folder that was entered, with nil if it was listed whole,
	// and each path whose Stat failed.
	Folders map[string]error
	// Absent has the paths that Stat proved not to be folders any more.
	Absent map[string]bool
	// Mounts are the folders that are mount points.
	Mounts []string

	src  source.Source
	root *Rules
	// room is how many more entries may be listed. A long path counts as several.
	room atomic.Int64
	mu   sync.Mutex
	// rules has, for a folder, the rules within it.
	rules     map[string]*Rules
	sum       uint64
	unsettled []unsettled
}

// NewSurvey starts a look at src. Each ignore file is read once in it.
func NewSurvey(src source.Source, root *Rules) *Survey {
	s := &Survey{
		src: src, root: root, rules: map[string]*Rules{},
		Skipped: map[string]source.Entry{}, Folders: map[string]error{}, Absent: map[string]bool{},
	}
	s.room.Store(maxEntries)
	return s
}

// Walk lists dirs and all below them that is not excluded. Each of dirs is the
// root, or came from Stat.
func (s *Survey) Walk(ctx context.Context, listing source.Listing, dirs []string) {
	var group errgroup.Group
	group.SetLimit(max(s.src.Traits().Parallel-1, 0))
	var visit func(dir string, outer *Rules)
	visit = func(dir string, outer *Rules) {
		folders, rules := s.read(ctx, listing, dir, outer)
		for _, folder := range folders {
			if !group.TryGo(func() error { visit(folder, rules); return nil }) {
				visit(folder, rules)
			}
		}
	}
	for _, dir := range dirs {
		outer := s.root
		if dir != "" {
			outer, _ = s.nearestRules(source.Parent(dir))
		}
		visit(dir, outer)
	}
	_ = group.Wait() // Failures are in Folders.
}

// read lists one folder, and returns the subfolders to enter.
func (s *Survey) read(ctx context.Context, listing source.Listing, dir string, outer *Rules) (folders []string, rules *Rules) {
	entries, listErr := s.list(ctx, listing, dir)
	// An incomplete listing may lack the ignore file that hides the rest of it.
	files, err := s.readIgnoreFiles(ctx, dir, entries, listErr == nil || len(entries) == 0)
	if err != nil {
		entries = nil
	}
	rules = outer.within(dir, files)
	documents := make([]source.Entry, 0, len(entries))
	var others []source.Entry
	for _, e := range entries {
		if e = rules.judge(e); e.Skip == "" && !e.Dir {
			documents = append(documents, e)
		} else {
			others = append(others, e)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.Folders[dir] = errors.Join(listErr, err)
	s.setRules(dir, rules, files)
	s.Files = append(s.Files, documents)
	for _, e := range others {
		if s.note(e) {
			folders = append(folders, e.Path)
		}
	}
	return folders, rules
}

func (s *Survey) list(ctx context.Context, listing source.Listing, dir string) ([]source.Entry, error) {
	if s.room.Load() <= 0 {
		return nil, errEndless
	}
	entries, err := listing.ReadDir(ctx, dir)
	var cost int64
	for _, e := range entries {
		cost += 1 + int64(len(e.Path))/256
	}
	s.room.Add(-cost)
	return entries, err
}

// judge fills in why an entry of the rules' own folder is skipped.
func (r *Rules) judge(e source.Entry) source.Entry {
	if reason := r.skip(e.Path, e.Dir); reason != "" {
		e.Skip, e.Excluded = reason, true
	} else if err := model.CheckPath(e.Path); err != nil && e.Skip == "" {
		e.Skip = "its path is too long or not valid"
	}
	return e
}

// note records an entry that is no document, and reports whether to enter it.
func (s *Survey) note(e source.Entry) bool {
	if e.Skip != "" {
		s.Skipped[e.Path] = e
		return false
	}
	if e.Mount {
		s.Mounts = append(s.Mounts, e.Path)
	}
	return true
}

func (s *Survey) setRules(dir string, rules *Rules, files []ignoreFile) {
	s.rules[dir] = rules
	for _, f := range files {
		s.sum += f.sum()
	}
}

func (f ignoreFile) sum() uint64 {
	sum := hashOf(f.path, f.text)
	for _, e := range f.earlier {
		sum += hashOf(f.path, e.Text)
	}
	return sum
}

func hashOf(name, text string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name + "\x00" + text))
	return hash.Sum64()
}

// Sum changes when the ignore files that were read do, or the folders that could
// not be.
func (s *Survey) Sum() uint64 {
	sum := s.sum
	for dir, err := range s.Folders {
		if err != nil {
			sum += hashOf(dir, "")
		}
	}
	return sum
}

// nearestRules returns the rules of dir, or of the closest folder above it that
// has any, and that folder.
func (s *Survey) nearestRules(dir string) (*Rules, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; dir != "" && s.rules[dir] == nil; dir = source.Parent(dir) {
	}
	if rules := s.rules[dir]; rules != nil {
		return rules, dir
	}
	return s.root, ""
}

// Excludes reports whether the rules found so far exclude a file at p, which need
// not exist. Within a folder that could not be read, the ignore files above prove
// nothing, since one of its own may take p back.
func (s *Survey) Excludes(p string) bool {
	unread := false
	for above := p; above != ""; above = source.Parent(above) {
		if s.Skipped[above].Excluded {
			return true
		}
		unread = unread || s.Folders[above] != nil
	}
	if unread {
		return s.root.Skip(p) != ""
	}
	rules, dir := s.nearestRules(source.Parent(p))
	return rules.skipBelow(dir, p) != ""
}

// Freeze makes absence prove nothing at dir and below it, for the reason err.
func (s *Survey) Freeze(dir string, err error) {
	inside := func(p string) bool { return strings.HasPrefix(p, dir+"/") }
	maps.DeleteFunc(s.Folders, func(p string, _ error) bool { return inside(p) })
	maps.DeleteFunc(s.Absent, func(p string, _ bool) bool { return inside(p) })
	s.Folders[dir] = err
}

// Missing reports whether the survey proves that there is no document at p, given
// that p is not among Files.
func (s *Survey) Missing(p string) bool {
	for above := p; ; above = source.Parent(above) {
		if err, entered := s.Folders[above]; entered {
			return err == nil
		}
		if s.Absent[above] || above == "" {
			return s.Absent[above]
		}
	}
}

// Archived reports whether that version of a file is on the host, though out of reach.
func (s *Survey) Archived(p, version string) bool {
	return s.Skipped[p].Archived && s.Skipped[p].Version == version
}
