package grant

import (
	"context"
	"reflect"

	"inseam/oauth/identity"
	"inseam/oauth/internal/rows"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

// CreateToken makes an API token, and returns its secret, which is not kept.
// A person's tokens of one name share a pad folder and work side by side, so
// that one can replace another without a gap.
func (s *Grants) CreateToken(ctx context.Context, name string, terms Terms) (secret string, g Grant, err error) {
	s.naming.Lock()
	defer s.naming.Unlock()
	if err := s.CheckRoom(terms.Person); err != nil {
		return "", g, err
	}
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		row, err := s.addNamedGrant(tx, ForToken, name, terms)
		if err != nil {
			return err
		}
		secret, g = s.issueLasting(tx, row), row.Grant
		return nil
	})
	return secret, g, err
}

// issueLasting stores a grant with one access token for its whole duration.
func (s *Grants) issueLasting(tx *storage.Tx, g *grantRow) string {
	secret, hashed := ticket.Mint(s.store, ticket.Access, g.ticket(g.Ends))
	g.Pairs = []pair{{Access: hashed, AccessEnds: g.Ends}}
	s.putGrant(tx, g)
	return secret
}

func (s *Grants) addNamedGrant(tx *storage.Tx, kind Kind, name string, terms Terms) (*grantRow, error) {
	name, err := identity.CleanName("token", name)
	if err != nil {
		return nil, err
	}
	return s.addGrant(tx, Grant{Kind: kind, Terms: terms, Name: name, ClientID: segment(name)})
}

// RevokeNamed ends a person's grants of one name in a network, whichever way they
// came about.
func (s *Grants) RevokeNamed(ctx context.Context, person model.PersonID, network model.NetworkID, name string) error {
	named, err := s.named(person, name, func(g Grant) bool { return g.Network == network })
	if err != nil {
		return err
	}
	if len(named) == 0 {
		return model.NotFound.Errorf("there is no token %q in this network; see `inseam token list`", name)
	}
	return storage.CommitEach(ctx, s.store, storage.Control, named, func(tx *storage.Tx, g grantRow) error {
		return s.revoke(tx, g.ref(), "")
	})
}

// Local returns the grant without a secret that has this name and these terms,
// and makes it if there is none. Pass it to GrantAccess for each call.
func (s *Grants) Local(ctx context.Context, name string, terms Terms) (g Grant, err error) {
	// Desktop clients start several processes at once, which should share a grant.
	s.naming.Lock()
	defer s.naming.Unlock()
	named, err := s.named(terms.Person, name, func(g Grant) bool { return g.Kind == ForLocal && reflect.DeepEqual(g.Terms, terms) })
	if err != nil {
		return g, err
	}
	if len(named) > 0 {
		return named[0].Grant, nil
	}
	if err := s.CheckRoom(terms.Person); err != nil {
		return g, err
	}
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		row, err := s.addNamedGrant(tx, ForLocal, name, terms)
		if err == nil {
			g = row.Grant
			s.putGrant(tx, row)
		}
		return err
	})
	return g, err
}

func (s *Grants) named(person model.PersonID, name string, keep func(Grant) bool) ([]grantRow, error) {
	name, err := identity.CleanName("token", name)
	if err != nil {
		return nil, err
	}
	v := s.store.View()
	defer v.Close()
	return rows.Collect(v, grantTable, rows.Under(person), func(g grantRow) bool {
		return g.Name == name && keep(g.Grant) && s.alive(&g, s.store.Now())
	})
}
