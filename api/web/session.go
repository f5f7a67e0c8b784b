package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"inseam/oauth/identity"
)

// Browsers send a cookie to every port of its host, and on loopback the other
// ports belong to other programs: clients' callbacks among them. So there a
// browser's cookie is locked, and counts only together with a key. The key is
// kept where browsers do tell ports apart: in our URLs, in the Referer that leads
// from one to the next, and by site.js in local storage.
const (
	sessionCookie = "session"
	lockedPrefix  = "locked_"
	keyParameter  = "key"
)

func (v *visit) readSession() (err error) {
	v.session = v.cookie(sessionCookie)
	if encoded, locked := strings.CutPrefix(v.session, lockedPrefix); locked {
		session := v.site.unseal(sessionCookie, encoded)
		key := derive("key", session)
		if !hasKey(v.r.URL.String(), key) && !hasKey(v.r.Referer(), key) {
			v.session, v.locked = "", true
			return nil
		}
		v.session, v.key = session, key
	}
	if v.person, err = v.site.Auth.Logins.Session(v.session); v.person == nil {
		v.key = ""
	}
	return err
}

// enter signs the browser in with a new session, in place of any that it had.
func (v *visit) enter(session string) {
	if v.person != nil {
		if err := v.site.Auth.Logins.SignOut(v.ctx, v.person.ID, v.session); err != nil {
			v.site.Log.Warn("a replaced session was not ended", "error", err)
		}
	}
	// A script's cookies go only where it sends them, and it sends no Referer.
	if v.key = ""; v.navigating() && isLoopback(v.caller.Origin) {
		v.key = derive("key", session)
		session = lockedPrefix + v.site.seal(sessionCookie, session)
	}
	v.setCookie(sessionCookie, session, identity.SessionLife)
}

// navigating reports whether a browser asks for a page to show.
func (v *visit) navigating() bool { return v.r.Header.Get("Sec-Fetch-Dest") == "document" }

// carryKey repeats a request whose key came by Referer at a URL that has it, so
// that the page's own links will work. It reports whether it has answered.
func (v *visit) carryKey() bool {
	if v.key == "" || !v.navigating() || hasKey(v.r.URL.String(), v.key) {
		return false
	}
	location := v.withKey(v.r.URL.RequestURI())
	if !hasKey(location, v.key) {
		return false
	}
	v.w.Header().Set("Location", location)
	v.w.WriteHeader(http.StatusTemporaryRedirect)
	return true
}

// withKey adds the session's key, if it has one, to a location of our own.
func (v *visit) withKey(location string) string {
	u, err := url.Parse(location)
	if v.key == "" || err != nil || u.Scheme != "" || strings.HasPrefix(location, "//") {
		return location
	}
	if u.Path == "/" {
		u.Path = v.tabs[0].Path
	}
	query := u.Query()
	query.Set(keyParameter, v.key)
	u.RawQuery = query.Encode()
	return u.String()
}

func hasKey(location, key string) bool {
	u, err := url.Parse(location)
	return err == nil && same(u.Query().Get(keyParameter), key)
}

// formToken ties a form to its session, for browsers that tell no origin.
func (v *visit) formToken() string { return derive("form", v.session) }

func (v *visit) hasFormToken() bool { return same(v.field("csrf"), v.formToken()) }

// derive makes a secret that only the holder of a session can make.
func derive(purpose, session string) string {
	sum := sha256.Sum256([]byte(purpose + " " + session))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
