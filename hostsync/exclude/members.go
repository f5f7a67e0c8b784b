package exclude

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Members are the rules for what lies within one file. They treat it as a folder, all
// of which is included.
type Members struct {
	// Sum is an odd digest of the rules, or 0 if there are only built-in ones.
	Sum uint64

	file  string
	rules *Rules
	// inner has the rules within those of the file's folders that have ignore files.
	inner map[string]*Rules
}

// RulesAt returns the rules of the folder of a file that the survey has found or checked.
func (s *Survey) RulesAt(file string) *Rules {
	rules, _ := s.nearestRules(source.Parent(file))
	return rules
}

// Members returns the rules within a file of the rules' own folder. filter is the
// listing's Rules.
func (r *Rules) Members(file string, filter uint64) Members {
	m := Members{file: file, rules: new(*r)}
	m.rules.included = true
	if len(r.exclude)+len(r.files) > 0 || filter != 0 {
		m.Sum = (r.sum() + filter) | 1
	}
	return m
}

func (r *Rules) sum() uint64 {
	sum := hashOf("", fmt.Sprint(r.exclude))
	for _, f := range r.files {
		sum += f.sum()
	}
	return sum
}

// Hides reports whether the member at p is excluded.
func (m Members) Hides(p string) bool {
	reason, _ := m.Skip(p)
	return reason != ""
}

// Skip returns why the member at p is excluded, or "", and whether no setting could change that.
func (m Members) Skip(p string) (reason string, builtIn bool) {
	rules, p := m.rules, model.WholePath(p)
	for end := len(m.file) + 1; end <= len(p); end++ {
		if end < len(p) && p[end] != '/' {
			continue
		}
		name := p[:end]
		reason = rules.skip(name, end < len(p))
		// A rule that names an inner archive hides what it holds.
		if reason == "" && strings.HasPrefix(p[end-1:], model.MemberMark) {
			name = p[:end-1]
			reason = rules.skip(name, false)
		}
		if reason != "" {
			return reason, builtin(name) != ""
		}
		rules = cmp.Or(m.inner[p[:end]], rules)
	}
	return "", false
}

// maxPackedPatterns bounds the ignore files of one archive together, in bytes.
const maxPackedPatterns = 4 << 20

// PackedIgnoreFiles collects the ignore files among an archive's members.
type PackedIgnoreFiles struct {
	files map[string][]ignoreFile
	size  int
}

// Add reads the member at p, if it is an ignore file.
func (f *PackedIgnoreFiles) Add(p string, content io.Reader) error {
	precedence := slices.Index(ignoreFiles[:], path.Base(p))
	if precedence < 0 {
		return nil
	}
	text, err := readPatterns(content)
	if f.size += len(text); err == nil && f.size > maxPackedPatterns {
		err = errors.New("the ignore files take more than 4 MiB")
	}
	if err != nil {
		return err
	}
	if f.files == nil {
		f.files = map[string][]ignoreFile{}
	}
	dir := source.Parent(p)
	f.files[dir] = append(f.files[dir], ignoreFile{path: p, dir: dir, precedence: precedence, text: string(text)})
	return nil
}

// Members returns the rules that the files make within their archive.
func (f *PackedIgnoreFiles) Members(archive string) Members {
	root, _ := New(nil, nil) // Only patterns can be wrong.
	m := Members{file: archive, rules: root, inner: map[string]*Rules{}}
	for _, dir := range slices.Sorted(maps.Keys(f.files)) {
		above := source.Parent(dir)
		for above != "" && m.inner[above] == nil {
			above = source.Parent(above)
		}
		m.inner[dir] = cmp.Or(m.inner[above], root).within(dir, f.files[dir])
	}
	return m
}
