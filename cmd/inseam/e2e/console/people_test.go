//go:build integration

package console

import (
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/cmd/inseam/inseamtest/browser"
)

func TestAGuestJoinsASecondNetworkAndIsRemoved(t *testing.T) {
	s := newTour(t, map[string]string{"a.md": "otter"})
	guest := &tour{Browser: browser.New(t), t: t, server: s.server}
	s.visit("/members/invite")
	s.Click("[name=sees][value=some]")
	if s.Holds(`document.querySelector("[name=see]:checked")`) {
		t.Error("a pick starts with a host in it")
	}
	s.Click("[name=see][value=notes]")
	s.look("invite-pick")
	s.SendTwice()
	s.Press("[value=invite]")
	s.Sees("reads notes, and writes to no host")
	guest.Open(s.Text(".copy code"))
	guest.Type("[name=name]", "guest")
	guest.Type("[name=password]", password)
	guest.SendTwice()
	guest.Press("button.primary")
	guest.Sees("Welcome")

	s.visit("/members")
	if s.Holds(`document.querySelector("[value=withdraw]")`) {
		t.Error("a spare invitation is open")
	}
	s.Type("[name=name]", "work")
	s.Press("[value=add-network]")
	s.visit("/members/invite")
	s.Press("[value=invite]")
	guest.Open(s.Text(".copy code"))
	guest.Press("[value=join]")
	guest.visit("/agents/token")
	guest.Until(`document.querySelector("[name=network]:checked").value == "work"`)

	for _, network := range []string{"work", "home"} {
		s.visit("/members?network=" + network)
		s.Press(`[aria-label="Change guest"]`)
		s.Click("[name=sure]")
		s.Press("[value=remove]")
	}
	guest.visit("/search")
	guest.look("no-network")
	guest.Press(`main [href="/account"]`)
	guest.Sees("Change password")
}

func TestAHostsFormAsksAgainForWhatItDidNotSave(t *testing.T) {
	s := newTour(t, nil)
	s.visit("/hosts/new?kind=webdav")
	s.Type("[name=location]", s.server.URL)
	s.Type(`[name="setting.password"]`, "open sesame")
	s.Click(".more summary")
	s.Type("[name=exclude]", "drafts, old")
	s.Press("[value=add]")
	s.Sees("on a line of its own", "Type it again")
	s.Until(`document.querySelector("[name='setting.password']").validity.valueMissing`)
	s.look("host-refused")

	folder := inseamtest.Folder(t, "My papers", nil)
	s.Open(s.agent.Must("connect_host", args{"kind": "device", "location": folder}).Get("url"))
	s.Sees(`"` + folder + `"`)
	s.look("request-device")
}
