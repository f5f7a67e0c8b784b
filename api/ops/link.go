package ops

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"inseam/hostsync"
	"inseam/hostsync/kinds/device"
	"inseam/hostsync/source"
	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

// linkTable has a row for each folder of each device's grant, and one for each
// folder's key. The first holds a grant to one host for each approved folder; the
// second leads a later grant to the same host.
var linkTable = storage.NewTable[linkRow]("link")

type linkRow struct {
	Host model.HostID `json:"host"`
	// Writable is what the device offered last.
	Writable bool `json:"writable,omitempty"`
}

// Linked returns the host of a folder that a device offers, which it adds the
// first time. It fails with Forbidden where the grant does not cover the offer.
func (s *Hosts) Linked(ctx context.Context, g grant.Grant, offer device.Offer) (*model.Host, error) {
	p := s.auth.People.Get(g.Person)
	if p == nil || !slices.Contains(g.Link.Folders, offer.Folder) || offer.Writable && !g.Link.Writable {
		return nil, model.Forbidden.Errorf("this was not approved; run `inseam link` again to ask")
	}
	var (
		host  *model.Host
		row   linkRow
		added bool
	)
	byGrant := fmt.Sprintf("grant/%d/%x", g.ID, sha256.Sum256([]byte(offer.Folder)))
	byKey := fmt.Sprintf("key/%d/%d/%x", g.Person, g.Network, sha256.Sum256([]byte(offer.Key+" "+offer.Folder)))
	err := s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) (err error) {
		var bound bool
		if row, bound, err = linkTable.Get(tx.View, byGrant); err == nil && !bound {
			row, _, err = linkTable.Get(tx.View, byKey)
		}
		host = tx.Directory().Host(row.Host)
		if err != nil || bound {
			return err
		}
		added = host == nil
		if added {
			if host, err = addLinked(tx, p, g, offer); err != nil {
				return err
			}
			row = linkRow{host.ID, offer.Writable}
		}
		linkTable.Put(tx, byKey, linkRow{Host: host.ID})
		// A new approval says anew whether the host is writable.
		row.Writable = host.Writable
		linkTable.Put(tx, byGrant, row)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case host == nil:
		return nil, model.Forbidden.Errorf("its host was removed on the server; run `inseam link` again to add it anew")
	case added:
		s.auditHost(p, "add host", host)
	}
	// While the offer stays the same, what a person set on the server stands.
	if row.Writable == offer.Writable {
		return host, nil
	}
	changed := *host
	changed.Writable = offer.Writable
	if host, err = s.syncer.Update(ctx, changed, nil); err != nil {
		return nil, err
	}
	return host, s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		linkTable.Put(tx, byGrant, linkRow{host.ID, offer.Writable})
		return nil
	})
}

// addLinked names a host after its folder, and after its device too if need be.
func addLinked(tx *storage.Tx, p *identity.Person, g grant.Grant, offer device.Offer) (*model.Host, error) {
	h, err := p.NewHost(g.Network, source.Kind{Name: device.KindName})
	if err != nil {
		return nil, err
	}
	name := folderName(offer.Folder)
	h.Title, h.Location, h.Writable = fmt.Sprintf("%.100s on %s", name, g.Name), g.Name+":"+offer.Folder, offer.Writable
	if tx.Directory().HostNamed(g.Network, model.Slug(name, "folder")) != nil {
		name = g.Name + " " + name
	}
	h.Name = hostsync.FreeName(tx.Directory(), g.Network, name)
	return tx.PutHost(h)
}

// folderName is the last part of a path on any system.
func folderName(folder string) string { return path.Base(strings.ReplaceAll(folder, `\`, "/")) }
