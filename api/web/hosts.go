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

// visitedHost is the page of the host that the path names.
func visitedHost(v *visit) string { return hostPath(v.in.Name, v.pathVar("host")) }

// hostPages show and manage hosts.
type hostPages struct {
	hosts  *ops.Hosts
	finder *ops.Finder
}

func (s *hostPages) pages() []page {
	return []page{
		{path: hostsPath, tab: "Hosts", show: inNetwork(s.showHosts)},
		{path: hostsPath + "/new", show: inNetwork(s.showNewHost), actions: actions{"add": inNetwork(s.addHost)}},
		{path: oneHostPath, show: inNetwork(s.showHost), actions: actions{"sync": inNetwork(s.syncHost), "confirm": inNetwork(s.confirmDeletion)}},
		{path: oneHostPath + "/name-only", show: inNetwork(s.showNameOnly)},
		{path: oneHostPath + "/settings", show: inNetwork(s.showHostSettings), actions: actions{"save": inNetwork(s.changeHost)}},
		{path: oneHostPath + "/remove", show: inNetwork(s.showHostRemoval), actions: actions{"remove": inNetwork(s.removeHost)}},
	}
}

func (s *hostPages) showHosts(v *visit) error {
	all, err := s.hosts.List(v.ctx, v.actor, ops.HostsInput{})
	if err != nil {
		return err
	}
	var data struct {
		Hosts  []ops.HostInfo
		Paging paging
		// OnlyPad says that no host was added yet.
		OnlyPad bool
		ops.MeaningState
	}
	slices.SortStableFunc(all.Hosts, func(a, b ops.HostInfo) int { return urgency(b) - urgency(a) })
	data.Hosts, data.Paging = pageOf(v, all.Hosts, hostsPerPage)
	data.OnlyPad, data.MeaningState = len(all.Hosts) == 1, all.MeaningState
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

func (s *hostPages) showHost(v *visit) error {
	h, err := s.hosts.Show(v.person, v.in.ID, v.pathVar("host"))
	if err != nil {
		return err
	}
	data := struct {
		*ops.HostDetail
		Root string
		// Missing are the first of the documents that vanished, and Unlisted counts the rest.
		Missing  []string
		Unlisted int64
		Paging   paging
	}{HostDetail: h, Root: model.Address{Network: v.in.Name, Host: h.ID}.String()}
	if data.Missing, err = s.hosts.Vanished(v.person, v.in.ID, h.ID); err != nil {
		return err
	}
	data.Unlisted = h.Vanished - int64(len(data.Missing))
	// What went wrong comes before what was left out on purpose.
	slices.SortStableFunc(h.Problems, func(a, b status.Problem) int {
		return slices.Index(outcomes, a.Outcome) - slices.Index(outcomes, b.Outcome)
	})
	h.Problems, data.Paging = pageOf(v, h.Problems, problemsPerPage)
	return v.render("host", data)
}

var outcomes = []string{status.Unread, status.Failed, status.NameOnly, status.Skipped}

func (s *hostPages) showNameOnly(v *visit) (err error) {
	data := struct {
		Host, Root string
		Files      []status.Problem
		Paging     paging
	}{Host: v.pathVar("host")}
	data.Root = model.Address{Network: v.in.Name, Host: data.Host}.String()
	if data.Files, err = s.hosts.NameOnly(v.person, v.in.ID, data.Host, v.query.Get("after"), problemsPerPage+1); err != nil {
		return err
	}
	if len(data.Files) > problemsPerPage {
		data.Files = data.Files[:problemsPerPage]
		data.Paging.Next = v.with("after", data.Files[problemsPerPage-1].Path)
	}
	return v.render("name-only", data)
}

func (s *hostPages) syncHost(v *visit) error {
	err := s.hosts.Sync(v.ctx, v.person, v.in.ID, v.pathVar("host"))
	return v.finish(err, visitedHost(v), "Synced. The index is up to date.")
}

func (s *hostPages) confirmDeletion(v *visit) error {
	err := s.hosts.Confirm(v.ctx, v.person, v.in.ID, v.pathVar("host"))
	return v.finish(err, visitedHost(v), "Confirmed. The documents that vanished are out of the index.")
}

// removal is the dot of the page that asks before a host is removed.
type removal struct {
	Host ops.HostInfo
	// Agent is the one that asks for it, if any.
	Agent string
}

func (s *hostPages) showHostRemoval(v *visit) error {
	h, err := s.hosts.Status(v.person, v.in.ID, v.pathVar("host"))
	if err != nil {
		return err
	}
	return v.card("host-remove", removal{Host: h})
}

func (s *hostPages) removeHost(v *visit) error {
	err := s.hosts.Remove(v.ctx, v.person, v.in.ID, v.pathVar("host"))
	return v.finish(err, hostsPath, removedNotice)
}

const removedNotice = "The host is removed. Its files were not touched."
