package model

import (
	"errors"
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for input, want := range map[string]string{
		"notes/a#b?.md":               "inseam://home/notes/a#b?.md",
		"inseam://work/h-2/50%/🦊 .md": "inseam://work/h-2/50%/🦊 .md",
		"":                            "", "notes": "", "notes/": "", "notes//a": "", "notes/a/": "", "notes/../a": "", "notes/./a": "",
		"Notes/a": "", "/notes/a": "", "inseam:///notes/a": "", "notes/a\x00": "", "notes/\xff": "", "file:///a/b": "",
	} {
		got, err := ParseAddress(input, "home")
		if (want == "") != errors.Is(err, Invalid) || want != "" && got.String() != want {
			t.Errorf("%q gives %v, %v", input, got, err)
		}
	}
	if _, err := ParseAddress("notes/"+strings.Repeat("a", MaxPath+1), "home"); !errors.Is(err, TooLarge) {
		t.Errorf("a long path gives %v", err)
	}
	for input, valid := range map[string]bool{"": true, "no": true, "notes/": true, "notes/a/": true, "inseam://home": true, "notes//": false, "/": false, "notes/../": false} {
		if _, _, err := ParsePrefix(input, "home"); (err == nil) != valid {
			t.Errorf("the prefix %q gives %v", input, err)
		}
	}
}

func TestSlugs(t *testing.T) {
	for title, want := range map[string]string{"My Notes": "my-notes", " Zürich -- 2025! ": "zurich-2025", "東京": "folder", strings.Repeat("a", 99): strings.Repeat("a", slugLength)} {
		if got := Slug(title, "folder"); got != want {
			t.Errorf("Slug(%q) = %q", title, got)
		}
	}
}

func TestOnlyItsOwnerReachesAPadFolder(t *testing.T) {
	pad := &Host{ID: 2, Kind: Pad}
	access := &Access{Pad: pad.ID, Hosts: map[HostID]Scopes{pad.ID: Search}, Folders: []string{"mine"}}
	for path, want := range map[string]Scopes{
		"shared.md": Search, "agents.md": Search, "agents/mine/a": AllScopes,
		"agents/mine": 0, "agents": 0, "agents/mine2/a": 0, "agents/other/a": 0,
	} {
		for _, scope := range []Scopes{Search, Read, Write} {
			if access.Allows(scope, pad.Space(path)) != want.Has(scope) {
				t.Errorf("%s: wrong answer for %s", path, scope)
			}
		}
	}
}
