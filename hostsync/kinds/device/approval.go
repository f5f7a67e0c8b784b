package device

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"inseam/storage/model"
	"inseam/storage/wait"
)

// clientID is known to every server, and needs no registration.
const clientID = "inseam-link"

// oauthReply has the fields of every reply in the device flow (RFC 8628).
type oauthReply struct {
	DeviceCode  string `json:"device_code"`
	UserCode    string `json:"user_code"`
	Page        string `json:"verification_uri_complete"`
	Interval    int    `json:"interval"`
	ExpiresIn   int    `json:"expires_in"`
	AccessToken string `json:"access_token"`
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

// approve has a person approve these folders together, and stores the credential.
func (c *Client) approve(ctx context.Context, links []*link) error {
	form := url.Values{"scope": {"link"}, "name": {c.Name}, "writable": {strconv.FormatBool(c.Writable)}}
	for _, l := range links {
		form.Add("folder", l.Folder)
	}
	started, err := c.post(ctx, "/oauth/device", form)
	if err != nil {
		return err
	}
	if started.DeviceCode == "" {
		return model.Invalid.Errorf("the server refused the link: %s", printable(started.Description))
	}
	c.Ask(printable(started.Page), printable(started.UserCode))
	token, err := c.awaitToken(ctx, started)
	if err != nil {
		return err
	}
	for _, l := range links {
		replaced := l.Token
		l.Token, l.Writable = token, c.Writable
		if err := l.save(); err != nil {
			return err
		}
		if replaced != "" && !inUse(c.DataDir, replaced) {
			_, _ = c.post(ctx, "/oauth/revoke", url.Values{"token": {replaced}}) // Its person can revoke it too.
		}
	}
	return nil
}

var errExpired = model.Forbidden.Errorf("the link was not approved in time; run the command again")

func (c *Client) awaitToken(ctx context.Context, started oauthReply) (string, error) {
	form := url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:device_code"}, "device_code": {started.DeviceCode}}
	interval := time.Duration(max(started.Interval, 1)) * time.Second
	for ends := time.Now().Add(time.Duration(started.ExpiresIn) * time.Second); time.Now().Before(ends); {
		if wait.For(ctx, interval) != nil {
			return "", ctx.Err()
		}
		switch reply, err := c.post(ctx, "/oauth/token", form); {
		case err != nil, reply.Error == "authorization_pending":
		case reply.AccessToken != "":
			return reply.AccessToken, nil
		case reply.Error == "slow_down":
			interval += 5 * time.Second
		case reply.Error == "access_denied":
			return "", model.Forbidden.Errorf("the link was denied")
		default:
			return "", errExpired
		}
	}
	return "", errExpired
}

// post returns OAuth's own refusals in the reply, and fails on anything else.
func (c *Client) post(ctx context.Context, path string, form url.Values) (reply oauthReply, err error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeWait)
	defer cancel()
	form.Set("client_id", clientID)
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Server+path, strings.NewReader(form.Encode()))
	if err != nil {
		return reply, err
	}
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(r)
	if err != nil {
		return reply, unreachable(err)
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&reply)
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests:
		return reply, errors.New("the server has had too many requests from this address; try again later")
	case err != nil || status != http.StatusOK && status != http.StatusBadRequest:
		return reply, refusal(response)
	}
	return reply, nil
}
