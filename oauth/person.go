package oauth

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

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
}

func (s *Server) loadPeople(ctx context.Context) error {
	r := &roster{byID: map[model.PersonID]*Person{}}
	v := s.store.View()
	defer v.Close()
	err := personTable.Each(v, "", func(_ string, p Person) bool { r.byID[p.ID] = &p; return true })
	if err != nil {
		return err
	}
	s.people.Store(r)
	if len(r.byID) > 0 {
		r.first = slices.Min(slices.Collect(maps.Keys(r.byID)))
		return nil
	}
	return s.commit(ctx, func(tx *storage.Tx) error {
		p := newPerson(tx)
		p.Admin, p.Unclaimed, r.first = true, true, p.ID
		for _, n := range tx.Directory().Networks() {
			p.Roles[n.ID] = Role{Owner: true}
		}
		err := rename(tx, p, firstOwnerName)
		s.putPerson(tx, p)
		return err
	})
}

// FirstOwner is the person whom the command line acts as. They cannot be removed.
func (s *Server) FirstOwner() *Person {
	r := s.people.Load()
	return r.byID[r.first]
}

// Person returns a person, or nil.
func (s *Server) Person(id model.PersonID) *Person { return s.people.Load().byID[id] }

// People lists everyone, oldest first.
func (s *Server) People() []*Person {
	return slices.SortedFunc(maps.Values(s.people.Load().byID), func(a, b *Person) int { return cmp.Compare(a.ID, b.ID) })
}

// PersonNamed finds a person by name, in any letter case, or fails with NotFound.
func (s *Server) PersonNamed(name string) (*Person, error) {
	v := s.store.View()
	defer v.Close()
	var id model.PersonID
	var err error
	if len(name) <= 4*maxNameLength {
		id, _, err = nameTable.Get(v, fold(name))
	}
	if p := s.Person(id); p != nil || err != nil {
		return p, err
	}
	return nil, model.NotFound.Errorf("nobody is called %.100q", name)
}

// AddPerson adds someone who is not yet a member of any network. While the first
// owner is unclaimed, an admin becomes that owner instead, so that a server can
// be set up without a browser.
func (s *Server) AddPerson(ctx context.Context, name, password string, admin bool) (p *Person, err error) {
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return nil, err
	}
	err = s.commit(ctx, func(tx *storage.Tx) error {
		if p, err = personIn(tx, s.FirstOwner().ID); err != nil {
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

// enrol gives p a name, and l in place of every way in that they had.
func (s *Server) enrol(tx *storage.Tx, p *Person, name string, l login) error {
	err := rename(tx, p, name)
	p.Unclaimed = false
	s.putPerson(tx, p)
	loginTable.Put(tx, storage.Key(p.ID), l)
	return err
}

// RemovePerson removes someone, with their grants, private hosts and pad folders.
func (s *Server) RemovePerson(ctx context.Context, id model.PersonID) error {
	if id == s.FirstOwner().ID {
		return model.Invalid.Errorf("the first owner, whom the command line acts as, cannot be removed")
	}
	err := s.commit(ctx, func(tx *storage.Tx) error {
		p, err := personIn(tx, id)
		if err != nil {
			return err
		}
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
	if err != nil {
		return err
	}
	return s.eraseOrphans(ctx)
}

func newPerson(tx *storage.Tx) *Person {
	return &Person{ID: model.PersonID(tx.NewID()), Created: tx.Now(), Roles: map[model.NetworkID]Role{}}
}

// personIn returns a copy of a person that the transaction may change.
func personIn(tx *storage.Tx, id model.PersonID) (*Person, error) {
	p, found, err := personTable.Get(tx.View, storage.Key(id))
	if err == nil && !found {
		err = model.NotFound.Errorf("that person was removed")
	}
	if p.Roles == nil {
		p.Roles = map[model.NetworkID]Role{}
	}
	return &p, err
}

func (s *Server) putPerson(tx *storage.Tx, p *Person) {
	personTable.Put(tx, storage.Key(p.ID), *p)
	tx.OnCommit(func() { s.publish(p.ID, p) })
}

// publish replaces a person in memory, or with nil removes them.
func (s *Server) publish(id model.PersonID, p *Person) {
	old := s.people.Load()
	r := &roster{byID: maps.Clone(old.byID), first: old.first}
	if r.byID[id] = p; p == nil {
		delete(r.byID, id)
	}
	s.people.Store(r)
	s.cache.announce()
}

func rename(tx *storage.Tx, p *Person, name string) error {
	name, err := cleanName("person", name)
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

// cleanName checks what a person, a token or a passkey is to be called.
func cleanName(what, name string) (string, error) {
	name = norm.NFC.String(strings.TrimSpace(name))
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }
	if name == "" || len([]rune(name)) > maxNameLength || strings.ContainsFunc(name, hidden) {
		return "", model.Invalid.Errorf("a %s's name needs 1 to %d visible characters", what, maxNameLength)
	}
	return name, nil
}

func fold(name string) string { return cases.Fold().String(norm.NFKC.String(strings.TrimSpace(name))) }
