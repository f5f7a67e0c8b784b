package api

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"inseam/hostsync/kinds/device"
	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

var (
	errNoLink      = model.Forbidden.Errorf("the link was revoked or has expired; run `inseam link` again to approve it anew")
	errHostRemoved = errors.New("its host was removed")
)

// serveLink holds the connection of one folder of a device, for as long as both
// its grant and its host last.
func (c Config) serveLink(w http.ResponseWriter, r *http.Request) {
	g, host, err := c.admitLink(r)
	if err != nil {
		device.Refuse(w, err)
		return
	}
	address := model.Address{Host: host.Name}
	if network := c.Store.Directory().Network(host.Network); network != nil {
		address.Network = network.Name
	}
	conn := device.Accept(w, r, address)
	if conn == nil {
		return
	}
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, end := context.WithCancelCause(r.Context())
	defer end(nil)
	watchers.Go(func() { end(c.Auth.Access.AwaitEnd(ctx, g)) })
	watchers.Go(func() {
		for directory := c.Store.Directory(); directory.Host(host.ID) != nil; directory = c.Store.Directory() {
			select {
			case <-directory.Stale():
			case <-ctx.Done():
				return
			}
		}
		end(errHostRemoved)
	})
	c.Log.Info("a device connected", "host", host.Name, "client", identity.CallerOf(r).Address)
	err = c.Devices.Attach(ctx, host.ID, conn)
	c.Log.Info("a device disconnected", "host", host.Name, "reason", err)
}

func (c Config) admitLink(r *http.Request) (g grant.Grant, host *model.Host, err error) {
	if g, err = c.Auth.Access.AuthenticateDevice(bearer(r)); errors.Is(err, grant.ErrNoGrant) {
		return g, nil, errNoLink
	}
	if err != nil {
		c.Log.Error("a device's token could not be checked", "error", err)
		return g, nil, errors.New("the credential could not be checked")
	}
	offer, err := device.ReadOffer(r)
	if err == nil {
		host, err = c.Ops.Hosts.Linked(r.Context(), g, offer)
	}
	return g, host, err
}
