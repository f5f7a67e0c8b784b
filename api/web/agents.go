package web

import (
	"strings"

	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	agentsPath    = "/agents"
	agentsPerPage = 100
)

// agent is a grant as its person reads it.
type agent struct {
	grant.Grant
	NetworkName, HostNames, WriteNames string
}

func (s *Site) showAgents(v *visit) error {
	grants, err := s.Auth.Grants.List(v.person.ID)
	if err != nil {
		return err
	}
	var data struct {
		Agents []agent
		Paging paging
	}
	grants, data.Paging = pageOf(v, grants, agentsPerPage)
	d := s.Store.Directory()
	for _, g := range grants {
		if n := d.Network(g.Network); n != nil {
			data.Agents = append(data.Agents, agent{g, n.Name, v.describe(d, g.Hosts), v.describe(d, g.Write)})
		}
	}
	return v.render("agents", data)
}

// describe names the picked hosts that the person may still know of.
func (v *visit) describe(d *storage.Directory, pick identity.Pick) string {
	var names []string
	for _, id := range pick.Hosts {
		if h := d.Host(id); h != nil && v.person.Reach(h) != 0 {
			names = append(names, h.Name)
		}
	}
	switch {
	case pick.All:
		return "all hosts"
	case len(names) == 0:
		return "no host"
	}
	return strings.Join(names, ", ")
}

func (s *Site) revoke(v *visit) error {
	if err := s.Auth.Grants.Revoke(v.ctx, v.person.ID, model.GrantID(v.number("grant"))); err != nil {
		return err
	}
	return v.done(agentsPath, "Revoked. It reaches nothing from now on.")
}

func (s *Site) showNewToken(v *visit) error {
	form, err := s.termsForm(v, nil)
	if err != nil {
		return err
	}
	return v.render("token-new", form)
}

func (s *Site) createToken(v *visit) error {
	terms, _, err := s.readTerms(v)
	if err != nil {
		return err
	}
	secret, g, err := s.Auth.Grants.CreateToken(v.ctx, v.field("name"), terms)
	if err != nil {
		return err
	}
	return v.render("token-made", struct{ Name, Secret string }{g.Name, secret})
}
