package control

import (
	"context"
	"time"

	"inseam/oauth/grant"
	"inseam/storage/model"
)

// NewGrant is what a token or a desktop client is to be allowed.
type NewGrant struct {
	Named
	Scopes []string
	// Hosts and Write are nil for all hosts, later ones too.
	Hosts, Write []string
	// Life is 0 for "until revoked".
	Life time.Duration
}

// Token describes a grant. Only a new one has its secret.
type Token struct {
	Name      string    `json:"name"`
	Kind      string    `json:"kind"`
	Token     string    `json:"token,omitempty"`
	Scopes    []string  `json:"scopes"`
	Hosts     []string  `json:"hosts"`
	Write     []string  `json:"write"`
	PadFolder string    `json:"padFolder,omitempty"`
	Created   time.Time `json:"created"`
	Expires   time.Time `json:"expires,omitzero"`
	Used      time.Time `json:"used,omitzero"`
}

// The calls behind `inseam token`.
var (
	TokenCreate = defineAs("token create", once, func(ctx context.Context, a actor, in NewGrant) (Token, error) {
		terms, err := a.terms(in)
		if err != nil {
			return Token{}, err
		}
		secret, grant, err := a.Auth.Grants.CreateToken(ctx, in.Name, terms)
		token := a.token(grant)
		token.Token = secret
		return token, err
	})
	TokenList = defineAs("token list", repeatable, func(_ context.Context, a actor, _ As) ([]Token, error) {
		grants, err := a.Auth.Grants.List(a.person.ID)
		tokens := []Token{}
		for _, g := range grants {
			if g.Network == a.network.ID {
				tokens = append(tokens, a.token(g))
			}
		}
		return tokens, err
	})
	TokenRevoke = defineAs("token revoke", once, revoke)
)

func revoke(ctx context.Context, a actor, in Named) (None, error) {
	return None{}, a.Auth.Grants.RevokeNamed(ctx, a.person.ID, a.network.ID, in.Name)
}

func (a actor) terms(in NewGrant) (t grant.Terms, err error) {
	scopes, unknown := model.ParseScopes(in.Scopes)
	if len(unknown) > 0 {
		return t, model.Invalid.Errorf("there is no scope %q; the scopes are search, read and write", unknown[0])
	}
	if len(in.Write) > 0 && scopes&model.Write == 0 {
		return t, model.Invalid.Errorf("--write-hosts needs the write scope; add --scopes search,read,write")
	}
	t = grant.Terms{Person: a.person.ID, Network: a.network.ID, Scopes: scopes}
	if in.Life > 0 {
		t.Ends = a.Store.Now().Add(in.Life)
	}
	if t.Hosts, err = a.Ops.Members.OperatorPick(a.person, a.network, in.Hosts); err != nil {
		return t, err
	}
	t.Write, err = a.Ops.Members.OperatorPick(a.person, a.network, in.Write)
	return t, err
}

func (a actor) token(g grant.Grant) Token {
	t := Token{Name: g.Name, Kind: string(g.Kind), Scopes: g.Scopes.Names(), Hosts: a.names(g.Hosts), Created: g.Created, Expires: g.Ends, Used: g.Used}
	t.Write = []string{}
	if g.Scopes&model.Write != 0 {
		t.Write = a.names(g.Write)
	}
	if g.Folder != "" {
		t.PadFolder = model.Address{Network: a.network.Name, Host: model.Pad, Path: model.AgentsFolder + g.Folder + "/"}.String()
	}
	return t
}
