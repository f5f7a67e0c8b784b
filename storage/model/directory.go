package model

import (
	"cmp"
	"maps"
	"slices"
)

// Directory is the networks and hosts at one moment. Neither it nor what it
// returns may be changed; each change makes a new one, so comparing pointers
// tells whether anything changed.
type Directory struct {
	networks map[NetworkID]*Network
	hosts    map[HostID]*Host
	named    map[hostName]*Host
	sorted   map[NetworkID][]*Host
	stale    chan struct{}
}

type hostName struct {
	network NetworkID
	name    string
}

// NewDirectory returns a directory that keeps both maps.
func NewDirectory(networks map[NetworkID]*Network, hosts map[HostID]*Host) *Directory {
	d := &Directory{
		networks: networks, hosts: hosts, stale: make(chan struct{}),
		named: make(map[hostName]*Host, len(hosts)), sorted: map[NetworkID][]*Host{},
	}
	for _, h := range hosts {
		d.named[hostName{h.Network, h.Name}] = h
		d.sorted[h.Network] = append(d.sorted[h.Network], h)
	}
	for _, list := range d.sorted {
		slices.SortFunc(list, func(a, b *Host) int { return cmp.Compare(a.Name+"/", b.Name+"/") })
	}
	return d
}

// Maps returns copies of the networks and hosts, from which to make the next directory.
func (d *Directory) Maps() (map[NetworkID]*Network, map[HostID]*Host) {
	return maps.Clone(d.networks), maps.Clone(d.hosts)
}

// MarkStale closes Stale. The store calls it, once.
func (d *Directory) MarkStale() { close(d.stale) }

// Stale is closed once a newer directory exists.
func (d *Directory) Stale() <-chan struct{} { return d.stale }

// Networks lists the networks, oldest first.
func (d *Directory) Networks() []*Network {
	return slices.SortedFunc(maps.Values(d.networks), func(a, b *Network) int { return cmp.Compare(a.ID, b.ID) })
}

// Network returns a network, or nil.
func (d *Directory) Network(id NetworkID) *Network { return d.networks[id] }

// NetworkNamed returns a network, or nil.
func (d *Directory) NetworkNamed(name string) *Network {
	for _, n := range d.networks {
		if n.Name == name {
			return n
		}
	}
	return nil
}

// Hosts lists a network's hosts in the byte order of their addresses.
func (d *Directory) Hosts(network NetworkID) []*Host { return d.sorted[network] }

// Host returns a host, or nil.
func (d *Directory) Host(id HostID) *Host { return d.hosts[id] }

// HostNamed returns a host, or nil.
func (d *Directory) HostNamed(network NetworkID, name string) *Host {
	return d.named[hostName{network, name}]
}

// Address returns the full address of path on a host, or "" if it is gone.
func (d *Directory) Address(host HostID, path string) string {
	h := d.hosts[host]
	if h == nil || d.networks[h.Network] == nil {
		return ""
	}
	return Address{Network: d.networks[h.Network].Name, Host: h.Name, Path: WholePath(path)}.String()
}
