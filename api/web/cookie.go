package web

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"time"
)

// cookieName has the port in it, since servers on one machine share their cookies.
func (v *visit) cookieName(name string) string {
	name = "inseam-" + name
	if u, err := url.Parse(v.caller.Origin); err == nil && u.Port() != "" {
		name += "-" + u.Port()
	}
	if v.secure() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	if c, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return c.Value
	}
	return ""
}

// setCookie is Lax, as a client's link to the approval page comes from elsewhere.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

// seal makes a cookie's value that only this server can read or make.
func (s *Site) seal(cookie, text string) string {
	return base64.RawURLEncoding.EncodeToString(s.Store.Seal(cookie, []byte(text)))
}

// unseal returns "" for a value that is not ours.
func (s *Site) unseal(cookie, value string) string {
	sealed, _ := base64.RawURLEncoding.DecodeString(value)
	text, _ := s.Store.Unseal(cookie, sealed)
	return string(text)
}
