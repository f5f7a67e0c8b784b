package control

import (
	"context"

	"inseam/api/ops"
	"inseam/storage/model"
)

// HostChange is a host to add, or what to change in one.
type HostChange struct {
	As
	ops.HostSpec
}

// The calls behind `inseam host`.
var (
	HostAdd = defineAs("host add", once, func(ctx context.Context, a actor, in HostChange) (*ops.HostDetail, error) {
		h, err := a.Ops.Hosts.Add(ctx, a.person, a.network.ID, in.HostSpec)
		if err != nil {
			return nil, err
		}
		return a.Ops.Hosts.Show(a.person, a.network.ID, h.Name)
	})
	HostSet = defineAs("host set", once, func(ctx context.Context, a actor, in HostChange) (*ops.HostDetail, error) {
		if err := a.Ops.Hosts.Change(ctx, a.person, a.network.ID, in.HostSpec); err != nil {
			return nil, err
		}
		return a.Ops.Hosts.Show(a.person, a.network.ID, in.ID)
	})
	HostList = defineAs("host list", repeatable, func(ctx context.Context, a actor, _ As) (*ops.HostsResult, error) {
		c, err := a.caller()
		if err != nil {
			return nil, err
		}
		return a.Ops.Hosts.List(ctx, c, ops.HostsInput{})
	})
	HostShow = defineAs("host show", repeatable, func(_ context.Context, a actor, in Named) (*ops.HostDetail, error) {
		return a.Ops.Hosts.Show(a.person, a.network.ID, in.Name)
	})
	HostStatus = defineAs("host status", repeatable, func(_ context.Context, a actor, in Named) (ops.HostInfo, error) {
		return a.Ops.Hosts.Status(a.person, a.network.ID, in.Name)
	})
	HostSync = defineAs("host sync", repeatable, func(ctx context.Context, a actor, in Named) (ops.HostInfo, error) {
		if err := a.Ops.Hosts.Sync(ctx, a.person, a.network.ID, in.Name); err != nil {
			return ops.HostInfo{}, err
		}
		return a.Ops.Hosts.Status(a.person, a.network.ID, in.Name)
	})
	HostConfirm = defineAs("host confirm", once, func(ctx context.Context, a actor, in Named) (ops.HostInfo, error) {
		if err := a.Ops.Hosts.Confirm(ctx, a.person, a.network.ID, in.Name); err != nil {
			return ops.HostInfo{}, err
		}
		return a.Ops.Hosts.Status(a.person, a.network.ID, in.Name)
	})
	HostRemove = defineAs("host remove", once, func(ctx context.Context, a actor, in Named) (None, error) {
		return None{}, a.Ops.Hosts.Remove(ctx, a.person, a.network.ID, in.Name)
	})
)

// AddFolders makes folders hosts for a server that is starting, and returns them
// with the person who added them.
func (b *Backend) AddFolders(ctx context.Context, as As, folders []string, writable bool) (c ops.Caller, hosts []*model.Host, err error) {
	a, err := as.resolve(b)
	if err != nil {
		return c, nil, err
	}
	for _, folder := range folders {
		h, err := b.Ops.Hosts.AddFolder(ctx, a.person, a.network.ID, folder, writable)
		if err != nil {
			return c, nil, err
		}
		hosts = append(hosts, h)
	}
	c, err = a.caller()
	return c, hosts, err
}
