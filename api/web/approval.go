package web

import (
	"errors"

	"inseam/oauth/protocol"
)

// approvalPages ask a person what a client or a device may have.
type approvalPages struct {
	protocol *protocol.Server
	terms    *termsReader
}

func (s *approvalPages) pages() []page {
	return []page{
		s.approvalPage(protocol.AuthorizePath, s.authorization),
		s.approvalPage(protocol.ActivatePath, s.activation),
	}
}

// finder returns the request that a visit is about. Where it returns none and no
// error, it has answered the visit itself.
type finder func(*visit) (*protocol.Request, error)

// approvalPage is the same for the code flow and the device flow. The request is
// in the URL and is checked anew each time, so a page left open holds nothing here.
func (s *approvalPages) approvalPage(path string, find finder) page {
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
func (s *approvalPages) authorization(v *visit) (*protocol.Request, error) {
	request, err := s.protocol.Authorization(v.r)
	switch back, faulty := errors.AsType[*protocol.RedirectError](err); {
	case faulty && (back.Loopback || v.person != nil):
		return nil, v.redirect(back.Location)
	case (faulty || err == nil) && v.person == nil:
		return nil, v.askSignIn()
	}
	return request, err
}

func (s *approvalPages) activation(v *visit) (*protocol.Request, error) {
	if v.person == nil {
		return nil, v.askSignIn()
	}
	typed := v.query.Get("user_code")
	if typed != "" {
		request, err := s.protocol.Activation(v.caller, v.person.ID, typed)
		if err == nil {
			return request, nil
		}
		v.note(err)
	}
	return nil, v.card("activate", typed)
}

func (s *approvalPages) showApproval(v *visit, request *protocol.Request) error {
	form, err := s.terms.form(v, request)
	if err != nil {
		return err
	}
	return v.card("approval", struct {
		*protocol.Request
		Terms termsForm
	}{request, form})
}

func (s *approvalPages) approve(v *visit, request *protocol.Request) error {
	terms, folder, err := s.terms.read(v)
	if err != nil {
		return err
	}
	location, err := s.protocol.Approve(request, terms, folder)
	if err != nil {
		return err
	}
	return decided(v, request, location, true)
}

func (s *approvalPages) deny(v *visit, request *protocol.Request) error {
	location, err := s.protocol.Deny(request)
	if err != nil {
		return err
	}
	return decided(v, request, location, false)
}

func decided(v *visit, request *protocol.Request, location string, approved bool) error {
	if location != "" {
		return v.redirect(location)
	}
	decision := struct {
		Name     string
		Approved bool
	}{request.Name, approved}
	return v.showResult(func(v *visit) error { return v.card("decided", decision) })
}
