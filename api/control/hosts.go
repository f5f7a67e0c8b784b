package control

import (
	"context"

	"inseam/api/ops"
	"inseam/hostsync/kinds/folder"
	"inseam/oauth/identity"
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
	HostSync    = defineAs("host sync", repeatable, thenStatus((*ops.Hosts).Sync))
	HostMeaning = defineAs("host meaning", repeatable, thenStatus((*ops.Hosts).AwaitMeaning))
	HostConfirm = defineAs("host confirm", once, thenStatus((*ops.Hosts).Confirm))
	HostRemove  = defineAs("host remove", once, func(ctx context.Context, a actor, in Named) (None, error) {
		return None{}, a.Ops.Hosts.Remove(ctx, a.person, a.network.ID, in.Name)
	})
)

// thenStatus makes a call that does something to a host, and answers with its status.
func thenStatus(do func(*ops.Hosts, context.Context, *identity.Person, model.NetworkID, string) error) func(context.Context, actor, Named) (ops.HostInfo, error) {
	return func(ctx context.Context, a actor, in Named) (ops.HostInfo, error) {
		if err := do(a.Ops.Hosts, ctx, a.person, a.network.ID, in.Name); err != nil {
			return ops.HostInfo{}, err
		}
		return a.Ops.Hosts.Status(a.person, a.network.ID, in.Name)
	}
}

// AddFolders makes folders hosts for a server that is starting. A folder that is a
// host already stays in its network, unless as names another. The caller is for
// showing progress, and reaches nothing if the person is in no network.
func (b *Backend) AddFolders(ctx context.Context, as As, folders []string, writable bool) (c ops.Caller, hosts []*model.Host, err error) {
	a, unresolved := as.resolve(b)
	if unresolved != nil && (a.person == nil || as.Network != "") {
		return c, nil, unresolved
	}
	for _, dir := range folders {
		h, err := b.knownFolder(a, as, dir)
		switch {
		case err != nil:
		case h != nil:
			h, err = b.Ops.Hosts.ServeFolder(ctx, h, writable)
		case unresolved != nil:
			err = unresolved
		default:
			h, err = b.Ops.Hosts.AddFolder(ctx, a.person, a.network.ID, dir, writable)
		}
		if err != nil {
			return c, nil, err
		}
		hosts = append(hosts, h)
	}
	if unresolved == nil {
		c, err = a.caller()
	}
	return c, hosts, err
}

// knownFolder returns the host of a folder in the network that as names, or else in
// any. Of several it prefers the one in the person's own network.
func (b *Backend) knownFolder(a actor, as As, dir string) (known *model.Host, err error) {
	location, err := folder.RealPath(dir)
	directory := b.Store.Directory()
	for _, network := range directory.Networks() {
		own := a.network != nil && network.ID == a.network.ID
		for _, h := range directory.Hosts(network.ID) {
			if h.Kind == folder.Kind.Name && h.Location == location && (own || known == nil && as.Network == "") {
				known = h
			}
		}
	}
	return known, err
}
