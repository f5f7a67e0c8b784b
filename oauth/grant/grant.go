// Package grant keeps what people approved and the tokens that stand for it, and
// turns a token into a model.Access: what its grant names and its person can
// reach at that moment.
package grant

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"inseam/oauth/identity"
	"inseam/oauth/internal/rows"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

// maxGrants bounds one person's agents, tokens and devices together.
const maxGrants = 1000

var grantTable = storage.NewTable[grantRow]("grants")

// Kind says how a grant came about.
type Kind string

// The kinds of grant.
const (
	// ForClient was approved for an OAuth client.
	ForClient Kind = "client"
	// ForToken is an API token.
	ForToken Kind = "token"
	// ForLocal has no secret, and serves a desktop client on the server itself.
	ForLocal Kind = "local"
	// ForDevice lets a linked device offer its folders, and use no tool.
	ForDevice Kind = "device"
)

// Terms are what a person allows an agent.
type Terms struct {
	Person  model.PersonID  `json:"person"`
	Network model.NetworkID `json:"network"`
	Scopes  model.Scopes    `json:"scopes,omitempty"`
	Hosts   identity.Pick   `json:"hosts,omitzero"`
	// Write narrows Hosts to where the write scope holds.
	Write identity.Pick `json:"write,omitzero"`
	// Ends is zero for "until revoked".
	Ends time.Time `json:"ends,omitzero"`
}

// Grant is what a person approved for one client. It holds no secret.
type Grant struct {
	ID   model.GrantID `json:"id"`
	Kind Kind          `json:"kind"`
	Terms
	ClientID string `json:"clientId"`
	// Name is what the client, the token or the device is called.
	Name string `json:"name"`
	// Site is the host of the redirect URI that was approved.
	Site string `json:"site,omitempty"`
	// Folder is the agent's own, under the pad's agents/.
	Folder string `json:"folder,omitempty"`
	// Link is what a device was approved to offer.
	Link    *Link     `json:"link,omitempty"`
	Created time.Time `json:"created"`
	// Used is the last use, to within a minute, and zero for never.
	Used time.Time `json:"used,omitzero"`
}

// Link is a device's offer of folders as hosts.
type Link struct {
	Folders  []string `json:"folders"`
	Writable bool     `json:"writable,omitempty"`
}

// grantRow is a grant with its tokens, which so come and go with it.
type grantRow struct {
	Grant
	Pairs []pair
}

// pair is an access token and the refresh token, if any, that came with it.
type pair struct {
	Access     ticket.Hash
	AccessEnds time.Time
	// Scopes, unless 0, narrow the grant's for this access token.
	Scopes      model.Scopes
	Refresh     ticket.Hash
	RefreshEnds time.Time
	// Parent is the refresh token that this pair came from, until this one's is used.
	Parent ticket.Hash
}

func (p pair) spent(now time.Time) bool {
	return (p.Access == nil || ticket.Passed(p.AccessEnds, now)) && (p.Refresh == nil || ticket.Passed(p.RefreshEnds, now))
}

// Ref finds a grant's row.
type Ref struct {
	person model.PersonID
	id     model.GrantID
}

func (r Ref) key() string       { return rows.Under(r.person) + storage.Key(r.id) }
func (g *Grant) ref() Ref       { return Ref{g.Person, g.ID} }
func refOf(t ticket.Ticket) Ref { return Ref{model.PersonID(t.Owner), model.GrantID(t.Row)} }

func (g *Grant) ticket(ends time.Time) ticket.Ticket {
	return ticket.Ticket{Owner: uint64(g.Person), Row: uint64(g.ID), Ends: ends}
}

// holds reports whether the grant is in force for its person p, who may be nil.
func (g *Grant) holds(p *identity.Person, now time.Time) bool {
	return p.Backs(g.Network, g.ID) && !ticket.Passed(g.Ends, now)
}

// Grants holds every person's grants and pad folders. It is safe for concurrent use.
type Grants struct {
	store  *storage.Store
	people *identity.People
	log    *slog.Logger
	cache  *accessCache
	uses   lastUses
	// naming is held from the look at a person's grants to the making of a named one.
	naming sync.Mutex
}

// New returns the grants in a store.
func New(store *storage.Store, people *identity.People, log *slog.Logger) *Grants {
	return &Grants{store: store, people: people, log: log, cache: newAccessCache()}
}

// alive reports whether the grant holds, and anything is left to use it with.
func (s *Grants) alive(g *grantRow, now time.Time) bool {
	usable := g.Kind == ForLocal || slices.ContainsFunc(g.Pairs, func(p pair) bool { return !p.spent(now) })
	return usable && g.holds(s.people.Get(g.Person), now)
}

// List lists a person's agents, tokens and devices, newest first.
func (s *Grants) List(person model.PersonID) ([]Grant, error) {
	v := s.store.View()
	defer v.Close()
	grants, now := []Grant{}, s.store.Now()
	err := grantTable.Each(v, rows.Under(person), func(_ string, g grantRow) bool {
		if s.alive(&g, now) {
			g.Used = s.uses.latest(&g.Grant)
			grants = append(grants, g.Grant)
		}
		return true
	})
	slices.SortFunc(grants, func(a, b Grant) int { return cmp.Compare(b.ID, a.ID) })
	return grants, err
}

// CheckRoom fails if a person may have no further grant.
func (s *Grants) CheckRoom(person model.PersonID) error {
	grants, err := s.List(person)
	if len(grants) >= maxGrants {
		return model.TooLarge.Errorf("you have %d agents, tokens and devices, which is the limit; revoke one first", maxGrants)
	}
	return err
}

// Revoke ends one of a person's grants, from the next request on.
func (s *Grants) Revoke(ctx context.Context, person model.PersonID, id model.GrantID) error {
	return s.RevokeFor(ctx, Ref{person, id}, "")
}

// RevokeFor ends a grant, and tells its person why in the audit log.
func (s *Grants) RevokeFor(ctx context.Context, ref Ref, why string) error {
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { return s.revoke(tx, ref, why) })
}

func (s *Grants) revoke(tx *storage.Tx, ref Ref, why string) error {
	g, err := grantIn(tx.View, ref)
	if err != nil {
		return err
	}
	grantTable.Delete(tx, ref.key())
	tx.Audit(g.event("revoke", why))
	tx.OnCommit(func() { s.cache.replace(ref, nil) })
	return nil
}

func grantIn(v *storage.View, ref Ref) (*grantRow, error) {
	g, found, err := grantTable.Get(v, ref.key())
	if err == nil && !found {
		err = model.NotFound.Errorf("that grant has ended already")
	}
	return &g, err
}

func (s *Grants) putGrant(tx *storage.Tx, g *grantRow) {
	grantTable.Put(tx, g.ref().key(), *g)
	tx.OnCommit(func() { s.cache.replace(g.ref(), g) })
}

// addGrant gives g its id and its pad folder. The caller adds tokens and puts it.
func (s *Grants) addGrant(tx *storage.Tx, g Grant) (*grantRow, error) {
	p, err := identity.PersonIn(tx, g.Person)
	if err != nil {
		return nil, err
	}
	if p.MayActIn(g.Network) != nil {
		return nil, model.Forbidden.Errorf("%s is not a member of that network", p.Name)
	}
	if ticket.Passed(g.Ends, tx.Now()) {
		return nil, model.Invalid.Errorf("the grant would end before it starts; give a positive duration")
	}
	g.ID, g.Created = model.GrantID(tx.NewID()), tx.Now()
	detail := "link"
	if g.Kind != ForDevice {
		detail = g.Scopes.String()
		g.Folder, err = s.claimFolder(tx, &g)
	}
	tx.Audit(g.event("approve", detail))
	return &grantRow{Grant: g}, err
}

func (g *Grant) event(action, detail string) storage.AuditEvent {
	return storage.AuditEvent{Person: g.Person, Network: g.Network, Grant: g.ID, Agent: g.Name, Action: action, Detail: detail}
}
