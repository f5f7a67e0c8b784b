package api

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"inseam/hostsync/kinds/device"
	"inseam/oauth"
	"inseam/storage/model"
)

var (
	errNoLink      = model.Forbidden.Errorf("the link was revoked or has expired; run `inseam link` again to approve it anew")
	errHostRemoved = errors.New("its host was removed")
)

// serveLink holds the connection of one folder of a device, for as long as both
// its grant and its host last.
func (c Config) serveLink(w http.ResponseWriter, r *http.Request) {
	grant, host, err := c.admitLink(r)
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
	watchers.Go(func() { end(c.Auth.AwaitEnd(ctx, grant)) })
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
	c.Log.Info("a device connected", "host", host.Name, "client", oauth.CallerOf(r).Address)
	err = c.Devices.Attach(ctx, host.ID, conn)
	c.Log.Info("a device disconnected", "host", host.Name, "reason", err)
}

func (c Config) admitLink(r *http.Request) (grant oauth.Grant, host *model.Host, err error) {
	if grant, err = c.Auth.AuthenticateDevice(bearer(r)); errors.Is(err, oauth.ErrNoGrant) {
		return grant, nil, errNoLink
	}
	if err != nil {
		c.Log.Error("a device's token could not be checked", "error", err)
		return grant, nil, errors.New("the credential could not be checked")
	}
	offer, err := device.ReadOffer(r)
	if err == nil {
		host, err = c.Ops.Hosts.Linked(r.Context(), grant, offer)
	}
	return grant, host, err
}
