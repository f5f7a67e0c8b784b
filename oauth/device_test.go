package oauth

import (
	"strings"
	"testing"
	"time"

	"inseam/oauth/grant"
	"inseam/oauth/protocol"
	"inseam/storage/model"
)

func (f *fixture) poll(client string, started answer) answer {
	return f.post(tokenPath, "grant_type="+deviceGrant+"&client_id="+client+"&device_code="+started.get("device_code"))
}

func (f *fixture) activate(started answer) (*protocol.Request, error) {
	return f.Protocol.Activation(f.caller, f.owner, started.get("user_code"))
}

func TestTheDeviceFlow(t *testing.T) {
	f := newFixture(t)
	client := f.newClient("")
	started := f.granted(f.post(devicePath, "scope=search+read&client_id="+client))
	userCode := started.get("user_code")
	f.equal([]string{started.get("verification_uri_complete"), started.get("expires_in"), started.get("interval")},
		[]string{origin + "/activate?user_code=" + userCode, "900", "5"})
	for _, step := range []struct {
		after int64
		want  string
	}{{0, "authorization_pending"}, {5, "authorization_pending"}, {1, "slow_down"}, {5, "slow_down"}, {15, "authorization_pending"}} {
		f.wait(time.Duration(step.after) * time.Second)
		f.refused(f.poll(client, started), step.want)
	}
	request := must(f.Protocol.Activation(f.caller, f.owner, " "+strings.ToLower(strings.ReplaceAll(userCode, "-", " "))))
	f.approve(request, f.terms(f.owner))
	f.fails(errOf(f.Protocol.Deny(request)), model.NotFound)
	f.fails(errOf(f.activate(started)), model.NotFound)
	f.refused(f.poll(f.newClient(""), started), "invalid_grant")
	f.refused(f.post(tokenPath, "grant_type="+deviceGrant+"&client_id="+client+"&device_code="+userCode), "invalid_grant")
	tokens := f.granted(f.poll(client, started))
	f.works(f.granted(f.renew(tokens)), true)
	f.refused(f.poll(client, started), "invalid_grant")
	f.fails(errOf(f.Access.AuthenticateDevice(tokens.get("access_token"))), grant.ErrNoGrant)
}

func TestDeviceRequestsThatGetNothing(t *testing.T) {
	f := newFixture(t)
	client := f.newClient("")
	denied, late := f.post(devicePath, "client_id="+client), f.post(devicePath, "client_id="+client)
	f.ok(errOf(f.Protocol.Deny(must(f.activate(denied)))))
	f.refused(f.poll(client, denied), "access_denied")
	f.wait(deviceLife)
	f.refused(f.poll(client, late), "expired_token")
	f.fails(errOf(f.activate(late)), model.NotFound)
	for body, want := range map[string]string{
		"": "invalid_request", "client_id=unknown": "invalid_client", "resource=https://other.test&client_id=" + client: "invalid_target",
		"client_id=" + f.newClient(`,"grant_types":["authorization_code"]`): "unauthorized_client",
		"scope=read&name=a&folder=b&client_id=" + protocol.LinkClient:       "invalid_scope",
		"scope=link&name=a&client_id=" + protocol.LinkClient:                "invalid_request",
	} {
		f.refused(f.post(devicePath, body), want)
	}
}

func TestGuessingUserCodesIsThrottled(t *testing.T) {
	f := newFixture(t)
	started := f.post(devicePath, "client_id="+f.newClient(""))
	for range 10 {
		f.ok(errOf(f.activate(started)))
		f.fails(errOf(f.Protocol.Activation(f.caller, f.owner, "AAAA-AAAA")), model.NotFound)
		f.caller.Address = f.caller.Address.Next()
	}
	f.equal(throttled(errOf(f.activate(started))), true)
}

func TestALinkedDeviceGetsNoToolAndNoticesItsEnd(t *testing.T) {
	f := newFixture(t)
	member := f.member("member")
	for _, end := range []func(grant.Grant) error{
		func(g grant.Grant) error { return f.Grants.Revoke(t.Context(), member, g.ID) },
		func(grant.Grant) error { return f.People.RemoveMember(t.Context(), f.home, member) },
	} {
		started := f.granted(f.post(devicePath, "scope=link&name=laptop&folder=/a&folder=/b&writable=true&client_id="+protocol.LinkClient))
		f.approve(must(f.activate(started)), f.terms(member))
		tokens := f.granted(f.poll(protocol.LinkClient, started))
		f.works(tokens, false)
		g := must(f.Access.AuthenticateDevice(tokens.get("access_token")))
		f.equal([]any{g.Name, g.Person, g.Network, *g.Link, g.Scopes, g.Folder}, []any{"laptop", member, f.home, "{[/a /b] true}", model.Scopes(0), ""})
		f.fails(errOf(f.Access.GrantAccess(member, g.ID)), grant.ErrNoGrant)
		ended := make(chan error)
		go func() { ended <- f.Access.AwaitEnd(t.Context(), g) }()
		f.ok(end(g))
		f.fails(<-ended, grant.ErrNoGrant)
		f.fails(errOf(f.Access.AuthenticateDevice(tokens.get("access_token"))), grant.ErrNoGrant)
	}
}
