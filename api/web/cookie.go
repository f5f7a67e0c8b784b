package web

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// cookies reads those of a request, and sets those of its reply.
type cookies struct {
	store  Store
	w      http.ResponseWriter
	r      *http.Request
	origin string
}

func (c cookies) secure() bool { return strings.HasPrefix(c.origin, "https://") }

// fullName has the port in it, since servers on one machine share their cookies.
func (c cookies) fullName(name string) string {
	name = "inseam-" + name
	if u, err := url.Parse(c.origin); err == nil && u.Port() != "" {
		name += "-" + u.Port()
	}
	if c.secure() {
		return "__Host-" + name
	}
	return name
}

func (c cookies) get(name string) string {
	if cookie, err := c.r.Cookie(c.fullName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// set is Lax, as a client's link to the approval page comes from elsewhere.
func (c cookies) set(name, value string, life time.Duration) {
	http.SetCookie(c.w, &http.Cookie{
		Name: c.fullName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: c.secure(), SameSite: http.SameSiteLaxMode,
	})
}

// seal makes a cookie's value that only this server can read or make.
func (c cookies) seal(name, text string) string {
	return base64.RawURLEncoding.EncodeToString(c.store.Seal(name, []byte(text)))
}

// unseal returns "" for a value that is not ours.
func (c cookies) unseal(name, value string) string {
	sealed, _ := base64.RawURLEncoding.DecodeString(value)
	text, _ := c.store.Unseal(name, sealed)
	return string(text)
}
