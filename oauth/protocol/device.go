package protocol

import (
	"context"
	"crypto/rand"
	"math/big"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/oauth/internal/ticket"
	"inseam/oauth/limit"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// LinkClient is the client id with which a device links its folders. It needs
	// no registration. Its request to /oauth/device has the scope "link", a name,
	// one folder parameter for each folder, and writable=true if it offers that.
	LinkClient = "inseam-link"
	linkScope  = "link"
	// maxLinkBytes bounds the names of a device's folders together.
	maxLinkBytes = 8192

	deviceLife   = 15 * time.Minute
	pollInterval = 5 * time.Second
	// pollJitter forgives a punctual client whose last poll was delayed on its way.
	pollJitter = time.Second
	// userCodeLetters spell no words and are hard to confuse (RFC 8628).
	userCodeLetters = "BCDFGHJKLMNPQRSTVWXZ"
	userCodeLength  = 8
)

var errUserCode = model.NotFound.Errorf("that code is wrong, was used or has expired; check it, or have the device show a new one")

// device is a request of the device flow.
type device struct {
	request Request
	code    ticket.Hash
	ends    time.Time

	mu                 sync.Mutex
	interval           time.Duration
	polled             time.Time
	decided, collected bool
	// approved is nil after a denial.
	approved *approval
}

func (s *Server) startDevice(r *http.Request) (any, error) {
	caller := identity.CallerOf(r)
	params, err := parameters(r)
	if err == nil {
		err = require(params, "client_id")
	}
	if err != nil {
		return nil, err
	}
	c, err := s.client(r.Context(), caller, params.Get("client_id"))
	if err != nil {
		return nil, err
	}
	if !c.allows(deviceGrant) {
		return nil, refuse("unauthorized_client", "the client did not register for %s", deviceGrant)
	}
	if err := checkResource(params, caller.Origin); err != nil {
		return nil, err
	}
	d := &device{request: newRequest(c, params), ends: s.store.Now().Add(deviceLife), interval: pollInterval}
	if c.ID == LinkClient {
		if err := d.request.readLink(params); err != nil {
			return nil, err
		}
	}
	// The device code starts with the user code, so that one table serves both.
	var deviceCode string
	for taken := true; taken; {
		d.request.UserCode = newUserCode()
		deviceCode = d.request.UserCode + "." + rand.Text() + rand.Text()
		d.code = ticket.HashOf(deviceCode)
		taken, _ = s.devices.ContainsOrAdd(d.request.UserCode, d)
	}
	return map[string]any{
		"device_code":               deviceCode,
		"user_code":                 d.request.UserCode,
		"verification_uri":          caller.Origin + ActivatePath,
		"verification_uri_complete": caller.Origin + ActivatePath + "?user_code=" + d.request.UserCode,
		"expires_in":                deviceLife.Seconds(),
		"interval":                  pollInterval.Seconds(),
	}, nil
}

func (r *Request) readLink(params url.Values) error {
	if params.Get("scope") != linkScope {
		return refuse("invalid_scope", "%s asks for the scope %s alone", LinkClient, linkScope)
	}
	r.Name, r.Link = identity.DisplayName(params.Get("name")), &grant.Link{Writable: params.Get("writable") == "true"}
	folders := params["folder"]
	if r.Name == "" || len(folders) == 0 || len(strings.Join(folders, " ")) > maxLinkBytes {
		return refuse("invalid_request", "a device gives its name, and its folders in at most %d bytes", maxLinkBytes)
	}
	for _, folder := range folders {
		r.Link.Folders = append(r.Link.Folders, strings.Clone(folder))
	}
	return nil
}

func newUserCode() string {
	letters := make([]byte, userCodeLength)
	for i := range letters {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(userCodeLetters)))) // It never fails.
		letters[i] = userCodeLetters[n.Int64()]
	}
	return ticket.Grouped(string(letters))
}

// Activation returns the undecided request whose user code a person typed.
// Wrong codes are throttled.
func (s *Server) Activation(caller identity.Caller, person model.PersonID, typed string) (request *Request, err error) {
	err = limit.Guess(s.store.Now(), func() error {
		return s.withUndecided(ticket.Grouped(typed), func(d *device) { request = &d.request })
	}, s.limits.byAddress.For(caller.Key()), s.limits.userCodes.For(storage.Key(person)))
	return request, err
}

func (s *Server) decideDevice(userCode string, a *approval) error {
	return s.withUndecided(userCode, func(d *device) { d.decided, d.approved = true, a })
}

func (s *Server) withUndecided(userCode string, use func(*device)) error {
	d, ok := s.devices.Peek(userCode)
	if !ok {
		return errUserCode
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.decided || ticket.Passed(d.ends, s.store.Now()) {
		return errUserCode
	}
	use(d)
	return nil
}

func (s *Server) pollDevice(ctx context.Context, params url.Values) (*tokenReply, error) {
	if err := require(params, "client_id", "device_code"); err != nil {
		return nil, err
	}
	userCode, _, _ := strings.Cut(params.Get("device_code"), ".")
	d, ok := s.devices.Get(userCode)
	if !ok || !d.code.Equal(ticket.HashOf(params.Get("device_code"))) || d.request.ClientID != params.Get("client_id") {
		return nil, errInvalidGrant
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now, last := s.store.Now(), d.polled
	d.polled = now
	switch {
	case d.collected:
		return nil, errInvalidGrant
	case ticket.Passed(d.ends, now):
		return nil, refuse("expired_token", "the code was not approved and collected in time; ask for a new one")
	case d.approved != nil:
		tokens, _, err := s.collect(ctx, *d.approved)
		d.collected = err == nil
		return tokens, err
	case d.decided:
		return nil, errDenied
	case now.Sub(last) < d.interval-pollJitter:
		d.interval += pollInterval
		return nil, refuse("slow_down", "poll every %.0f seconds", d.interval.Seconds())
	}
	return nil, refuse("authorization_pending", "the person has not decided yet")
}
