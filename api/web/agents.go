package web

import (
	"strings"

	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

const (
	agentsPath    = "/agents"
	agentsPerPage = 100
)

// agentPages list, connect and revoke agents.
type agentPages struct {
	store  Store
	grants *grant.Grants
	people *identity.People
	terms  *termsReader
}

func (s *agentPages) pages() []page {
	return []page{
		{path: agentsPath, tab: "Agents", show: s.showAgents, actions: actions{"revoke": s.revoke}},
		{path: agentsPath + "/token", show: s.showNewToken, actions: actions{"create": s.createToken}},
		{path: connectPath, show: inNetwork(s.showConnect)},
	}
}

// agent is a grant as its person reads it.
type agent struct {
	grant.Grant
	NetworkName, HostNames, WriteNames string
}

func (s *agentPages) showAgents(v *visit) error {
	grants, err := s.grants.List(v.person.ID)
	if err != nil {
		return err
	}
	var data struct {
		Agents []agent
		Paging paging
	}
	grants, data.Paging = pageOf(v, grants, agentsPerPage)
	for _, g := range grants {
		if a := s.describe(v, g); a.NetworkName != "" {
			data.Agents = append(data.Agents, a)
		}
	}
	return v.render("agents", data)
}

// describe leaves out the name of a network that was removed.
func (s *agentPages) describe(v *visit, g grant.Grant) agent {
	d := s.store.Directory()
	a := agent{Grant: g, HostNames: describePick(v.person, d, g.Hosts), WriteNames: describePick(v.person, d, g.Write)}
	if n := d.Network(g.Network); n != nil {
		a.NetworkName = n.Name
	}
	return a
}

// describePick names the picked hosts that the person may still know of.
func describePick(p *identity.Person, d *model.Directory, pick identity.Pick) string {
	var names []string
	for _, id := range pick.Hosts {
		if h := d.Host(id); h != nil && p.Reach(h) != 0 {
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

func (s *agentPages) revoke(v *visit) error {
	err := s.grants.Revoke(v.ctx, v.person.ID, model.GrantID(v.form.id("grant")))
	return v.finish(err, agentsPath, "Revoked. It reaches nothing from now on.")
}

func (s *agentPages) showNewToken(v *visit) error {
	form, err := s.terms.form(v, nil)
	if err != nil {
		return err
	}
	return v.render("token-new", form)
}

func (s *agentPages) createToken(v *visit) error {
	terms, _, err := s.terms.read(v)
	if err != nil {
		return err
	}
	secret, g, err := s.grants.CreateToken(v.ctx, v.form.Get("name"), terms)
	if err != nil {
		return err
	}
	made := struct {
		agent
		Secret string
	}{s.describe(v, g), secret}
	return v.showResult(func(v *visit) error { return v.render("token-made", made) })
}
