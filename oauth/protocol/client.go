package protocol

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"inseam/oauth/identity"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	codeGrant    = "authorization_code"
	refreshGrant = "refresh_token"
	deviceGrant  = "urn:ietf:params:oauth:grant-type:device_code"

	// Anyone may register, so a registration that leads to no approval goes after
	// unusedLife, or once maxUnused later ones were made.
	unusedLife = 30 * 24 * time.Hour
	maxUnused  = 10_000
	// maxClientID is long enough for the URL of a metadata document.
	maxClientID = 512
)

var (
	grantTypes = []string{codeGrant, refreshGrant, deviceGrant}

	clientTable = storage.NewTable[client]("client")
	// recentTable is a ring of the latest registrations' ids.
	recentTable = storage.NewTable[string]("client-recent")
	countTable  = storage.NewTable[uint64]("client-count")

	errUnknownClient = refuse("invalid_client", "this client is not registered here; remove the server from the app and add it again")
)

// client is a registration, or what a metadata document says.
type client struct {
	ID           string   `json:"id"`
	Name         string   `json:"name"`
	RedirectURIs []string `json:"redirectUris,omitempty"`
	GrantTypes   []string `json:"grantTypes"`
	// Terse says that it gave neither grant types nor a scope.
	Terse   bool      `json:"terse,omitempty"`
	Created time.Time `json:"created"`
	// Approved keeps the registration for good.
	Approved bool `json:"approved,omitempty"`
}

func (c *client) allows(grantType string) bool { return slices.Contains(c.GrantTypes, grantType) }

func (c *client) expired(now time.Time) bool {
	return !c.Approved && ticket.Passed(c.Created.Add(unusedLife), now)
}

// clientMetadata is what we read of RFC 7591's.
type clientMetadata struct {
	ID            string   `json:"client_id"`
	Name          string   `json:"client_name"`
	RedirectURIs  []string `json:"redirect_uris"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	Scope         string   `json:"scope,omitempty"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	AuthMethods   []string `json:"token_endpoint_auth_methods_supported,omitempty"`
	IssuedAt      int64    `json:"client_id_issued_at"`
}

// accept keeps what we can do of what a client asks for.
func (m *clientMetadata) accept(id string) (*client, error) {
	c := &client{
		ID: id, Name: cmp.Or(identity.DisplayName(m.Name), identity.DisplayName(id)), RedirectURIs: m.RedirectURIs,
		Terse: len(m.GrantTypes) == 0 && m.Scope == "",
	}
	for _, grantType := range grantTypes {
		if len(m.GrantTypes) == 0 || slices.Contains(m.GrantTypes, grantType) {
			c.GrantTypes = append(c.GrantTypes, grantType)
		}
	}
	switch {
	case !c.allows(codeGrant) && !c.allows(deviceGrant):
		return nil, refuse("invalid_client_metadata", "grant_types must include %s or %s", codeGrant, deviceGrant)
	case c.allows(codeGrant) && len(m.ResponseTypes) > 0 && !slices.Contains(m.ResponseTypes, "code"):
		return nil, refuse("invalid_client_metadata", "response_types must include code")
	case c.allows(codeGrant) && len(m.RedirectURIs) == 0:
		return nil, refuse("invalid_redirect_uri", "redirect_uris is missing; only a client whose grant_types leave out %s needs none", codeGrant)
	case len(strings.Join(m.RedirectURIs, " ")) > maxRedirectBytes:
		return nil, refuse("invalid_redirect_uri", "redirect_uris may have %d bytes in all", maxRedirectBytes)
	}
	for _, uri := range m.RedirectURIs {
		if err := checkRedirect(uri); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (s *Server) register(r *http.Request) (any, error) {
	var m clientMetadata
	if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
		return nil, refuse("invalid_client_metadata", "the body must be a JSON object of client metadata: %.200v", err)
	}
	c, err := m.accept(strings.ToLower(rand.Text()))
	if err != nil {
		return nil, err
	}
	c.Created = s.store.Now().UTC()
	scopes, _ := model.ParseScopes(strings.Fields(m.Scope))
	accepted := clientMetadata{
		ID: c.ID, Name: c.Name, RedirectURIs: append([]string{}, c.RedirectURIs...), GrantTypes: c.GrantTypes,
		ResponseTypes: []string{}, Scope: scopes.String(), AuthMethod: "none", IssuedAt: c.Created.Unix(),
	}
	if c.allows(codeGrant) {
		accepted.ResponseTypes = []string{"code"}
	}
	// Not Control: strangers must not use up the room that is kept for revoking.
	return accepted, s.store.Commit(r.Context(), storage.Interactive, func(tx *storage.Tx) error { return addClient(tx, c) })
}

func addClient(tx *storage.Tx, c *client) error {
	count, _, err := countTable.Get(tx.View, "")
	if err != nil {
		return err
	}
	slot := storage.Key(count % maxUnused)
	oldest, _, err := recentTable.Get(tx.View, slot)
	if err != nil {
		return err
	}
	old, found, err := clientTable.Get(tx.View, oldest)
	if found && !old.Approved {
		clientTable.Delete(tx, oldest)
	}
	countTable.Put(tx, "", count+1)
	recentTable.Put(tx, slot, c.ID)
	clientTable.Put(tx, c.ID, *c)
	return err
}

// keepClient saves a registration from expiring.
func keepClient(tx *storage.Tx, id string) error {
	c, found, err := clientTable.Get(tx.View, id)
	if found && !c.Approved {
		c.Approved = true
		clientTable.Put(tx, id, c)
	}
	return err
}

func isDocumentURL(id string) bool { return strings.HasPrefix(id, "https://") }

// client finds a registration, or fetches a metadata document.
func (s *Server) client(ctx context.Context, caller identity.Caller, id string) (*client, error) {
	switch {
	case len(id) > maxClientID:
		return nil, errUnknownClient
	case id == LinkClient:
		return &client{ID: LinkClient, GrantTypes: []string{deviceGrant}}, nil
	case isDocumentURL(id):
		return s.document(ctx, caller, id)
	}
	v := s.store.View()
	defer v.Close()
	c, found, err := clientTable.Get(v, id)
	if err == nil && (!found || c.expired(s.store.Now())) {
		err = errUnknownClient
	}
	return &c, err
}
