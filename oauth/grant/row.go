package grant

import (
	"inseam/oauth/identity"
	"inseam/oauth/internal/ticket"
	"inseam/storage/codec"
	"inseam/storage/model"
)

// Code implements codec.Value: a token that is not cached waits for this.
func (g *grantRow) Code(c *codec.Codec) {
	codec.Number(c, &g.ID)
	codec.Number(c, &g.Person)
	codec.Number(c, &g.Network)
	codec.Number(c, &g.Scopes)
	for _, text := range []*string{(*string)(&g.Kind), &g.ClientID, &g.Name, &g.Site, &g.Folder} {
		codec.Text(c, text)
	}
	for _, pick := range []*identity.Pick{&g.Hosts, &g.Write} {
		codec.Flags(c, &pick.All)
		codec.List(c, &pick.Hosts, codec.Number[model.HostID])
	}
	codec.Time(c, &g.Ends)
	codec.Time(c, &g.Created)
	codec.Time(c, &g.Used)
	linked := g.Link != nil
	codec.Flag(c, &linked)
	if linked {
		if g.Link == nil {
			g.Link = new(Link)
		}
		codec.Flags(c, &g.Link.Writable)
		codec.List(c, &g.Link.Folders, codec.Text)
	}
	codec.List(c, &g.Pairs, func(c *codec.Codec, p *pair) {
		for _, h := range []*ticket.Hash{&p.Access, &p.Refresh, &p.Parent} {
			codec.Text(c, h)
		}
		codec.Time(c, &p.AccessEnds)
		codec.Time(c, &p.RefreshEnds)
		codec.Number(c, &p.Scopes)
	})
}
