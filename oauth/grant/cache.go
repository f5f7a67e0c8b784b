package grant

import (
	"fmt"
	"sync"
	"sync/atomic"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"

	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	cachedGrants = 4096
	cachedViews  = 256
)

// basis is all that an Access follows from, besides terms, which never change.
type basis struct {
	person    *identity.Person
	directory *model.Directory
	// folders counts changes to pad folders, where those matter.
	folders uint64
}

func (b basis) has(network model.NetworkID) bool {
	return b.person.MayActIn(network) == nil && b.directory.Network(network) != nil
}

// stamp identifies a basis without keeping an old directory in memory.
type stamp struct {
	person    *identity.Person
	directory weak.Pointer[model.Directory]
	folders   uint64
}

func (b basis) stamp() stamp { return stamp{b.person, weak.Make(b.directory), b.folders} }

// memo keeps an Access for as long as its basis stands.
type memo struct{ last atomic.Pointer[built] }

type built struct {
	stamp
	access *model.Access
}

func (m *memo) get(b basis, build func() (*model.Access, error)) (*model.Access, error) {
	last := m.last.Load()
	if last != nil && last.person == b.person && last.directory.Value() == b.directory && last.folders == b.folders {
		return last.access, nil
	}
	a, err := build()
	if err != nil {
		return nil, err
	}
	m.last.Store(&built{b.stamp(), a})
	return a, nil
}

// cachedGrant is a grant in recent use.
type cachedGrant struct {
	row    atomic.Pointer[grantRow]
	access [model.AllScopes + 1]memo
	// noted is when a use was last noted, in Unix seconds.
	noted atomic.Int64
}

type membership struct {
	person  model.PersonID
	network model.NetworkID
}

type hostsKey struct {
	stamp
	network model.NetworkID
	scopes  model.Scopes
	// writes is "" for every host, and otherwise lists the picked ones.
	writes string
}

// accessCache holds only what was used lately, so that neither memory nor the
// time to start grows with the number of tokens.
type accessCache struct {
	grants  *lru.Cache[Ref, *cachedGrant]
	persons *lru.Cache[membership, *memo]
	// shared lets grants of the same terms share one map of many hosts.
	shared  *lru.Cache[hostsKey, map[model.HostID]model.Scopes]
	folders atomic.Uint64

	// mu is read-locked while a grant is loaded, so that no change to it is missed.
	mu     sync.RWMutex
	change chan struct{}
}

func newAccessCache() *accessCache {
	return &accessCache{
		grants:  newLRU[Ref, *cachedGrant](cachedGrants),
		persons: newLRU[membership, *memo](cachedViews),
		shared:  newLRU[hostsKey, map[model.HostID]model.Scopes](cachedViews),
		change:  make(chan struct{}),
	}
}

func newLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // It fails only on a size below 1.
	return cache
}

func (a *accessCache) grant(store *storage.Store, ref Ref) (*cachedGrant, error) {
	if c, ok := a.grants.Get(ref); ok {
		return c, nil
	}
	a.mu.RLock()
	defer a.mu.RUnlock()
	row, err := storage.Look(store, func(v *storage.View) (*grantRow, error) { return grantIn(v, ref) })
	if err != nil {
		return nil, err
	}
	c := &cachedGrant{}
	c.row.Store(row)
	if other, found, _ := a.grants.PeekOrAdd(ref, c); found {
		return other, nil
	}
	return c, nil
}

// replace follows a committed change to a grant, or with nil its removal.
func (a *accessCache) replace(ref Ref, row *grantRow) {
	a.mu.Lock()
	if row == nil {
		a.grants.Remove(ref)
	} else if c, ok := a.grants.Peek(ref); ok {
		c.row.Store(row)
	}
	a.mu.Unlock()
	if row == nil {
		a.announce()
	}
}

// changed is closed when a grant may have ended.
func (a *accessCache) changed() <-chan struct{} {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.change
}

func (a *accessCache) announce() {
	a.mu.Lock()
	defer a.mu.Unlock()
	close(a.change)
	a.change = make(chan struct{})
}

func (a *accessCache) own(person model.PersonID, network model.NetworkID) *memo {
	m, ok := a.persons.Get(membership{person, network})
	if !ok {
		m = &memo{}
		a.persons.Add(membership{person, network}, m)
	}
	return m
}

func (a *accessCache) hosts(b basis, t Terms) map[model.HostID]model.Scopes {
	if !t.Hosts.All {
		return reach(b, t)
	}
	key := hostsKey{stamp: b.stamp(), network: t.Network, scopes: t.Scopes}
	if t.Scopes.Has(model.Write) && !t.Write.All {
		key.writes = fmt.Sprint(t.Write.Hosts)
	}
	hosts, ok := a.shared.Get(key)
	if !ok {
		hosts = reach(b, t)
		a.shared.Add(key, hosts)
	}
	return hosts
}
