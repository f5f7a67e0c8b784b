package protocol

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"inseam/oauth/grant"
	"inseam/storage/model"
)

// DefaultScopes are the ones that are on until a person chooses.
const DefaultScopes = model.Search | model.Read

// Request is a client's checked request for a grant, as its person is to see it.
type Request struct {
	ClientID string
	// Name is the client's own claim.
	Name string
	// Publisher is the host that serves the client's metadata, if one does.
	Publisher string
	// Scopes are those that it asked for and we have.
	Scopes model.Scopes
	// Site is where the browser goes next, in the code flow. Loopback says that
	// this is a program on the person's own computer.
	Site     string
	Loopback bool
	// UserCode is set in the device flow, and Link too if a device is linking.
	UserCode string
	Link     *grant.Link

	refreshes bool
	callback  callback
	challenge string
}

func newRequest(c *client, params url.Values) Request {
	r := Request{
		ClientID: c.ID, Name: c.Name, Scopes: scopesIn(params),
		refreshes: c.allows(refreshGrant) && (!c.Terse || params.Get("scope") != ""),
	}
	if u, ok := plainURL(c.ID); ok {
		r.Publisher = u.Hostname()
	}
	return r
}

// Offered returns the scopes that start out on. Write never does.
func (r *Request) Offered() model.Scopes { return cmp.Or(r.Scopes&DefaultScopes, DefaultScopes) }

// LastFolder picks the folder last given to a client of this name and site, so
// that one that registers afresh finds its notes. It returns "" if there is none.
func (r *Request) LastFolder(folders []grant.Folder) string {
	var last grant.Folder
	for _, f := range folders {
		if f.Client == r.Name && f.Site == r.Site && !f.Granted.Before(last.Granted) {
			last = f
		}
	}
	return last.Name
}

// approval is a grant that waits for its client to collect the tokens.
type approval struct {
	grant     grant.Grant
	refreshes bool
}

// Approve records a person's consent. folder is one of their pad folders, or ""
// for the client's own. It returns where the browser goes next, which is ""
// in the device flow.
func (s *Server) Approve(r *Request, terms grant.Terms, folder string) (location string, err error) {
	if err := s.grants.CheckRoom(terms.Person); err != nil {
		return "", err
	}
	folders, err := s.grants.Folders(terms.Person, terms.Network)
	if err != nil {
		return "", err
	}
	if folder != "" && !slices.ContainsFunc(folders, func(f grant.Folder) bool { return f.Name == folder }) {
		return "", model.Invalid.Errorf("you have no pad folder called %.100q", folder)
	}
	a := approval{refreshes: r.refreshes, grant: grant.Grant{
		Kind: grant.ForClient, Terms: terms, ClientID: r.ClientID, Name: r.Name, Site: r.Site, Folder: strings.Clone(folder),
	}}
	if r.Link != nil {
		a.grant.Kind, a.grant.Link, a.grant.Folder = grant.ForDevice, r.Link, ""
		a.grant.Terms = grant.Terms{Person: terms.Person, Network: terms.Network, Ends: terms.Ends}
	}
	if r.UserCode != "" {
		return "", s.decideDevice(r.UserCode, &a)
	}
	return s.issueCode(r, a), nil
}

// Deny records a person's refusal, and returns what Approve would.
func (s *Server) Deny(r *Request) (location string, err error) {
	if r.UserCode != "" {
		return "", s.decideDevice(r.UserCode, nil)
	}
	return r.callback.refusal(errDenied), nil
}

var errDenied = refuse("access_denied", "the person did not approve")
