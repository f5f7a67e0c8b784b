package storage

import (
	"cmp"
	"context"
	"maps"
	"slices"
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

// Directory is the networks and hosts at one moment. Neither it nor what it
// returns may be changed; each change makes a new one, so comparing pointers
// tells whether anything changed.
type Directory struct {
	networks map[model.NetworkID]*model.Network
	hosts    map[model.HostID]*model.Host
	named    map[hostName]*model.Host
	sorted   map[model.NetworkID][]*model.Host
	stale    chan struct{}
}

type hostName struct {
	network model.NetworkID
	name    string
}

func newDirectory(networks map[model.NetworkID]*model.Network, hosts map[model.HostID]*model.Host) *Directory {
	d := &Directory{
		networks: networks, hosts: hosts, stale: make(chan struct{}),
		named: make(map[hostName]*model.Host, len(hosts)), sorted: map[model.NetworkID][]*model.Host{},
	}
	for _, h := range hosts {
		d.named[hostName{h.Network, h.Name}] = h
		d.sorted[h.Network] = append(d.sorted[h.Network], h)
	}
	for _, list := range d.sorted {
		slices.SortFunc(list, func(a, b *model.Host) int { return cmp.Compare(a.Name+"/", b.Name+"/") })
	}
	return d
}

func loadDirectory(v *View) (*Directory, error) {
	networks, hosts := map[model.NetworkID]*model.Network{}, map[model.HostID]*model.Host{}
	err := networkTable.Each(v, "", func(_ string, n model.Network) bool { networks[n.ID] = &n; return true })
	if err != nil {
		return nil, err
	}
	err = hostTable.Each(v, "", func(_ string, h model.Host) bool { hosts[h.ID] = &h; return true })
	return newDirectory(networks, hosts), err
}

// Directory returns the present networks and hosts, at no cost.
func (s *Store) Directory() *Directory { return s.directory.Load() }

// Stale is closed once a newer directory exists.
func (d *Directory) Stale() <-chan struct{} { return d.stale }

// Networks lists the networks, oldest first.
func (d *Directory) Networks() []*model.Network {
	return slices.SortedFunc(maps.Values(d.networks), func(a, b *model.Network) int { return cmp.Compare(a.ID, b.ID) })
}

// Network returns a network, or nil.
func (d *Directory) Network(id model.NetworkID) *model.Network { return d.networks[id] }

// NetworkNamed returns a network, or nil.
func (d *Directory) NetworkNamed(name string) *model.Network {
	for _, n := range d.networks {
		if n.Name == name {
			return n
		}
	}
	return nil
}

// Hosts lists a network's hosts in the byte order of their addresses.
func (d *Directory) Hosts(network model.NetworkID) []*model.Host { return d.sorted[network] }

// Host returns a host, or nil.
func (d *Directory) Host(id model.HostID) *model.Host { return d.hosts[id] }

// HostNamed returns a host, or nil.
func (d *Directory) HostNamed(network model.NetworkID, name string) *model.Host {
	return d.named[hostName{network, name}]
}

// Address returns the full address of path on a host, or "" if it is gone.
func (d *Directory) Address(host model.HostID, path string) string {
	h := d.hosts[host]
	if h == nil || d.networks[h.Network] == nil {
		return ""
	}
	return model.Address{Network: d.networks[h.Network].Name, Host: h.Name, Path: path}.String()
}

// Directory returns the networks and hosts with this transaction's changes.
func (tx *Tx) Directory() *Directory { return tx.directory }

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
	networks := maps.Clone(tx.directory.networks)
	networks[n.ID] = n
	tx.directory = newDirectory(networks, tx.directory.hosts)
}

// RemoveNetwork removes a network with all its hosts.
func (tx *Tx) RemoveNetwork(id model.NetworkID) {
	networks, hosts := maps.Clone(tx.directory.networks), maps.Clone(tx.directory.hosts)
	for _, h := range tx.directory.Hosts(id) {
		retire(tx, h, hosts)
	}
	networkTable.Delete(tx, Key(id))
	delete(networks, id)
	tx.directory = newDirectory(networks, hosts)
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
	hosts := maps.Clone(tx.directory.hosts)
	hosts[h.ID] = h
	tx.directory = newDirectory(tx.directory.networks, hosts)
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
	hosts := maps.Clone(tx.directory.hosts)
	retire(tx, h, hosts)
	tx.directory = newDirectory(tx.directory.networks, hosts)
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
