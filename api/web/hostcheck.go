package web

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"inseam/api/ops"
	"inseam/hostsync/kinds/device"
	"inseam/hostsync/kinds/folder"
	"inseam/storage/model"
)

// braces matches the alternatives of a pattern, and an escaped character.
var braces = regexp.MustCompile(`\\.|\{[^}]*\}|\[[^\]]*\]`)

// hostPatterns reads the patterns in a field of the host's form. kept are those that the
// host has already, which stay as they are.
func hostPatterns(v *visit, field string, kept []string, roots ...string) ([]string, error) {
	patterns := v.form.lines(field)
	for i, typed := range patterns {
		if slices.Contains(kept, typed) {
			continue
		}
		patterns[i] = fromRoot(typed, roots)
		if strings.Contains(braces.ReplaceAllString(patterns[i], ""), ",") {
			return nil, model.Invalid.Errorf("put each pattern of %q on a line of its own; a comma within a name needs a backslash before it", typed)
		}
		if fullPath.MatchString(patterns[i]) {
			return nil, model.Invalid.Errorf("%q is not within this host; give a path from the host's own folder, such as drafts/", typed)
		}
	}
	return patterns, nil
}

// fromRoot makes a pattern that starts with one of a host's roots count from there.
func fromRoot(pattern string, roots []string) string {
	for _, root := range roots {
		root = strings.TrimRight(root, `/\`)
		if rest, below := strings.CutPrefix(pattern, root+"/"); below && root != "" {
			return "/" + rest
		}
		if rest, below := strings.CutPrefix(pattern, root+`\`); below && root != "" {
			return "/" + strings.ReplaceAll(rest, `\`, "/")
		}
	}
	return pattern
}

// fullPath matches what can be no path from a host's root.
var fullPath = regexp.MustCompile(`^(~[/\\]|[A-Za-z]:[/\\]|\w+://)`)

// hostRoots are the ways in which a person may write where a host's documents are.
func hostRoots(v *visit, kind, id, location string) []string {
	roots := []string{location, model.Address{Network: v.in.Name, Host: id}.String()}
	switch u, err := url.Parse(location); {
	case kind == device.KindName:
		_, path, _ := strings.Cut(location, ":")
		roots = append(roots, path)
	case kind == folder.Kind.Name && v.person.MayUseKind(folder.Kind) == nil:
		real, _ := folder.RealPath(location) // Adding the host tells what is wrong with it.
		roots = append(roots, real)
	case err == nil:
		roots = append(roots, u.Path)
	}
	return roots
}

// checkIsNew refuses a host that would have the same documents as one that the person has.
func checkIsNew(v *visit, spec ops.HostSpec) error {
	place := func(location string) string {
		if spec.Kind == folder.Kind.Name && v.person.MayUseKind(folder.Kind) == nil {
			real, _ := folder.RealPath(location)
			return cmp.Or(real, location)
		}
		return strings.TrimRight(location, "/")
	}
	options, wanted := maps.Clone(spec.Options), place(spec.Location)
	maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
	for _, h := range v.site.Store.Directory().Hosts(v.in.ID) {
		if h.Kind == spec.Kind && v.person.Manages(h) && maps.Equal(h.Options, options) && slices.Equal(h.Include, *spec.Include) && place(h.Location) == wanted {
			return model.Conflict.Errorf("that is the host %q already; change its settings instead", cmp.Or(h.Title, h.Name))
		}
	}
	return nil
}

// idlePatterns returns those of the exclusions that are new to a host, and match none of its documents.
func (s *hostPages) idlePatterns(v *visit, h *ops.HostDetail, exclusions []string) (idle []string) {
	for _, pattern := range exclusions {
		if slices.Contains(h.Exclude, pattern) {
			continue
		}
		found, err := s.finder.Search(v.ctx, v.actor, ops.SearchInput{Hosts: []string{h.ID}, Path: pattern, Sort: "newest", TopK: 1})
		if err == nil && len(found.Hits) == 0 { // Saving tells what is wrong with a pattern.
			idle = append(idle, pattern)
		}
	}
	return idle
}
