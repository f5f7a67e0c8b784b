package web

import (
	"cmp"

	"inseam/api/ops"
	"inseam/storage/model"
)

// onRequest makes a handler for the agent's request that the path names.
func (s *Site) onRequest(h func(*visit, ops.Request) error) handler {
	return func(v *visit) error {
		r, err := s.Ops.Requests.Get(v.person, v.pathVar("id"))
		if err != nil {
			return err
		}
		n := s.Store.Directory().Network(r.Network)
		if n == nil {
			return model.NotFound.Errorf("that network was removed")
		}
		return v.within(n, func(v *visit) error { return h(v, r) })
	}
}

func (s *Site) showRequest(v *visit, r ops.Request) error {
	host := s.Store.Directory().Host(r.Host)
	switch {
	case r.Disconnect && host == nil:
		r.State = ops.Removed
		fallthrough
	case r.State != ops.Pending:
		return v.card("request-settled", r)
	case r.Disconnect:
		info, err := s.Ops.Hosts.Status(v.person, r.Network, host.Name)
		if err != nil {
			return err
		}
		return v.card("host-remove", removal{info, r.Agent})
	}
	f := s.newHostForm(v, cmp.Or(v.query("kind"), r.Kind), r.Location)
	f.Request = &r
	return v.render("host-new", f)
}

func (s *Site) acceptRequest(v *visit, r ops.Request) error {
	h, err := s.Ops.Requests.Accept(v.ctx, v.person, r.ID, s.readHost(v, v.field("kind")))
	switch {
	case err != nil:
		return err
	case r.Disconnect:
		return v.done(hostsPath, removedNotice)
	}
	return v.done(hostPath(v.in.Name, h.Name), addedNotice+" You can go back to "+r.Agent+".")
}

func (s *Site) declineRequest(v *visit, r ops.Request) error {
	if err := s.Ops.Requests.Decline(v.person, r.ID); err != nil {
		return err
	}
	return v.redirect(v.r.URL.Path)
}
