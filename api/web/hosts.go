package web

import (
	"slices"

	"inseam/hostsync/status"

	"inseam/api/ops"
	"inseam/storage/model"
)

const (
	hostsPath       = "/hosts"
	oneHostPath     = hostsPath + "/{network}/{host}"
	hostsPerPage    = 100
	problemsPerPage = 100
)

func hostPath(network, host string) string { return hostsPath + "/" + network + "/" + host }

func (v *visit) hostPath() string { return hostPath(v.in.Name, v.pathVar("host")) }

func (s *Site) showHosts(v *visit) error {
	all, err := s.Ops.Hosts.List(v.ctx, v.actor, ops.HostsInput{})
	if err != nil {
		return err
	}
	var data struct {
		Hosts  []ops.HostInfo
		Paging paging
		// OnlyPad says that no host was added yet.
		OnlyPad bool
	}
	slices.SortStableFunc(all.Hosts, func(a, b ops.HostInfo) int { return urgency(b) - urgency(a) })
	data.Hosts, data.Paging = pageOf(v, all.Hosts, hostsPerPage)
	data.OnlyPad = len(all.Hosts) == 1
	return v.render("hosts", data)
}

// urgency puts first the hosts that need a person, and the pad last.
func urgency(h ops.HostInfo) int {
	switch state := status.State(h.State); {
	case h.Kind == model.Pad:
		return -1
	case state == status.Held || state == status.Error:
		return 1
	}
	return 0
}

func (s *Site) showHost(v *visit) error {
	h, err := s.Ops.Hosts.Show(v.person, v.in.ID, v.pathVar("host"))
	if err != nil {
		return err
	}
	data := struct {
		*ops.HostDetail
		Root   string
		Paging paging
	}{HostDetail: h, Root: model.Address{Network: v.in.Name, Host: h.ID}.String()}
	// What went wrong comes before what was left out on purpose.
	slices.SortStableFunc(h.Problems, func(a, b status.Problem) int {
		return slices.Index(outcomes, a.Outcome) - slices.Index(outcomes, b.Outcome)
	})
	h.Problems, data.Paging = pageOf(v, h.Problems, problemsPerPage)
	return v.render("host", data)
}

var outcomes = []string{status.Unread, status.Failed, status.NameOnly, status.Skipped}

func (s *Site) syncHost(v *visit) error {
	if err := s.Ops.Hosts.Sync(v.ctx, v.person, v.in.ID, v.pathVar("host")); err != nil {
		return err
	}
	return v.done(v.hostPath(), "Synced. The index is up to date.")
}

func (s *Site) confirmDeletion(v *visit) error {
	if err := s.Ops.Hosts.Confirm(v.ctx, v.person, v.in.ID, v.pathVar("host")); err != nil {
		return err
	}
	return v.done(v.hostPath(), "Confirmed. The documents that vanished are out of the index.")
}

// removal is the dot of the page that asks before a host is removed.
type removal struct {
	Host ops.HostInfo
	// Agent is the one that asks for it, if any.
	Agent string
}

func (s *Site) showHostRemoval(v *visit) error {
	h, err := s.Ops.Hosts.Status(v.person, v.in.ID, v.pathVar("host"))
	if err != nil {
		return err
	}
	return v.card("host-remove", removal{Host: h})
}

func (s *Site) removeHost(v *visit) error {
	if err := s.Ops.Hosts.Remove(v.ctx, v.person, v.in.ID, v.pathVar("host")); err != nil {
		return err
	}
	return v.done(hostsPath, removedNotice)
}

const removedNotice = "The host is removed. Its files were not touched."
