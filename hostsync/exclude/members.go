package exclude

import (
	"fmt"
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
	for end := len(m.file) + 1; end <= len(p); end++ {
		if end < len(p) && p[end] != '/' {
			continue
		}
		name := p[:end]
		reason = m.rules.skip(name, end < len(p))
		// A rule that names an inner archive hides what it holds.
		if reason == "" && strings.HasPrefix(p[end-1:], model.MemberMark) {
			name = p[:end-1]
			reason = m.rules.skip(name, false)
		}
		if reason != "" {
			return reason, builtin(name) != ""
		}
	}
	return "", false
}
