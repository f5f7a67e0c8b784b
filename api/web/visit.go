package web

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/gorilla/mux"

	"inseam/api/ops"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

// liveHeader marks the requests with which a page keeps itself up to date.
const liveHeader = "Inseam-Live"

// visit is one request for a page.
type visit struct {
	site        *Site
	w           http.ResponseWriter
	r           *http.Request
	ctx         context.Context
	caller      identity.Caller
	query, form values
	cookies     cookies
	session     *session

	// person is nil only on an open page.
	person *identity.Person
	// in is the network of a page that has one, and actor the person acting there.
	in    *model.Network
	actor ops.Caller

	// acted says that a form's action succeeded, and ended in a redirect.
	acted   bool
	status  int
	problem string
}

func newVisit(s *Site, w http.ResponseWriter, r *http.Request) *visit {
	caller := identity.CallerOf(r)
	jar := cookies{s.Store, w, r, caller.Origin}
	return &visit{
		site: s, w: w, r: r, ctx: r.Context(), caller: caller, query: values{r.URL.Query()}, cookies: jar,
		session: &session{logins: s.Auth.Logins, cookies: jar, r: r}, status: http.StatusOK,
	}
}

func (v *visit) pathVar(name string) string { return mux.Vars(v.r)[name] }
func (v *visit) wantsJSON() bool            { return v.r.Header.Get("Accept") == "application/json" }
func (v *visit) live() bool                 { return v.r.Header.Get(liveHeader) != "" }

// redirect uses 303, so that no browser sends a form's fields on.
func (v *visit) redirect(location string) error {
	v.w.Header().Set("Location", v.session.withKey(location))
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// done ends an action: it goes to a page, which shows the text once.
func (v *visit) done(location, text string) error {
	notice{Text: text}.leave(v.cookies)
	return v.redirect(location)
}

// finish is done for an action whose last step returned err.
func (v *visit) finish(err error, location, text string) error {
	if err != nil {
		return err
	}
	return v.done(location, text)
}

// warn is done for an action that was not carried out, or not in full.
func (v *visit) warn(location, text string) error {
	notice{Text: text, Warning: true}.leave(v.cookies)
	return v.redirect(location)
}

// enter signs the browser in with a new session, in place of any that it had.
func (v *visit) enter(secret string) {
	if v.person != nil {
		if err := v.session.end(v.ctx, v.person); err != nil {
			v.site.Log.Warn("a replaced session was not ended", "error", err)
		}
	}
	v.session.begin(secret)
}

func (v *visit) json(body any) error {
	encoded, err := json.Marshal(body)
	if err == nil {
		v.send("application/json", encoded)
	}
	return err
}

func (v *visit) send(contentType string, body []byte) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.WriteHeader(v.status)
	_, _ = v.w.Write(body) // The browser has gone.
}
