package web

import (
	"errors"

	"inseam/oauth/protocol"
)

// finder returns the request that a visit is about. Where it returns none and no
// error, it has answered the visit itself.
type finder func(*visit) (*protocol.Request, error)

// approvalPage is the same for the code flow and the device flow. The request is
// in the URL and is checked anew each time, so a page left open holds nothing here.
func (s *Site) approvalPage(path string, find finder) page {
	about := func(handle func(*visit, *protocol.Request) error) handler {
		return func(v *visit) error {
			request, err := find(v)
			if request == nil {
				return err
			}
			return handle(v, request)
		}
	}
	return page{path: path, open: true, show: about(s.showApproval), actions: actions{"approve": about(s.approve), "deny": about(s.deny)}}
}

// authorization checks the client before it asks anyone to sign in for it.
func (s *Site) authorization(v *visit) (*protocol.Request, error) {
	request, err := s.Auth.Protocol.Authorization(v.r)
	switch back, faulty := errors.AsType[*protocol.RedirectError](err); {
	case faulty && (back.Loopback || v.person != nil):
		return nil, v.redirect(back.Location)
	case (faulty || err == nil) && v.person == nil:
		return nil, v.askSignIn()
	}
	return request, err
}

func (s *Site) activation(v *visit) (*protocol.Request, error) {
	if v.person == nil {
		return nil, v.askSignIn()
	}
	typed := v.query("user_code")
	if typed != "" {
		request, err := s.Auth.Protocol.Activation(v.caller, v.person.ID, typed)
		if err == nil {
			return request, nil
		}
		v.note(err)
	}
	return nil, v.card("activate", typed)
}

func (s *Site) showApproval(v *visit, request *protocol.Request) error {
	form, err := s.termsForm(v, request)
	if err != nil {
		return err
	}
	return v.card("approval", struct {
		*protocol.Request
		Terms termsForm
	}{request, form})
}

func (s *Site) approve(v *visit, request *protocol.Request) error {
	terms, folder, err := s.readTerms(v)
	if err != nil {
		return err
	}
	location, err := s.Auth.Protocol.Approve(request, terms, folder)
	if err != nil {
		return err
	}
	return v.decided(request, location, true)
}

func (s *Site) deny(v *visit, request *protocol.Request) error {
	location, err := s.Auth.Protocol.Deny(request)
	if err != nil {
		return err
	}
	return v.decided(request, location, false)
}

func (v *visit) decided(request *protocol.Request, location string, approved bool) error {
	if location != "" {
		return v.redirect(location)
	}
	return v.card("decided", struct {
		Name     string
		Approved bool
	}{request.Name, approved})
}
