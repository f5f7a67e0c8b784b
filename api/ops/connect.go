package ops

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"inseam/hostsync"
	"inseam/hostsync/kinds/device"
	"inseam/storage/model"
)

// maxLocation is the longest location that an agent may suggest.
const maxLocation = 2048

// ConnectInput is what an agent knows of a host that the person wants.
type ConnectInput struct {
	Kind     string `json:"kind,omitempty" doc:"folder, device, git, s3, webdav, sftp, imap, rclone, web or issues; leave out to learn of them"`
	Location string `json:"location,omitempty" doc:"A path or URL, without credentials"`
}

// RequestResult is a link at which the person decides.
type RequestResult struct {
	Request      string     `json:"request"`
	URL          string     `json:"url"`
	Instructions string     `json:"instructions"`
	Kinds        []KindInfo `json:"kinds,omitempty"`
}

// KindInfo describes a kind of host to an agent.
type KindInfo struct {
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	// Command adds such a host without the link.
	Command string `json:"command"`
}

// ConnectHost asks the person to add a host.
func (s *Requests) ConnectHost(_ context.Context, c Caller, in ConnectInput) (*RequestResult, error) {
	if len(in.Location) > maxLocation {
		return nil, model.TooLarge.Errorf("the location has %d bytes, and the limit is %d", len(in.Location), maxLocation)
	}
	if u, err := url.Parse(in.Location); err == nil && u.User != nil {
		if _, has := u.User.Password(); has {
			return nil, model.Invalid.Errorf("leave the password out of the location; the person enters it at the link")
		}
	}
	kinds := kindInfos(c.Origin, in.Location)
	if in.Kind != "" {
		i := slices.IndexFunc(kinds, func(k KindInfo) bool { return k.Kind == in.Kind })
		if i < 0 {
			return nil, unknownKind(in.Kind)
		}
		kinds = kinds[i : i+1]
	}
	out, err := s.ask(c, Request{Kind: in.Kind, Location: in.Location}, "add the host, entering any credentials there")
	if err != nil {
		return nil, err
	}
	out.Kinds = kinds
	s.auditLookup(c, "connect_host", place{}, in.Kind)
	return out, nil
}

func kindInfos(origin, location string) []KindInfo {
	var kinds []KindInfo
	for _, k := range hostsync.Kinds() {
		kinds = append(kinds, KindInfo{k.Name, k.Summary, fmt.Sprintf("inseam host add %s ID %s", k.Name, k.Example)})
	}
	return append(kinds, KindInfo{device.KindName, "A folder on another computer, searchable while that is off; run the command there", LinkCommand(origin, cmp.Or(location, "FOLDER"))})
}

var (
	plainWord = regexp.MustCompile(`^[\pL\pN_./:+-]+$`)
	// unquotable matches what some shell acts on even between double quotes.
	unquotable = regexp.MustCompile("[\"“”„$`!%\\pC]|\\\\$")
)

// LinkCommand is the line that links a folder, for any shell. A name that cannot be
// written safely is left for the person to fill in.
func LinkCommand(origin, folder string) string {
	rest, inHome := strings.CutPrefix(folder, "~/")
	switch {
	case unquotable.MatchString(folder) || strings.HasPrefix(folder, "-"):
		folder = "FOLDER"
	case plainWord.MatchString(rest):
	case inHome:
		folder = `~/"` + rest + `"`
	default:
		folder = `"` + folder + `"`
	}
	return "inseam link " + origin + " " + folder
}

func unknownKind(name string) error {
	var names []string
	for _, k := range hostsync.Kinds() {
		names = append(names, k.Name)
	}
	return model.Invalid.Errorf("there is no kind %.80q; the kinds are %s, and %s for a computer that runs `inseam link`", name, strings.Join(names, ", "), device.KindName)
}

// DisconnectInput names a host.
type DisconnectInput struct {
	Host string `json:"host" doc:"Its id"`
}

// DisconnectHost asks the person to remove a host.
func (s *Requests) DisconnectHost(_ context.Context, c Caller, in DisconnectInput) (*RequestResult, error) {
	h := s.store.Directory().HostNamed(c.Network, in.Host)
	switch {
	case in.Host == model.Pad:
		return nil, model.Invalid.Errorf("the pad is part of its network and cannot be disconnected")
	case h == nil || !c.Allows(0, model.Space{Host: h.ID}):
		return nil, notAllowed("disconnect", fmt.Sprintf("%.80s", in.Host))
	}
	s.auditLookup(c, "disconnect_host", place{host: h}, "")
	return s.ask(c, Request{Disconnect: true, Host: h.ID}, "remove the host; its files stay where they are")
}

func (s *Requests) ask(c Caller, r Request, task string) (*RequestResult, error) {
	if c.Origin == "" {
		return nil, model.Unavailable.Errorf("another inseam command has the store, and serves no pages; try again when it has ended")
	}
	r.Person, r.Network, r.Grant, r.Agent = c.Person, c.Network, c.Grant, c.Agent
	id := s.requests.add(r, s.store.Now())
	return &RequestResult{
		Request: id, URL: c.Origin + RequestPath + id,
		Instructions: "Give the person this url. Within an hour they can sign in at it and " + task + ". `connect_status` tells when they have.",
	}, nil
}

// StatusInput names a request.
type StatusInput struct {
	Request string `json:"request" doc:"From connect_host or disconnect_host"`
}

// StatusResult says what became of a request.
type StatusResult struct {
	Request string       `json:"request"`
	State   RequestState `json:"state"`
	Added   bool         `json:"added"`
	Host    *HostInfo    `json:"host,omitempty"`
	Note    string       `json:"note,omitempty"`
}

// ConnectStatus tells an agent what became of its request.
func (s *Requests) ConnectStatus(_ context.Context, c Caller, in StatusInput) (*StatusResult, error) {
	r, found := s.current(in.Request)
	if !found || r.Person != c.Person || r.Grant != c.Grant {
		return nil, errNoRequest
	}
	out := &StatusResult{Request: r.ID, State: r.State, Added: r.State == Added}
	switch h := s.store.Directory().Host(r.Host); {
	case h == nil && r.Host != 0:
		out.State, out.Added = Removed, false
	case h == nil:
	case c.Allows(0, model.Space{Host: h.ID}):
		out.Host = new(s.hostInfo(c, h, s.index.Pending(c.Network)))
	default:
		out.Note = "Your grant does not include that host; the person can approve you again with it."
	}
	return out, nil
}
