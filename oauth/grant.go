package oauth

import (
	"cmp"
	"context"
	"slices"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

// maxGrants bounds one person's agents, tokens and devices together.
const maxGrants = 1000

var grantTable = storage.NewTable[grantRow]("grants")

// GrantKind says how a grant came about.
type GrantKind string

// The kinds of grant.
const (
	// ClientGrant was approved for an OAuth client.
	ClientGrant GrantKind = "client"
	// TokenGrant is an API token.
	TokenGrant GrantKind = "token"
	// LocalGrant has no secret, and serves a desktop client on the server itself.
	LocalGrant GrantKind = "local"
	// DeviceGrant lets a linked device offer its folders, and use no tool.
	DeviceGrant GrantKind = "device"
)

// Terms are what a person allows an agent.
type Terms struct {
	Person  model.PersonID  `json:"person"`
	Network model.NetworkID `json:"network"`
	Scopes  model.Scopes    `json:"scopes,omitempty"`
	Hosts   Pick            `json:"hosts,omitzero"`
	// Write narrows Hosts to where the write scope holds.
	Write Pick `json:"write,omitzero"`
	// Ends is zero for "until revoked".
	Ends time.Time `json:"ends,omitzero"`
}

// Grant is what a person approved for one client. It holds no secret.
type Grant struct {
	ID   model.GrantID `json:"id"`
	Kind GrantKind     `json:"kind"`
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
	Access     hash
	AccessEnds time.Time
	// Scopes, unless 0, narrow the grant's for this access token.
	Scopes      model.Scopes
	Refresh     hash
	RefreshEnds time.Time
	// Parent is the refresh token that this pair came from, until this one's is used.
	Parent hash
}

func (p pair) spent(now time.Time) bool {
	return (p.Access == nil || passed(p.AccessEnds, now)) && (p.Refresh == nil || passed(p.RefreshEnds, now))
}

// grantRef finds a grant's row.
type grantRef struct {
	person model.PersonID
	id     model.GrantID
}

func (r grantRef) key() string { return under(r.person) + storage.Key(r.id) }
func (g *Grant) ref() grantRef { return grantRef{g.Person, g.ID} }
func (t ticket) ref() grantRef { return grantRef{model.PersonID(t.owner), model.GrantID(t.row)} }

func (g *Grant) ticket(ends time.Time) ticket {
	return ticket{owner: uint64(g.Person), row: uint64(g.ID), ends: ends}
}

// holds reports whether the grant is in force for its person p, who may be nil.
func (g *Grant) holds(p *Person, now time.Time) bool {
	return p != nil && p.In(g.Network) && g.ID > p.Left[g.Network] && !passed(g.Ends, now)
}

// alive reports whether the grant holds, and anything is left to use it with.
func (s *Server) alive(g *grantRow, now time.Time) bool {
	usable := g.Kind == LocalGrant || slices.ContainsFunc(g.Pairs, func(p pair) bool { return !p.spent(now) })
	return usable && g.holds(s.Person(g.Person), now)
}

// Grants lists a person's agents, tokens and devices, newest first.
func (s *Server) Grants(person model.PersonID) ([]Grant, error) {
	v := s.store.View()
	defer v.Close()
	grants, now := []Grant{}, s.store.Now()
	err := grantTable.Each(v, under(person), func(_ string, g grantRow) bool {
		if s.alive(&g, now) {
			g.Used = s.uses.latest(&g.Grant)
			grants = append(grants, g.Grant)
		}
		return true
	})
	slices.SortFunc(grants, func(a, b Grant) int { return cmp.Compare(b.ID, a.ID) })
	return grants, err
}

// checkRoom fails if a person may have no further grant.
func (s *Server) checkRoom(person model.PersonID) error {
	grants, err := s.Grants(person)
	if len(grants) >= maxGrants {
		return model.TooLarge.Errorf("you have %d agents, tokens and devices, which is the limit; revoke one first", maxGrants)
	}
	return err
}

// Revoke ends one of a person's grants, from the next request on.
func (s *Server) Revoke(ctx context.Context, person model.PersonID, id model.GrantID) error {
	return s.commit(ctx, func(tx *storage.Tx) error { return s.revoke(tx, grantRef{person, id}, "") })
}

func (s *Server) revoke(tx *storage.Tx, ref grantRef, why string) error {
	g, err := grantIn(tx.View, ref)
	if err != nil {
		return err
	}
	grantTable.Delete(tx, ref.key())
	tx.Audit(g.event("revoke", why))
	tx.OnCommit(func() { s.cache.replace(ref, nil) })
	return nil
}

func grantIn(v *storage.View, ref grantRef) (*grantRow, error) {
	g, found, err := grantTable.Get(v, ref.key())
	if err == nil && !found {
		err = model.NotFound.Errorf("that grant has ended already")
	}
	return &g, err
}

func (s *Server) putGrant(tx *storage.Tx, g *grantRow) {
	grantTable.Put(tx, g.ref().key(), *g)
	tx.OnCommit(func() { s.cache.replace(g.ref(), g) })
}

// addGrant gives g its id and its pad folder. The caller adds tokens and puts it.
func (s *Server) addGrant(tx *storage.Tx, g Grant) (*grantRow, error) {
	p, err := personIn(tx, g.Person)
	if err != nil {
		return nil, err
	}
	if !p.In(g.Network) {
		return nil, model.Forbidden.Errorf("%s is not a member of that network", p.Name)
	}
	if passed(g.Ends, tx.Now()) {
		return nil, model.Invalid.Errorf("the grant would end before it starts; give a positive duration")
	}
	g.ID, g.Created = model.GrantID(tx.NewID()), tx.Now()
	detail := "link"
	if g.Kind != DeviceGrant {
		detail = g.Scopes.String()
		g.Folder, err = s.claimFolder(tx, &g)
	}
	tx.Audit(g.event("approve", detail))
	return &grantRow{Grant: g}, err
}

func (g *Grant) event(action, detail string) storage.AuditEvent {
	return storage.AuditEvent{Person: g.Person, Network: g.Network, Grant: g.ID, Agent: g.Name, Action: action, Detail: detail}
}
