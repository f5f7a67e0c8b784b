package web

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"inseam/oauth/identity"
)

//go:embed templates assets
var files embed.FS

// parsed holds each page's template from its first use, so that a start pays for none.
var parsed sync.Map

type tab struct {
	Name, Path string
	Current    bool
}

// view is the dot of every page's template. A page defines "title" and "main",
// and may use all that templates/parts defines.
type view struct {
	// Data is the page's own.
	Data any
	// Card says that the page stands alone, with no navigation.
	Card   bool
	Tabs   []tab
	Person *identity.Person
	Caller identity.Caller
	// Network is empty for someone who is in none.
	Network networkMenu
	// Form is what was posted, where an action failed.
	Form      url.Values
	Problem   string
	Notice    notice
	FormToken string
	// Key is the session's, if it has one. Locked asks the browser for the one that it kept.
	Key    string
	Locked bool
	// Here is the page's path and query, and Home the start page's.
	Here, Home string

	wording
	now time.Time
}

// render shows templates/NAME.html under the navigation.
func (v *visit) render(name string, data any) error { return v.execute(name, view{Data: data}) }

// card shows templates/NAME.html alone, for one question or one answer.
func (v *visit) card(name string, data any) error {
	return v.execute(name, view{Data: data, Card: true})
}

func (v *visit) execute(name string, dot view) error {
	t, err := pageTemplate(name)
	if err != nil {
		return err
	}
	dot.Person, dot.Caller, dot.Form, dot.now = v.person, v.caller, v.form.Values, v.site.Store.Now()
	dot.Problem, dot.Notice, dot.FormToken = v.problem, takeNotice(v), v.session.formToken()
	dot.Here, dot.Home, dot.Network = v.r.URL.RequestURI(), homePath, v.networkMenu()
	dot.Key, dot.Locked, dot.wording = v.session.key, v.session.locked && v.r.Method == http.MethodGet, wordingFor(v)
	for _, t := range v.site.tabs {
		t.Current = strings.HasPrefix(v.r.URL.Path+"/", t.Path+"/")
		dot.Tabs = append(dot.Tabs, t)
	}
	var body bytes.Buffer
	if err := t.ExecuteTemplate(&body, "layout", dot); err != nil {
		return err
	}
	v.send("text/html; charset=utf-8", body.Bytes())
	return nil
}

func pageTemplate(name string) (*template.Template, error) {
	if t, ok := parsed.Load(name); ok {
		return t.(*template.Template), nil
	}
	t, err := template.New(name).Funcs(functions).ParseFS(files, "templates/parts/*.html", "templates/"+name+".html")
	if err == nil {
		parsed.Store(name, t)
	}
	return t, err
}
