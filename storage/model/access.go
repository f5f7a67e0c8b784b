package model

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Scopes is a set of things that a token may do.
type Scopes uint8

// The scopes.
const (
	Search Scopes = 1 << iota
	Read
	Write

	AllScopes = Search | Read | Write
)

var scopeNames = []string{"search", "read", "write"}

// ParseScopes returns the scopes among names, and the names that are none.
func ParseScopes(names []string) (scopes Scopes, unknown []string) {
	for _, name := range names {
		if i := slices.Index(scopeNames, name); i >= 0 {
			scopes |= 1 << i
		} else {
			unknown = append(unknown, name)
		}
	}
	return scopes, unknown
}

// Has reports whether s holds all of want.
func (s Scopes) Has(want Scopes) bool { return s&want == want }

// Names lists the scopes in their usual order.
func (s Scopes) Names() []string {
	names := []string{}
	for i, name := range scopeNames {
		if s.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

// String separates the names by spaces, as OAuth does.
func (s Scopes) String() string { return strings.Join(s.Names(), " ") }

// Space is the unit of access and of counting: a host, or one agent's folder in
// the pad.
type Space struct {
	Host HostID
	// Folder is the name under the pad's agents/, and "" everywhere else.
	Folder string
}

// Access is what one caller may reach at one moment. It is not changed once in
// use, so its address may key a cache.
type Access struct {
	Network NetworkID
	Person  PersonID
	// Grant is 0 where a person acts directly.
	Grant GrantID
	// Agent names the caller in versions and in the audit log.
	Agent string
	// Hosts has every host that the caller may know of, with what it may do
	// there. Write is set only where the host is also picked and writable.
	Hosts map[HostID]Scopes
	// Pad is the network's pad. Its shared part is reached through Hosts.
	Pad HostID
	// Folders are the pad folders in which everything is allowed. An agent has
	// just its own; a person has those of all their agents.
	Folders []string

	spaces [AllScopes + 1]struct {
		once sync.Once
		list []Space
	}
}

// Allows reports whether the caller has all of scopes in space. With no scopes
// it reports whether the caller may know that the space exists.
func (a *Access) Allows(scopes Scopes, space Space) bool {
	if space.Folder != "" {
		return space.Host == a.Pad && slices.Contains(a.Folders, space.Folder)
	}
	granted, known := a.Hosts[space.Host]
	return known && granted.Has(scopes)
}

// Spaces lists, in a fixed order, where the caller has all of scopes. The
// result is shared and must not be changed.
func (a *Access) Spaces(scopes Scopes) []Space {
	cached := &a.spaces[scopes]
	cached.once.Do(func() {
		for host, granted := range a.Hosts {
			if granted.Has(scopes) {
				cached.list = append(cached.list, Space{Host: host})
			}
		}
		for _, folder := range a.Folders {
			cached.list = append(cached.list, Space{Host: a.Pad, Folder: folder})
		}
		slices.SortFunc(cached.list, func(x, y Space) int {
			return cmp.Or(cmp.Compare(x.Host, y.Host), cmp.Compare(x.Folder, y.Folder))
		})
	})
	return cached.list
}
