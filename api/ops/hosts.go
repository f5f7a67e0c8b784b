package ops

import (
	"context"
	"slices"
	"sync"
	"time"

	"inseam/hostsync/status"
	"inseam/storage"
	"inseam/storage/model"
)

// Hosts describes and manages hosts.
type Hosts struct{ *core }

// HostsInput names a page of hosts.
type HostsInput struct {
	After string `json:"after,omitempty" doc:"The last result's next, if it had one"`
}

// HostsResult is what a caller reaches.
type HostsResult struct {
	Hosts     []HostInfo `json:"hosts"`
	PadFolder string     `json:"padFolder"`
	MeaningState
	// Next is set where more hosts follow than fit.
	Next string `json:"next,omitempty"`
}

// HostInfo is a host's state, counting only what the caller reaches.
type HostInfo struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Kind     string    `json:"kind"`
	State    string    `json:"state"`
	Reason   string    `json:"reason,omitempty"`
	SyncedAt time.Time `json:"syncedAt,omitzero"`
	Items    int64     `json:"items"`
	Coverage float64   `json:"coverage"`
	// Meaning is the share of what is to be embedded that is.
	Meaning     *float64 `json:"meaning,omitempty"`
	Writable    bool     `json:"writable"`
	YouMayWrite bool     `json:"youMayWrite"`
	Counts      Counts   `json:"counts"`
	// MeaningState is the same for all hosts, so a list has it once.
	MeaningState
}

// Counts sorts a host's files by how far they got.
type Counts struct {
	Indexed  int64 `json:"indexed"`
	NameOnly int64 `json:"nameOnly"`
	Pending  int64 `json:"pending"`
	Failed   int64 `json:"failed"`
	Skipped  int64 `json:"skipped"`
}

func (n *Counts) add(o Counts) {
	*n = Counts{n.Indexed + o.Indexed, n.NameOnly + o.NameOnly, n.Pending + o.Pending, n.Failed + o.Failed, n.Skipped + o.Skipped}
}

// List lists the hosts that the caller may know of, and always the pad.
func (s *Hosts) List(_ context.Context, c Caller, in HostsInput) (*HostsResult, error) {
	out := &HostsResult{Hosts: []HostInfo{}, PadFolder: s.PadFolder(c), MeaningState: s.meaningState(c.Network)}
	unindexed := s.index.Pending(c.Network)
	for _, h := range s.store.Directory().Hosts(c.Network) {
		if c.reaches(0, h) && (in.After == "" || h.ID != c.Pad && h.Name+"/" > in.After+"/") {
			out.Hosts = append(out.Hosts, s.hostInfo(c, h, unindexed))
		}
	}
	s.unhealthy.forget()
	return out, nil
}

// Page is as much of List as fits in one result. The pad is on the first page.
func (s *Hosts) Page(ctx context.Context, c Caller, in HostsInput) (*HostsResult, error) {
	out, err := s.List(ctx, c, in)
	if err != nil {
		return nil, err
	}
	room, last := resultBytes-1<<10-jsonLen(out.MeaningState), "" // The rest is for the pad.
	out.Hosts = slices.DeleteFunc(out.Hosts, func(h HostInfo) bool {
		if h.ID == model.Pad || out.Next != "" {
			return h.ID != model.Pad
		}
		room -= jsonLen(h) + 1
		if room < 0 && last != "" {
			out.Next = last
			return true
		}
		last = h.ID
		return false
	})
	return out, nil
}

func (s *core) hostInfo(c Caller, h *model.Host, unindexed map[model.Space]int) HostInfo {
	spaces := c.spaces(model.Search|model.Read, h)
	info := s.describeHost(h, spaces, unindexed)
	info.Meaning = s.embedded(c.Network, spaces)
	info.YouMayWrite = c.Allows(model.Write, model.Space{Host: h.ID})
	return info
}

// describeHost counts some spaces of a host. With none it gives no reason either,
// since that may name a file.
func (s *core) describeHost(h *model.Host, spaces []model.Space, unindexed map[model.Space]int) HostInfo {
	sync := s.syncer.Status(h.ID)
	info := HostInfo{ID: h.Name, Name: h.Title, Kind: h.Kind, State: string(sync.State), Writable: h.Writable, Coverage: 1}
	if len(spaces) == 0 {
		return info
	}
	var (
		stored  storage.Counts
		waiting int64
	)
	for _, space := range spaces {
		stored.Add(s.store.Counts(space), 1)
		waiting += int64(unindexed[space])
	}
	waiting = min(waiting, stored.Indexed)
	info.Reason, info.SyncedAt, info.Items, info.Coverage = sync.Reason, shown(sync.SyncedAt), stored.Items(), sync.Coverage(stored, waiting)
	info.Counts = Counts{stored.Indexed - waiting, stored.NameOnly, sync.Pending + waiting, stored.Failed + sync.Unread, sync.Skipped}
	if sync.State == status.Online && waiting > 0 {
		info.State = string(status.Syncing)
	}
	return info
}

// unhealthyLife is how old the list of unhealthy hosts may be.
const unhealthyLife = time.Second

// unhealthyCache saves a search of many hosts from asking each for its status.
type unhealthyCache struct {
	mu    sync.Mutex
	asked time.Time
	hosts []model.HostID
}

// forget is called by whatever may have shown a newer state.
func (t *unhealthyCache) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked = time.Time{}
}

// unhealthyHosts lists the hosts of all networks that are off, failing or not fully read.
func (s *core) unhealthyHosts() []model.HostID {
	t := &s.unhealthy
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.asked) < unhealthyLife {
		return t.hosts
	}
	t.asked, t.hosts = time.Now(), nil
	directory := s.store.Directory()
	for _, network := range directory.Networks() {
		for _, h := range directory.Hosts(network.ID) {
			if sync := s.syncer.Status(h.ID); sync.Reason != "" || !sync.Listed {
				t.hosts = append(t.hosts, h.ID)
			}
		}
	}
	return t.hosts
}
