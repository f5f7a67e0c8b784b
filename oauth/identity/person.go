// Package identity knows the people of a server, their roles in its networks, and
// how they sign in. Its methods do not ask who calls them: package ops does.
package identity

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

const (
	// firstOwnerName stands in until the first owner chooses a name.
	firstOwnerName = "owner"
	maxNameLength  = 100
)

var (
	personTable = storage.NewTable[Person]("person")
	// nameTable keeps names unique. Its keys are folded.
	nameTable = storage.NewTable[model.PersonID]("person-name")
)

// Person is someone who can sign in. It holds no secret. A *Person is shared
// and never changed: each change makes a new one.
type Person struct {
	ID      model.PersonID `json:"id"`
	Name    string         `json:"name"`
	Created time.Time      `json:"created"`
	// Admin may add networks and people, and hosts that reach the server's own
	// disk, programs or private addresses. It gives no access to documents.
	Admin bool `json:"admin,omitempty"`
	// Unclaimed marks the first owner until they have a name and a password.
	Unclaimed bool `json:"unclaimed,omitempty"`
	// Roles has the networks that the person is a member of.
	Roles map[model.NetworkID]Role `json:"roles,omitempty"`
	// Left has an id drawn when they last left a network. Their grants there with
	// lower ids are void, however many those are, even if they come back.
	Left map[model.NetworkID]model.GrantID `json:"left,omitempty"`
}

// roster is the people at one moment. Like its people, it is never changed.
type roster struct {
	byID  map[model.PersonID]*Person
	first model.PersonID
	// replaced is closed when there is a newer roster.
	replaced chan struct{}
}

// People holds everyone and their roles. It is safe for concurrent use.
type People struct {
	store  *storage.Store
	roster atomic.Pointer[roster]
}

// LoadPeople reads the people, and in a new store makes the first owner, who has
// no password yet.
func LoadPeople(ctx context.Context, store *storage.Store) (*People, error) {
	s := &People{store: store}
	return s, s.load(ctx)
}

// Changed returns a channel that is closed at the next change to a person.
func (s *People) Changed() <-chan struct{} { return s.roster.Load().replaced }

func (s *People) load(ctx context.Context) error {
	r := &roster{byID: map[model.PersonID]*Person{}, replaced: make(chan struct{})}
	v := s.store.View()
	defer v.Close()
	err := personTable.Each(v, "", func(_ string, p Person) bool { r.byID[p.ID] = &p; return true })
	if err != nil {
		return err
	}
	s.roster.Store(r)
	if len(r.byID) > 0 {
		r.first = slices.Min(slices.Collect(maps.Keys(r.byID)))
		return nil
	}
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		p := newPerson(tx)
		p.Admin, p.Unclaimed, r.first = true, true, p.ID
		for _, n := range tx.Directory().Networks() {
			p.Roles[n.ID] = Role{Owner: true}
		}
		err := rename(tx, p, firstOwnerName)
		s.put(tx, p)
		return err
	})
}

// FirstOwner is the person whom the command line acts as. They cannot be removed.
func (s *People) FirstOwner() *Person {
	r := s.roster.Load()
	return r.byID[r.first]
}

// Get returns a person, or nil.
func (s *People) Get(id model.PersonID) *Person { return s.roster.Load().byID[id] }

// All lists everyone, oldest first.
func (s *People) All() []*Person {
	return slices.SortedFunc(maps.Values(s.roster.Load().byID), func(a, b *Person) int { return cmp.Compare(a.ID, b.ID) })
}

// Named finds a person by name, in any letter case, or fails with NotFound.
func (s *People) Named(name string) (*Person, error) {
	v := s.store.View()
	defer v.Close()
	var id model.PersonID
	var err error
	if len(name) <= 4*maxNameLength {
		id, _, err = nameTable.Get(v, fold(name))
	}
	if p := s.Get(id); p != nil || err != nil {
		return p, err
	}
	return nil, model.NotFound.Errorf("nobody is called %.100q", name)
}

// Add adds someone who is not yet a member of any network. While the first
// owner is unclaimed, an admin becomes that owner instead, so that a server can
// be set up without a browser.
func (s *People) Add(ctx context.Context, name, password string, admin bool) (p *Person, err error) {
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return nil, err
	}
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		if p, err = PersonIn(tx, s.FirstOwner().ID); err != nil {
			return err
		}
		if !p.Unclaimed || !admin {
			p = newPerson(tx)
		}
		p.Admin = admin
		return s.enrol(tx, p, name, login{Password: hashed})
	})
	return p, err
}

// change commits what do makes of a person, who must still exist.
func (s *People) change(ctx context.Context, id model.PersonID, do func(*storage.Tx, *Person) error) error {
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		p, err := PersonIn(tx, id)
		if err != nil {
			return err
		}
		return do(tx, p)
	})
}

// enrol gives p a name, and l in place of every way in that they had.
func (s *People) enrol(tx *storage.Tx, p *Person, name string, l login) error {
	err := rename(tx, p, name)
	p.Unclaimed = false
	s.put(tx, p)
	loginTable.Put(tx, storage.Key(p.ID), l)
	return err
}

// Remove removes someone, with their private hosts. Their grants end.
func (s *People) Remove(ctx context.Context, id model.PersonID) error {
	if id == s.FirstOwner().ID {
		return model.Invalid.Errorf("the first owner, whom the command line acts as, cannot be removed")
	}
	return s.change(ctx, id, func(tx *storage.Tx, p *Person) error {
		for network := range p.Roles {
			if err := s.leave(tx, p, network); err != nil {
				return err
			}
		}
		personTable.Delete(tx, storage.Key(id))
		loginTable.Delete(tx, storage.Key(id))
		nameTable.Delete(tx, fold(p.Name))
		tx.OnCommit(func() { s.publish(id, nil) })
		return nil
	})
}

func newPerson(tx *storage.Tx) *Person {
	return &Person{ID: model.PersonID(tx.NewID()), Created: tx.Now(), Roles: map[model.NetworkID]Role{}}
}

// PersonIn returns a copy of a person that the transaction may change.
func PersonIn(tx *storage.Tx, id model.PersonID) (*Person, error) {
	p, found, err := personTable.Get(tx.View, storage.Key(id))
	if err == nil && !found {
		err = model.NotFound.Errorf("that person was removed")
	}
	if p.Roles == nil {
		p.Roles = map[model.NetworkID]Role{}
	}
	return &p, err
}

func (s *People) put(tx *storage.Tx, p *Person) {
	personTable.Put(tx, storage.Key(p.ID), *p)
	tx.OnCommit(func() { s.publish(p.ID, p) })
}

// publish replaces a person in memory, or with nil removes them.
func (s *People) publish(id model.PersonID, p *Person) {
	old := s.roster.Load()
	r := &roster{byID: maps.Clone(old.byID), first: old.first, replaced: make(chan struct{})}
	r.byID[id] = p
	if p == nil {
		delete(r.byID, id)
	}
	s.roster.Store(r)
	close(old.replaced)
}

func rename(tx *storage.Tx, p *Person, name string) error {
	name, err := CleanName("person", name)
	if err != nil {
		return err
	}
	other, taken, err := nameTable.Get(tx.View, fold(name))
	if taken && other != p.ID {
		return model.Conflict.Errorf("the name %s is taken; choose another", name)
	}
	nameTable.Delete(tx, fold(p.Name))
	nameTable.Put(tx, fold(name), p.ID)
	p.Name = name
	return err
}
