// Package web is the pages for people. They are rendered on the server, and all
// but passkeys work without JavaScript.
//
// Each subject has a type that lists its pages and holds what they work on. A page
// is one entry in that list, one file under templates/ and its handlers. Its forms
// post to its own URL, and name their action in the field "do". Signing in, forged
// requests, forms that are sent twice, framing and showing errors are dealt with
// in answer.go, for every page.
package web

import (
	"cmp"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"inseam/api/ops"
	"inseam/oauth"
	"inseam/storage/model"
)

// Store is all that the pages may ask of the store. They reach documents only through ops.
type Store interface {
	Directory() *model.Directory
	Dir() string
	Now() time.Time
	Seal(purpose string, plain []byte) []byte
	Unseal(purpose string, sealed []byte) ([]byte, error)
}

// Config is what the pages need.
type Config struct {
	Store Store
	Auth  *oauth.Server
	Ops   *ops.Service
	Log   *slog.Logger
}

// Site serves the pages.
type Site struct {
	Config
	pages []page
	// tabs are the navigation.
	tabs        []tab
	crossOrigin *http.CrossOriginProtection
	sentForms   *sentForms
	results     *results
}

// handler answers a visit, or returns an error and writes nothing.
type handler func(*visit) error

// actions are a page's forms, by the value of their field "do". One that changes
// something ends in a redirect. If it fails, the page is shown again with the error
// and what was typed.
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

// New returns the pages of one server.
func New(c Config) *Site {
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	s := &Site{Config: c, crossOrigin: http.NewCrossOriginProtection(), sentForms: newSentForms(), results: newResults()}
	store, auth, service := c.Store, c.Auth, c.Ops
	terms := &termsReader{store, auth.Grants, service.Members}
	s.pages = slices.Concat(
		(&searchPages{store, auth.Grants, service.Finder, service.Hosts}).pages(),
		(&browsePages{service.Finder, service.Reader, service.Hosts}).pages(),
		(&documentPages{service.Reader, service.Viewer, service.Writer, service.Finder, service.Hosts, c.Log}).pages(),
		(&hostPages{service.Hosts, service.Finder}).pages(),
		(&requestPages{store, service.Hosts, service.Requests}).pages(),
		(&agentPages{store, auth.Grants, auth.People, terms}).pages(),
		(&activityPages{service.Activity, service.Viewer, auth.Access, auth.Grants}).pages(),
		(&memberPages{store, auth.People, service.Members}).pages(),
		(&accountPages{store, auth.Logins, auth.Passkeys}).pages(),
		(&signInPages{auth.People, auth.Logins, auth.Passkeys}).pages(),
		(&enrolPages{store, auth.People, auth.Logins, auth.Invitations}).pages(),
		(&approvalPages{auth.Protocol, terms}).pages(),
		s.results.pages(),
		manualPages(),
	)
	for _, p := range s.pages {
		if p.tab != "" {
			s.tabs = append(s.tabs, tab{Name: p.tab, Path: p.path})
		}
	}
	return s
}

// Mount adds the pages, and answers what no route of r matches.
func (s *Site) Mount(r *mux.Router) {
	for _, p := range s.pages {
		r.Handle(p.path, s.serve(p)).Methods(http.MethodGet, http.MethodHead, http.MethodPost)
	}
	r.Handle("/", http.RedirectHandler(homePath, http.StatusSeeOther)).Methods(http.MethodGet, http.MethodHead)
	r.HandleFunc(assetsPath+"{name}", serveAsset).Methods(http.MethodGet, http.MethodHead)
	missing := s.serve(page{open: true, show: func(*visit) error { return model.NotFound.Errorf("there is no such page") }})
	r.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") {
			missing(w, r)
		} else {
			http.NotFound(w, r)
		}
	})
}
