// Package web is the pages for people. They are rendered on the server, and all
// but passkeys work without JavaScript.
//
// A page is one entry in pages, one file under templates/ and its handlers. Its
// forms post to its own URL, and name their action in the field "do". Signing
// in, forged requests, framing and showing errors are dealt with here, once.
package web

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"

	"github.com/gorilla/mux"

	"inseam/api/ops"
	"inseam/oauth"
	"inseam/oauth/identity"
	"inseam/oauth/protocol"
	"inseam/storage"
	"inseam/storage/model"
)

// Config is what the pages need.
type Config struct {
	Store *storage.Store
	Auth  *oauth.Server
	Ops   *ops.Service
	Log   *slog.Logger
}

// Site serves the pages.
type Site struct {
	Config
	crossOrigin *http.CrossOriginProtection
}

// New returns the pages of one server.
func New(c Config) *Site {
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	return &Site{Config: c, crossOrigin: http.NewCrossOriginProtection()}
}

// handler answers a visit, or returns an error and writes nothing.
type handler func(*visit) error

// actions are a page's forms, by the value of their field "do". If one fails, the
// page is shown again with the error and what was typed.
type actions map[string]handler

type page struct {
	path string
	// tab, unless empty, names the page in the navigation.
	tab string
	// open pages need no session.
	open    bool
	show    handler
	actions actions
}

// pages lists every page, with the tabs in their order. The first tab is home.
func (s *Site) pages() []page {
	return []page{
		{path: searchPath, tab: "Search", show: inNetwork(s.showSearch)},
		{path: browsePath, tab: "Browse", show: atAddress(s.showFolder)},
		{path: documentPath, show: atAddress(s.showDocument), actions: actions{"restore": atAddress(s.restoreVersion)}},
		{path: downloadPath, show: atAddress(s.download)},
		{path: comparePath, show: atAddress(s.showComparison)},
		{path: hostsPath, tab: "Hosts", show: inNetwork(s.showHosts)},
		{path: hostsPath + "/new", show: inNetwork(s.showNewHost), actions: actions{"add": inNetwork(s.addHost)}},
		{path: oneHostPath, show: inNetwork(s.showHost), actions: actions{"sync": inNetwork(s.syncHost), "confirm": inNetwork(s.confirmDeletion)}},
		{path: oneHostPath + "/settings", show: inNetwork(s.showHostSettings), actions: actions{"save": inNetwork(s.changeHost)}},
		{path: oneHostPath + "/remove", show: inNetwork(s.showHostRemoval), actions: actions{"remove": inNetwork(s.removeHost)}},
		{path: ops.RequestPath + "{id}", show: s.onRequest(s.showRequest), actions: actions{
			"add": s.onRequest(s.acceptRequest), "remove": s.onRequest(s.acceptRequest), "decline": s.onRequest(s.declineRequest),
		}},
		{path: agentsPath, tab: "Agents", show: s.showAgents, actions: actions{"revoke": s.revoke}},
		{path: agentsPath + "/token", show: s.showNewToken, actions: actions{"create": s.createToken}},
		{path: connectPath, show: inNetwork(s.showConnect)},
		{path: activityPath, tab: "Activity", show: s.showActivity, actions: actions{"undo": s.undo}},
		{path: activityPath + "/{id}", show: s.showChange, actions: actions{"undo": s.undo}},
		{path: membersPath, tab: "Members", show: inNetwork(s.showMembers), actions: actions{"withdraw": asOwner(s.withdraw), "add-network": s.addNetwork}},
		{path: membersPath + "/invite", show: asOwner(s.showNewInvitation), actions: actions{"invite": asOwner(s.invite)}},
		{path: membersPath + "/{network}/{person}", show: inNetwork(s.showMember), actions: actions{
			"save": asOwner(s.changeMember), "remove": inNetwork(s.removeMember),
		}},
		{path: accountPath, tab: "Account", show: s.showAccount, actions: actions{
			"password": s.changePassword, "remove-totp": s.removeTOTP, "sign-out": s.signOut, "sign-out-others": s.signOutOthers,
			"begin-passkey": s.beginPasskey, "passkey": s.addPasskey, "remove-passkey": s.removePasskey,
		}},
		{path: accountPath + "/authenticator", show: s.showTOTP, actions: actions{"enable": s.enableTOTP}},
		{path: signInPath, open: true, show: s.showSignIn, actions: actions{
			"password": s.signIn, "code": s.secondFactor, "begin-passkey": s.beginPasskeySignIn, "passkey": s.passkeySignIn,
		}},
		{path: identity.SetupPath + "{secret}", open: true, show: s.showSetup, actions: actions{"set": s.setUp}},
		{path: identity.InvitePath + "{secret}", open: true, show: s.showInvitation, actions: actions{"join": s.join, "create": s.joinAsNew}},
		s.approvalPage(protocol.AuthorizePath, s.authorization),
		s.approvalPage(protocol.ActivatePath, s.activation),
	}
}

// Mount adds the pages, and answers what no route of r matches.
func (s *Site) Mount(r *mux.Router) {
	var tabs []tab
	pages := s.pages()
	for _, p := range pages {
		if p.tab != "" {
			tabs = append(tabs, tab{Name: p.tab, Path: p.path})
		}
	}
	for _, p := range pages {
		r.Handle(p.path, s.serve(p, tabs)).Methods(http.MethodGet, http.MethodHead, http.MethodPost)
	}
	r.Handle("/", http.RedirectHandler(tabs[0].Path, http.StatusSeeOther)).Methods(http.MethodGet, http.MethodHead)
	r.HandleFunc(assetsPath+"{name}", serveAsset).Methods(http.MethodGet, http.MethodHead)
	missing := s.serve(page{open: true, show: func(*visit) error { return model.NotFound.Errorf("there is no such page") }}, tabs)
	r.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
			missing(w, r)
		} else {
			http.NotFound(w, r)
		}
	})
}
