package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"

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

// tokenField is in every form. It has the session's token, a dot and the page's nonce.
const tokenField = "csrf"

// session is how one request is signed in.
type session struct {
	logins  *identity.Logins
	cookies cookies
	r       *http.Request

	secret string
	// key goes with a locked cookie; locked says that such a cookie came without it.
	key    string
	locked bool
}

// read returns who is signed in, or nil.
func (s *session) read() (*identity.Person, error) {
	s.secret = s.cookies.get(sessionCookie)
	if encoded, locked := strings.CutPrefix(s.secret, lockedPrefix); locked {
		secret := s.cookies.unseal(sessionCookie, encoded)
		key := derive("key", secret)
		if !hasKey(s.r.URL.String(), key) && !hasKey(s.r.Referer(), key) {
			s.secret, s.locked = "", true
			return nil, nil
		}
		s.secret, s.key = secret, key
	}
	person, err := s.logins.Session(s.secret)
	if person == nil {
		s.key = ""
	}
	return person, err
}

// begin gives the browser a new session's cookie.
func (s *session) begin(secret string) {
	s.key = ""
	// A script's cookies go only where it sends them, and it sends no Referer.
	if s.navigating() && isLoopback(s.cookies.origin) {
		s.key = derive("key", secret)
		secret = lockedPrefix + s.cookies.seal(sessionCookie, secret)
	}
	s.cookies.set(sessionCookie, secret, identity.SessionLife)
}

// end makes the session that came with the request useless.
func (s *session) end(ctx context.Context, p *identity.Person) error {
	return s.logins.SignOut(ctx, p.ID, s.secret)
}

// forget takes the cookie back.
func (s *session) forget() {
	s.key = ""
	s.cookies.set(sessionCookie, "", -time.Second)
}

// navigating reports whether a browser asks for a page to show.
func (s *session) navigating() bool { return s.r.Header.Get("Sec-Fetch-Dest") == "document" }

// keyedURL is where a request whose key came by Referer is to be repeated, so that
// the page's own links will work. It is "" for any other request.
func (s *session) keyedURL() string {
	if s.key == "" || !s.navigating() || hasKey(s.r.URL.String(), s.key) {
		return ""
	}
	if location := s.withKey(s.r.URL.RequestURI()); hasKey(location, s.key) {
		return location
	}
	return ""
}

// withKey adds the session's key, if it has one, to a location of our own.
func (s *session) withKey(location string) string {
	u, err := url.Parse(location)
	if s.key == "" || err != nil || u.Scheme != "" || strings.HasPrefix(location, "//") {
		return location
	}
	if u.Path == "/" {
		u.Path = homePath
	}
	query := u.Query()
	query.Set(keyParameter, s.key)
	u.RawQuery = query.Encode()
	return u.String()
}

func hasKey(location, key string) bool {
	u, err := url.Parse(location)
	return err == nil && same(u.Query().Get(keyParameter), key)
}

// formToken ties a form to its session, for browsers that tell no origin, and by a
// nonce to one showing of its page. A page that updates itself keeps its nonce.
func (s *session) formToken() string {
	_, nonce, _ := strings.Cut(s.r.Header.Get(liveHeader), ".")
	if nonce == "" {
		nonce = rand.Text()
	}
	return derive("form", s.secret) + "." + nonce
}

// gave reports whether a form is from a page of this session.
func (s *session) gave(form values) bool {
	token, _, _ := strings.Cut(form.Get(tokenField), ".")
	return same(token, derive("form", s.secret))
}

// derive makes a secret that only the holder of a session can make.
func derive(purpose, session string) string {
	sum := sha256.Sum256([]byte(purpose + " " + session))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
