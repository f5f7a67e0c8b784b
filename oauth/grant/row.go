package grant

import (
	"inseam/oauth/identity"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

// Fields implements storage.Row: a token that is not cached waits for this.
func (g *grantRow) Fields(c storage.Codec) {
	storage.Number(c, &g.ID)
	storage.Number(c, &g.Person)
	storage.Number(c, &g.Network)
	storage.Number(c, &g.Scopes)
	for _, text := range []*string{(*string)(&g.Kind), &g.ClientID, &g.Name, &g.Site, &g.Folder} {
		c.Text(text)
	}
	for _, pick := range []*identity.Pick{&g.Hosts, &g.Write} {
		c.Flags(&pick.All)
		storage.List(c, &pick.Hosts, storage.Number[model.HostID])
	}
	c.Time(&g.Ends)
	c.Time(&g.Created)
	c.Time(&g.Used)
	linked := g.Link != nil
	if c.Flags(&linked); linked {
		if g.Link == nil {
			g.Link = new(Link)
		}
		c.Flags(&g.Link.Writable)
		storage.List(c, &g.Link.Folders, storage.Codec.Text)
	}
	storage.List(c, &g.Pairs, func(c storage.Codec, p *pair) {
		for _, h := range []*ticket.Hash{&p.Access, &p.Refresh, &p.Parent} {
			c.Bytes((*[]byte)(h))
		}
		c.Time(&p.AccessEnds)
		c.Time(&p.RefreshEnds)
		storage.Number(c, &p.Scopes)
	})
}
