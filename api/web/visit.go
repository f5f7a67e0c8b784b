package web

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"inseam/api/ops"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

const noticeCookie = "notice"

// visit is one request for a page.
type visit struct {
	site   *Site
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	caller identity.Caller
	tabs   []tab

	// person is nil only on an open page.
	person  *identity.Person
	session string
	// key goes with a locked cookie; locked says that such a cookie came without it.
	key    string
	locked bool
	// in is the network of a page that has one, and actor the person acting there.
	in    *model.Network
	actor ops.Caller

	status  int
	problem string
}

// field returns a value of the posted form.
func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

// number returns a posted id, or 0, which nothing has.
func (v *visit) number(name string) uint64 {
	n, _ := strconv.ParseUint(v.field(name), 10, 64)
	return n
}

func (v *visit) query(name string) string   { return v.r.URL.Query().Get(name) }
func (v *visit) pathVar(name string) string { return mux.Vars(v.r)[name] }
func (v *visit) wantsJSON() bool            { return v.r.Header.Get("Accept") == "application/json" }

// redirect uses 303, so that no browser sends a form's fields on.
func (v *visit) redirect(location string) error {
	v.w.Header().Set("Location", v.withKey(location))
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// done ends an action: it goes to a page, which shows the notice once.
func (v *visit) done(location, notice string) error {
	v.setCookie(noticeCookie, v.site.seal(noticeCookie, notice), time.Minute)
	return v.redirect(location)
}

func (v *visit) takeNotice() string {
	value := v.cookie(noticeCookie)
	if value == "" {
		return ""
	}
	v.setCookie(noticeCookie, "", -time.Second)
	return v.site.unseal(noticeCookie, value)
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

func (v *visit) secure() bool { return strings.HasPrefix(v.caller.Origin, "https://") }
