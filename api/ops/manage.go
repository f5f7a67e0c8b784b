package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"inseam/hostsync"
	"inseam/hostsync/source"
	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

// HostSpec describes a new host, or a change to one. What is nil or empty keeps
// its default, or its present value.
type HostSpec struct {
	Kind, ID, Title, Location                 string
	Writable, KeepOriginals, OCR, ShowSecrets *bool
	// Shared is by default true for an owner of the network, and false for others.
	Shared           *bool
	Include, Exclude *[]string
	// Options and Secrets add to those there are, and an empty value removes one.
	Options, Secrets map[string]string
}

func (spec *HostSpec) apply(h *model.Host) {
	h.Title, h.Location = cmp.Or(spec.Title, h.Title), cmp.Or(spec.Location, h.Location)
	for field, value := range map[*bool]*bool{
		&h.Writable: spec.Writable, &h.KeepOriginals: spec.KeepOriginals, &h.OCR: spec.OCR, &h.Shared: spec.Shared, &h.ShowSecrets: spec.ShowSecrets,
	} {
		*field = *cmp.Or(value, field)
	}
	h.WritableByFlag = h.WritableByFlag && spec.Writable == nil
	h.Include, h.Exclude = *cmp.Or(spec.Include, &h.Include), *cmp.Or(spec.Exclude, &h.Exclude)
	options := map[string]string{}
	maps.Copy(options, h.Options)
	maps.Copy(options, spec.Options)
	maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
	h.Options = options
}

// Add tests a host's connection and adds it. Without an id, it gets one from its title.
func (s *Hosts) Add(ctx context.Context, p *identity.Person, network model.NetworkID, spec HostSpec) (*model.Host, error) {
	kinds := hostsync.Kinds()
	i := slices.IndexFunc(kinds, func(k source.Kind) bool { return k.Name == spec.Kind })
	if i < 0 {
		return nil, unknownKind(spec.Kind)
	}
	h, err := p.NewHost(network, kinds[i])
	if err != nil {
		return nil, err
	}
	spec.apply(&h)
	h.Name = cmp.Or(spec.ID, hostsync.FreeName(s.store.Directory(), network, cmp.Or(spec.Title, spec.Kind)))
	added, err := s.syncer.Add(ctx, h, spec.Secrets)
	if err == nil {
		s.auditHost(p, "add host", added)
	}
	return added, err
}

// AddFolder returns the host of a folder on the server, which it adds if there is none.
func (s *Hosts) AddFolder(ctx context.Context, p *identity.Person, network model.NetworkID, folder string, writable bool) (*model.Host, error) {
	template, err := p.NewHost(network, source.Kind{Name: "folder", Local: true})
	if err != nil {
		return nil, err
	}
	template.Location, template.Writable, template.WritableByFlag = folder, writable, writable
	h, err := s.syncer.AddFolder(ctx, template)
	if err != nil {
		return nil, err
	}
	return s.ServeFolder(ctx, h, writable)
}

// ServeFolder applies a server's --writable to a folder's host. What one call makes
// writable, a later one can make read-only again; what a person made writable in the
// host's settings stays so.
func (s *Hosts) ServeFolder(ctx context.Context, h *model.Host, writable bool) (*model.Host, error) {
	if h.Writable == writable || h.Writable && !h.WritableByFlag {
		return h, nil
	}
	changed := *h
	changed.Writable, changed.WritableByFlag = writable, writable
	return s.syncer.Update(ctx, changed, nil)
}

// seen returns a host that a person may know of.
func (s *Hosts) seen(p *identity.Person, network model.NetworkID, name string) (*model.Host, error) {
	h := s.store.Directory().HostNamed(network, name)
	if err := p.MaySeeHost(h, name); err != nil {
		return nil, err
	}
	return h, nil
}

func (s *Hosts) managed(p *identity.Person, network model.NetworkID, name string) (*model.Host, error) {
	h, err := s.seen(p, network, name)
	if err == nil {
		err = p.MayManageHost(h)
	}
	return h, err
}

// Change changes the host that spec.ID names.
func (s *Hosts) Change(ctx context.Context, p *identity.Person, network model.NetworkID, spec HostSpec) error {
	old, err := s.managed(p, network, spec.ID)
	if err != nil {
		return err
	}
	h := *old
	spec.apply(&h)
	reachesMore := h.Location != old.Location || !maps.Equal(h.Options, old.Options) || len(spec.Secrets) > 0 ||
		h.Writable && !old.Writable || h.ShowSecrets && !old.ShowSecrets ||
		!slices.Equal(h.Include, old.Include) || !slices.Equal(h.Exclude, old.Exclude)
	adder := s.auth.People.Get(old.Owner)
	if err := p.MayChangeReach(adder, old); reachesMore && err != nil {
		return err
	}
	if !h.Shared && old.Shared && old.Owner != p.ID && adder == nil {
		h.Owner = p.ID // Or it would be private to nobody.
	}
	if _, err = s.syncer.Update(ctx, h, spec.Secrets); err == nil {
		s.auditHost(p, "change host", &h)
	}
	return err
}

// Remove forgets a host and its stored text. Its files stay.
func (s *Hosts) Remove(ctx context.Context, p *identity.Person, network model.NetworkID, name string) error {
	return s.manage(ctx, p, network, name, "remove host", s.syncer.Remove)
}

// Confirm accepts a held deletion, and syncs.
func (s *Hosts) Confirm(ctx context.Context, p *identity.Person, network model.NetworkID, name string) error {
	return s.manage(ctx, p, network, name, "confirm deletion", s.syncer.Confirm)
}

func (s *Hosts) manage(ctx context.Context, p *identity.Person, network model.NetworkID, name, action string, do func(context.Context, model.HostID) error) error {
	h, err := s.managed(p, network, name)
	if err != nil {
		return err
	}
	defer s.unhealthy.forget()
	if err = do(ctx, h.ID); err == nil {
		s.auditHost(p, action, h)
	}
	return err
}

// Sync returns when all of a host is searchable. Whoever may see it may ask.
func (s *Hosts) Sync(ctx context.Context, p *identity.Person, network model.NetworkID, name string) error {
	h, err := s.seen(p, network, name)
	if err != nil {
		return err
	}
	defer s.unhealthy.forget()
	return s.syncer.Sync(ctx, h.ID)
}

func (s *Hosts) auditHost(p *identity.Person, action string, h *model.Host) {
	s.store.Audit(storage.AuditEvent{Person: p.ID, Network: h.Network, Agent: p.Name, Action: action, Host: h.ID, Detail: h.Name})
}
