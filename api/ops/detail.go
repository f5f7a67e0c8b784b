package ops

import (
	"slices"
	"time"

	"inseam/hostsync/status"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

// HostDetail is a host as a person sees it. It never holds a credential, and its
// location and settings are only for those who manage it.
type HostDetail struct {
	HostInfo
	Created time.Time `json:"created"`
	Shared  bool      `json:"shared"`
	Managed bool      `json:"youManage"`
	// Confirmable says that Confirm has something to accept.
	Confirmable bool `json:"confirmable"`
	// Vanished counts the documents whose deletion is held.
	Vanished      int64             `json:"vanished,omitempty"`
	ShowSecrets   bool              `json:"showSecrets"`
	KeepOriginals bool              `json:"keepOriginals"`
	OCR           bool              `json:"ocr"`
	Location      string            `json:"location,omitempty"`
	Include       []string          `json:"include,omitempty"`
	Exclude       []string          `json:"exclude,omitempty"`
	Options       map[string]string `json:"options,omitempty"`
	Problems      []status.Problem  `json:"problems,omitempty"`
}

// Status is the part of Show that is cheap enough to poll.
func (s *Hosts) Status(p *identity.Person, network model.NetworkID, name string) (HostInfo, error) {
	h, c, err := s.seenBy(p, network, name)
	if err != nil {
		return HostInfo{}, err
	}
	return s.soleHostInfo(c, h), nil
}

func (s *Hosts) soleHostInfo(c Caller, h *model.Host) HostInfo {
	info := s.hostInfo(c, h, s.index.Pending(c.Network))
	info.MeaningState = s.meaningState(c.Network)
	return info
}

// Show describes a host, with what was skipped or failed.
func (s *Hosts) Show(p *identity.Person, network model.NetworkID, name string) (*HostDetail, error) {
	h, c, err := s.seenBy(p, network, name)
	if err != nil {
		return nil, err
	}
	sync := s.syncer.Status(h.ID)
	d := &HostDetail{
		HostInfo: s.soleHostInfo(c, h), Created: shown(h.Created), Shared: h.Shared, Managed: p.Manages(h),
		Confirmable: sync.Confirmable, Vanished: sync.Held, KeepOriginals: h.KeepOriginals, OCR: h.OCR, ShowSecrets: h.ShowSecrets,
	}
	d.Problems, err = s.syncer.Problems(h.ID, c.Access)
	if d.Managed {
		d.Location, d.Include, d.Exclude, d.Options = h.Location, h.Include, h.Exclude, h.Options
	} else {
		// A file may be excluded precisely to keep it from the other members.
		d.Problems = slices.DeleteFunc(d.Problems, func(p status.Problem) bool { return p.Outcome == status.Skipped })
	}
	return d, err
}

func (s *Hosts) seenBy(p *identity.Person, network model.NetworkID, name string) (*model.Host, Caller, error) {
	h, err := s.seen(p, network, name)
	if err != nil {
		return nil, Caller{}, err
	}
	access, err := s.auth.Access.PersonAccess(p.ID, network)
	return h, Caller{Access: access}, err
}
