//go:build integration

package console

import (
	"os"
	"path/filepath"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/cmd/inseam/inseamtest/browser"
)

// newTour starts a server with one writable host, notes, and a browser whose person is signed in.
func newTour(t *testing.T, files map[string]string) *tour {
	t.Parallel()
	s := &tour{t: t, notes: inseamtest.Folder(t, "notes", files)}
	s.server = inseamtest.New(t).Serve("--writable", s.notes)
	s.server.Site.Must("host", "sync", "notes")
	s.agent = s.server.Agent("Assistant", "--scopes", "search,read,write")
	s.Browser = browser.New(t)
	s.setUp()
	return s
}

const password = "a few unrelated words"

func (s *tour) setUp() {
	s.visit(s.server.Await(`http://localhost:\d+(/setup/\S+)\s`))
	s.signIn()
}

func (s *tour) signIn() {
	s.Type("[name=name]", "owner")
	s.Type("[name=password]", password)
	s.Press("button.primary")
}

func (s *tour) has(file string) bool {
	_, err := os.Stat(filepath.Join(s.notes, file))
	return err == nil
}
