package imap

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"inseam/hostsync/guard"
	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

var (
	clientID     = source.Setting{Name: source.ClientID, Help: "To sign in by OAuth: the id of an app that you registered with Google or Microsoft"}
	clientSecret = source.Setting{Name: source.ClientSecret, Help: "That app's secret, if it has one", Secret: true, Unprompted: true}
	refreshToken = source.Setting{Name: "refresh_token", Help: "OAuth refresh token; `inseam host add` gets one in your browser", Secret: true, Unprompted: true}
	tenant       = source.Setting{Name: "tenant", Help: "Microsoft tenant id, if the app is for one organisation only"}
	tokenURL     = source.Setting{Name: "token_url", Help: "OAuth token endpoint of a provider other than Google and Microsoft"}
	authURL      = source.Setting{Name: "auth_url", Help: "That provider's authorization endpoint, with any scope in its query"}
)

// tokens gives the access tokens for XOAUTH2. Its connection makes one call at a time.
type tokens struct {
	app     oauth2.Config
	client  remote.HTTP
	pin     func(name, value string) error
	current *oauth2.Token
}

// newTokens returns nil for a host that signs in by password.
func newTokens(cfg source.Config, server string) (*tokens, error) {
	option := func(s source.Setting) string { return strings.TrimSpace(cfg.Options[s.Name]) }
	if option(clientID) == "" {
		return nil, nil
	}
	app := provider(strings.ToLower(server), option(tenant))
	app.ClientID, app.ClientSecret = option(clientID), strings.TrimSpace(cfg.Secrets[clientSecret.Name])
	app.Endpoint = oauth2.Endpoint{
		AuthURL: cmp.Or(option(authURL), app.Endpoint.AuthURL), TokenURL: cmp.Or(option(tokenURL), app.Endpoint.TokenURL), AuthStyle: oauth2.AuthStyleInParams,
	}
	if u, err := url.Parse(app.Endpoint.TokenURL); err != nil || u.Scheme != "https" && !guard.IsLoopback(u.Hostname()) {
		return nil, model.Invalid.Errorf("for OAuth at %s, the option %s must be an https:// URL", server, tokenURL.Name)
	}
	client, err := remote.NewHTTP(cfg)
	return &tokens{app, client, cfg.Pin, &oauth2.Token{RefreshToken: strings.TrimSpace(cfg.Secrets[refreshToken.Name])}}, err
}

// provider returns the endpoints and scopes for a well-known IMAP server.
func provider(server, tenant string) oauth2.Config {
	switch server {
	case "imap.gmail.com", "imap.googlemail.com":
		return oauth2.Config{
			Endpoint: oauth2.Endpoint{AuthURL: "https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent", TokenURL: "https://oauth2.googleapis.com/token"},
			Scopes:   []string{"https://mail.google.com/"},
		}
	case "outlook.office365.com", "outlook.office.com", "imap-mail.outlook.com":
		base := "https://login.microsoftonline.com/" + url.PathEscape(cmp.Or(tenant, "common")) + "/oauth2/v2.0/"
		return oauth2.Config{
			Endpoint: oauth2.Endpoint{AuthURL: base + "authorize", TokenURL: base + "token"},
			Scopes:   []string{"https://outlook.office.com/IMAP.AccessAsUser.All", "offline_access"},
		}
	}
	return oauth2.Config{}
}

// RoundTrip sends package oauth2's requests as the host's own.
func (t *tokens) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.client.SendOnce(req.Clone(req.Context()))
}

func (t *tokens) context(ctx context.Context) context.Context {
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: t, CheckRedirect: noRedirects})
}

// access returns a token that has not expired. Microsoft replaces the refresh token
// with each use and ends an old one after 90 days, so a new one is stored.
func (t *tokens) access(ctx context.Context) (string, error) {
	token, err := t.app.TokenSource(t.context(ctx), t.current).Token()
	if err != nil {
		return "", explainOAuth(err)
	}
	before := t.current
	t.current = token
	if token.RefreshToken != before.RefreshToken {
		err = t.pin(refreshToken.Name, token.RefreshToken)
	}
	return token.AccessToken, err
}

// forget drops an access token that the server has refused.
func (t *tokens) forget() { t.current = &oauth2.Token{RefreshToken: t.current.RefreshToken} }

// explainOAuth gives an error's code, and none of the reply, which may hold a token.
func explainOAuth(err error) error {
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return remote.Explain(err)
	case refused.ErrorCode == "invalid_grant":
		return model.Forbidden.Errorf("the OAuth sign-in has expired or was revoked; sign in again with `inseam host set ID --ask`")
	case refused.ErrorCode != "" && refused.Response.StatusCode < http.StatusInternalServerError:
		return model.Forbidden.Errorf("the OAuth provider answers %.60q; check %s, %s and %s", refused.ErrorCode, clientID.Name, clientSecret.Name, tenant.Name)
	}
	return model.Unavailable.Errorf("the OAuth token endpoint answers HTTP %d", refused.Response.StatusCode)
}

// authorize is Kind.Authorize: the authorization code flow, with PKCE.
func authorize(ctx context.Context, cfg source.Config, back string, visit func(page string) (string, error)) (map[string]string, error) {
	u, err := remote.ParseURL(cfg.Location, example, "imaps", "imap")
	if err != nil || cfg.Secrets[refreshToken.Name] != "" {
		return nil, err
	}
	t, err := newTokens(cfg, u.Hostname())
	if t == nil || err != nil {
		return nil, err
	}
	defer t.client.Close()
	if t.app.Endpoint.AuthURL == "" {
		return nil, model.Invalid.Errorf("give the option %s to sign in at that provider, or the secret %s", authURL.Name, refreshToken.Name)
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	t.app.RedirectURL = back
	reached, err := visit(t.app.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("login_hint", remote.UserOf(cfg, u))))
	if err != nil {
		return nil, err
	}
	_, query, _ := strings.Cut(strings.TrimSpace(reached), "?")
	answer, _ := url.ParseQuery(query)
	switch {
	case answer.Get("state") != state:
		return nil, model.Invalid.Errorf("that is not the address at which this sign-in ended; it starts with %s", back)
	case answer.Get("code") == "":
		return nil, model.Forbidden.Errorf("the sign-in was refused: %.60s %.300s", answer.Get("error"), answer.Get("error_description"))
	}
	token, err := t.app.Exchange(t.context(ctx), answer.Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		return nil, explainOAuth(err)
	}
	if token.RefreshToken == "" {
		return nil, model.Forbidden.Errorf("the provider gave no refresh token; the app must be allowed offline access")
	}
	return map[string]string{refreshToken.Name: token.RefreshToken}, nil
}

// xoauth2 is the SASL mechanism that Google and Microsoft share.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (mechanism string, response []byte, err error) {
	return "XOAUTH2", []byte("user=" + x.user + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next answers the server's report of a failure, after which it says NO.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }
