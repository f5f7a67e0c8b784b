package web

import (
	"cmp"

	"inseam/api/ops"
	"inseam/storage/model"
)

// requestPages let a person answer an agent's request to add or remove a host.
type requestPages struct {
	store    Store
	hosts    *ops.Hosts
	requests *ops.Requests
}

func (s *requestPages) pages() []page {
	return []page{
		{path: ops.RequestPath + "{id}", show: s.onRequest(s.showRequest), actions: actions{
			"add": s.onRequest(s.acceptRequest), "remove": s.onRequest(s.acceptRequest), "decline": s.onRequest(s.declineRequest),
		}},
	}
}

// onRequest makes a handler for the agent's request that the path names.
func (s *requestPages) onRequest(h func(*visit, ops.Request) error) handler {
	return func(v *visit) error {
		r, err := s.requests.Get(v.person, v.pathVar("id"))
		if err != nil {
			return err
		}
		n := s.store.Directory().Network(r.Network)
		if n == nil {
			return model.NotFound.Errorf("that network was removed")
		}
		return v.within(n, func(v *visit) error { return h(v, r) })
	}
}

func (s *requestPages) showRequest(v *visit, r ops.Request) error {
	host := s.store.Directory().Host(r.Host)
	switch {
	case r.Disconnect && host == nil:
		r.State = ops.Removed
		fallthrough
	case r.State != ops.Pending:
		return v.card("request-settled", r)
	case r.Disconnect:
		info, err := s.hosts.Status(v.person, r.Network, host.Name)
		if err != nil {
			return err
		}
		return v.card("host-remove", removal{info, r.Agent})
	}
	f := newHostForm(v, cmp.Or(v.query.Get("kind"), r.Kind), r.Location)
	f.Request = &r
	return v.render("host-new", f)
}

func (s *requestPages) acceptRequest(v *visit, r ops.Request) error {
	var spec ops.HostSpec
	if !r.Disconnect {
		var err error
		if spec, err = readNewHost(v); err != nil {
			return err
		}
	}
	h, err := s.requests.Accept(v.ctx, v.person, r.ID, spec)
	switch {
	case err != nil:
		return err
	case r.Disconnect:
		return v.done(hostsPath, removedNotice)
	}
	return v.done(hostPath(v.in.Name, h.Name), addedNotice+" You can go back to "+r.Agent+".")
}

func (s *requestPages) declineRequest(v *visit, r ops.Request) error {
	if err := s.requests.Decline(v.person, r.ID); err != nil {
		return err
	}
	return v.redirect(v.r.URL.Path)
}
