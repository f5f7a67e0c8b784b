package web

import (
	"errors"
	"net/http"
	"net/url"

	"inseam/oauth/limit"
	"inseam/storage/model"
)

const (
	maxForm = 1 << 20
	// policy has no form-action, which Chrome would apply to the redirect that
	// follows an approval.
	policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; connect-src 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'"
)

func (s *Site) serve(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Frame-Options", "DENY")
		h.Set("Cache-Control", "no-store")
		// Not no-referrer, under which browsers send our own forms with Origin: null.
		h.Set("Referrer-Policy", "same-origin")
		v := newVisit(s, w, r)
		if err := s.answer(v, p); err != nil {
			v.fail(err)
		}
	}
}

func (s *Site) answer(v *visit, p page) (err error) {
	posted := v.r.Method == http.MethodPost
	if posted && s.crossOrigin.Check(v.r) != nil {
		return model.Forbidden.Errorf("that form was sent from another site, so nothing was done")
	}
	if v.person, err = v.session.read(); err != nil {
		return err
	}
	if location := v.session.keyedURL(); location != "" {
		http.Redirect(v.w, v.r, location, http.StatusTemporaryRedirect)
		return nil
	}
	switch {
	case !posted && v.person == nil && !p.open:
		return v.askSignIn()
	case !posted:
		return p.show(v)
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxForm)
	if err := v.r.ParseForm(); err != nil {
		return model.Invalid.Errorf("that form is malformed, or larger than %d bytes", maxForm)
	}
	v.form = values{v.r.PostForm}
	// This comes before the check of the session, which a form's first sending may have ended.
	return s.sentForms.once(v, func() error { return answerForm(v, p) })
}

func answerForm(v *visit, p page) error {
	if v.person == nil && !p.open {
		return v.askSignIn()
	}
	var err error
	switch action := p.actions[v.form.Get("do")]; {
	case v.person != nil && !v.session.gave(v.form):
		err = model.Forbidden.Errorf("%s", staleForm)
	case action == nil:
		err = model.Invalid.Errorf("this page has no such action")
	default:
		err = action(v)
		v.acted = err == nil && v.w.Header().Get("Location") != ""
	}
	if err == nil || v.wantsJSON() {
		return err
	}
	v.note(err)
	return p.show(v)
}

const staleForm = "That page was from an earlier sign-in, so nothing was done. Try again."

// askSignIn leads back to the same request afterwards.
func (v *visit) askSignIn() error {
	location := signInPath + "?next=" + url.QueryEscape(v.r.URL.RequestURI())
	if v.r.Method == http.MethodPost {
		return v.warn(location, staleForm)
	}
	return v.redirect(location)
}

var statuses = map[model.ErrorKind]int{
	model.Forbidden: http.StatusForbidden, model.NotFound: http.StatusNotFound, model.Conflict: http.StatusConflict,
	model.Invalid: http.StatusBadRequest, model.TooLarge: http.StatusRequestEntityTooLarge,
	model.Unavailable: http.StatusServiceUnavailable,
}

// note makes err the problem that the page shows, and sets the status by it.
func (v *visit) note(err error) {
	v.problem, v.status = wordingFor(v).Say(err.Error()), statuses[model.KindOf(err)]
	if throttled, ok := errors.AsType[*limit.ThrottledError](err); ok {
		v.status = http.StatusTooManyRequests
		throttled.SetRetryAfter(v.w.Header())
	} else if _, meant := errors.AsType[model.ErrorKind](err); !meant && v.ctx.Err() == nil {
		v.site.Log.Error("a page failed", "error", err)
		v.problem, v.status = "Something went wrong on the server. Its log has the cause.", http.StatusInternalServerError
	}
}

// excuse words an error that spoils only a part of a page.
func (v *visit) excuse(err error) string {
	aside := *v
	aside.note(err)
	return aside.problem
}

func (v *visit) fail(err error) {
	v.note(err)
	if v.wantsJSON() {
		err = v.json(map[string]string{"error": v.problem})
	} else if errors.Is(err, errNoNetwork) {
		err = v.render("no-network", nil)
	} else {
		err = v.card("error", nil)
	}
	if err != nil {
		http.Error(v.w, v.problem, v.status)
	}
}
