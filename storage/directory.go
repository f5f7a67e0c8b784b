package storage

import (
	"cmp"
	"context"
	"strconv"

	"inseam/storage/model"
)

var (
	networkTable = NewTable[model.Network]("network")
	hostTable    = NewTable[model.Host]("host")
	// removedTable holds hosts that are gone but whose records are not yet.
	removedTable = NewTable[model.Host]("removed-host")
)

// Key formats an id as the key of a table's row.
func Key[ID ~uint64](id ID) string { return strconv.FormatUint(uint64(id), 10) }

func loadDirectory(v *View) (*model.Directory, error) {
	networks, hosts := map[model.NetworkID]*model.Network{}, map[model.HostID]*model.Host{}
	err := networkTable.Each(v, "", func(_ string, n model.Network) bool { networks[n.ID] = &n; return true })
	if err != nil {
		return nil, err
	}
	err = hostTable.Each(v, "", func(_ string, h model.Host) bool { hosts[h.ID] = &h; return true })
	return model.NewDirectory(networks, hosts), err
}

// Directory returns the present networks and hosts, at no cost.
func (s *Store) Directory() *model.Directory { return s.directory.Load() }

// Directory returns the networks and hosts with this transaction's changes.
func (tx *Tx) Directory() *model.Directory { return tx.directory }

// AddNetwork makes a network and its pad.
func (tx *Tx) AddNetwork(name string) (*model.Network, error) {
	if err := model.CheckName("network", name); err != nil {
		return nil, err
	}
	if tx.directory.NetworkNamed(name) != nil {
		return nil, model.Conflict.Errorf("the network %s exists already", name)
	}
	n := &model.Network{ID: model.NetworkID(tx.NewID()), Name: name, Created: tx.now}
	tx.putNetwork(n)
	_, err := tx.PutHost(newPad(n.ID))
	return n, err
}

func newPad(network model.NetworkID) model.Host {
	return model.Host{Network: network, Name: model.Pad, Title: "Pad", Kind: model.Pad, Shared: true, Writable: true}
}

func (tx *Tx) putNetwork(n *model.Network) {
	networkTable.Put(tx, Key(n.ID), *n)
	networks, hosts := tx.directory.Maps()
	networks[n.ID] = n
	tx.directory = model.NewDirectory(networks, hosts)
}

// RemoveNetwork removes a network with all its hosts.
func (tx *Tx) RemoveNetwork(id model.NetworkID) {
	networks, hosts := tx.directory.Maps()
	for _, h := range tx.directory.Hosts(id) {
		retire(tx, h, hosts)
	}
	networkTable.Delete(tx, Key(id))
	delete(networks, id)
	tx.directory = model.NewDirectory(networks, hosts)
}

// PutHost adds h if its ID is 0, and otherwise replaces that host.
func (tx *Tx) PutHost(h model.Host) (*model.Host, error) {
	if err := model.CheckName("host", h.Name); err != nil {
		return nil, err
	}
	if tx.directory.Network(h.Network) == nil || (h.ID != 0 && tx.directory.Host(h.ID) == nil) {
		return nil, model.NotFound.Errorf("the host %s or its network was removed", h.Name)
	}
	if other := tx.directory.HostNamed(h.Network, h.Name); other != nil && other.ID != h.ID {
		return nil, model.Conflict.Errorf("the host id %s is taken; choose another", h.Name)
	}
	if h.ID == 0 {
		h.ID, h.Created = model.HostID(tx.NewID()), tx.now
	}
	h.Title = cmp.Or(h.Title, h.Name)
	tx.putHost(&h)
	return &h, nil
}

func (tx *Tx) putHost(h *model.Host) {
	hostTable.Put(tx, Key(h.ID), *h)
	networks, hosts := tx.directory.Maps()
	hosts[h.ID] = h
	tx.directory = model.NewDirectory(networks, hosts)
}

// RemoveHost makes a host unreachable at once. Its records and text go with the
// sweep that this starts.
func (tx *Tx) RemoveHost(id model.HostID) error {
	h := tx.directory.Host(id)
	if h == nil {
		return model.NotFound.Errorf("that host was removed already")
	}
	if h.Kind == model.Pad {
		return model.Invalid.Errorf("the pad is part of its network and cannot be removed")
	}
	networks, hosts := tx.directory.Maps()
	retire(tx, h, hosts)
	tx.directory = model.NewDirectory(networks, hosts)
	return nil
}

func retire(tx *Tx, h *model.Host, hosts map[model.HostID]*model.Host) {
	hostTable.Delete(tx, Key(h.ID))
	removedTable.Put(tx, Key(h.ID), model.Host{ID: h.ID, Network: h.Network})
	delete(hosts, h.ID)
	tx.OnCommit(tx.store.sweeper.ask)
}

// PutHost adds or replaces a host, in a commit of its own.
func (s *Store) PutHost(ctx context.Context, h model.Host) (added *model.Host, err error) {
	err = s.Commit(ctx, Control, func(tx *Tx) error {
		added, err = tx.PutHost(h)
		return err
	})
	return added, err
}
