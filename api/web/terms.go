package web

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"inseam/api/ops"
	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/oauth/protocol"
	"inseam/storage/model"
)

type duration struct {
	Value, Label string
	days         int
}

var durations = []duration{
	{"never", "Until I revoke it", 0}, {"1d", "A day", 1}, {"7d", "A week", 7}, {"30d", "30 days", 30}, {"90d", "90 days", 90},
}

// termsForm is the dot of the template "terms". Each network has fields of its
// own, such as host.home, so that choosing one needs no script.
type termsForm struct {
	Networks  []networkChoice
	Durations []duration
	// Link leaves out what only an agent is asked.
	Link bool
	// Chosen is what was posted, or else the defaults.
	Chosen url.Values
}

type networkChoice struct {
	Name            string
	Hosts, Writable []*model.Host
	Folders         []grant.Folder
}

// Has reports whether a value of a field is chosen.
func (f termsForm) Has(field, value string) bool { return slices.Contains(f.Chosen[field], value) }

// termsReader offers and reads what a person allows an agent.
type termsReader struct {
	store   Store
	grants  *grant.Grants
	members *ops.Members
}

// form offers what the person can reach. request is nil for an API token.
func (s *termsReader) form(v *visit, request *protocol.Request) (f termsForm, err error) {
	d := s.store.Directory()
	f = termsForm{Durations: durations, Chosen: url.Values{"scope": protocol.DefaultScopes.Names()}}
	for _, n := range v.person.Networks(d) {
		choice := networkChoice{Name: n.Name}
		for _, h := range d.Hosts(n.ID) {
			reach := v.person.Reach(h)
			if reach != 0 {
				choice.Hosts = append(choice.Hosts, h)
			}
			if reach.Has(model.Write) {
				choice.Writable = append(choice.Writable, h)
			}
		}
		if request != nil {
			if choice.Folders, err = s.grants.Folders(v.person.ID, n.ID); err != nil {
				return f, err
			}
			f.Chosen.Set("folder."+n.Name, request.LastFolder(choice.Folders))
		}
		f.Chosen.Set("hosts."+n.Name, "all")
		f.Networks = append(f.Networks, choice)
	}
	if len(f.Networks) == 0 {
		return f, errNoNetwork
	}
	f.Chosen.Set("network", v.networkMenu().Name)
	if request != nil {
		f.Chosen["scope"], f.Link = request.Offered().Names(), request.Link != nil
	}
	if v.form.Has("network") {
		f.Chosen = v.form.Values
	}
	return f, nil
}

// read reads a posted termsForm, and the pad folder chosen on it.
func (s *termsReader) read(v *visit) (t grant.Terms, folder string, err error) {
	n, err := v.network(v.form.Get("network"))
	if err != nil {
		return t, "", err
	}
	t = grant.Terms{Person: v.person.ID, Network: n.ID, Hosts: identity.AllHosts()}
	i := slices.IndexFunc(durations, func(d duration) bool { return d.Value == v.form.Get("duration") })
	if i < 0 {
		return t, "", model.Invalid.Errorf("choose how long this is to last")
	}
	if days := durations[i].days; days > 0 {
		t.Ends = s.store.Now().UTC().Add(time.Duration(days) * 24 * time.Hour)
	}
	t.Scopes, _ = model.ParseScopes(v.form.Values["scope"])
	if v.form.Get("hosts."+n.Name) != "all" {
		t.Hosts, err = s.members.Pick(v.person, n, v.form.Values["host."+n.Name], model.Search)
	}
	if err == nil && t.Scopes.Has(model.Write) {
		t.Write, err = s.members.Pick(v.person, n, v.form.Values["write."+n.Name], model.Write)
	}
	for _, id := range t.Write.Hosts {
		if !t.Hosts.Has(id) {
			err = model.Invalid.Errorf("a host that it may write to has to be among its hosts too")
		}
	}
	return t, v.form.Get("folder." + n.Name), cmp.Or(err, checkPicks(t))
}

// checkPicks refuses a right that would hold on no host.
func checkPicks(t grant.Terms) error {
	switch {
	case t.Scopes != 0 && !t.Hosts.All && len(t.Hosts.Hosts) == 0:
		return model.Invalid.Errorf("pick at least one host; to allow only a pad folder of its own, untick all that it may do")
	case t.Scopes.Has(model.Write) && len(t.Write.Hosts) == 0:
		return model.Invalid.Errorf("pick a host that it may write to, or untick Write; it can always write in its own pad folder")
	}
	return nil
}
