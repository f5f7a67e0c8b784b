//go:build integration && linux

package commands

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// A stopped process is a sleeping laptop: its connections stay open, and say nothing.
func TestADeviceSleepsAndWakesOverHTTPS(t *testing.T) {
	l, laptop := newLinking(t), inseamtest.New(t)
	notes := inseamtest.Folder(t, "notes", map[string]string{"edited.md": "badger", "deleted.md": "otter"})
	device := l.decide(laptop.Start("link", l.behindTLS(laptop), notes, "--writable"), "approve")
	l.await("notes", "online")

	l.must(syscall.Kill(device.PID(), syscall.SIGSTOP))
	l.equal(l.agent.Must("read", inseamtest.Args{"address": "notes/deleted.md"}).Get("text"), "otter")
	l.await("notes", "offline")
	l.equal(strings.Join(l.agent.Search("badger"), " "), "notes/edited.md")
	l.agent.Fails("unavailable", "write", inseamtest.Args{"address": "notes/refused.md", "content": "x"})
	inseamtest.WriteFile(t, filepath.Join(notes, "edited.md"), "beaver")
	l.must(os.Remove(filepath.Join(notes, "deleted.md")))

	l.must(syscall.Kill(device.PID(), syscall.SIGCONT))
	l.awaitHits("beaver", 1)
	l.awaitHits("otter", 0)
	l.await("notes", "online")
	l.agent.Must("write", inseamtest.Args{"address": "notes/new.md", "content": "stoat"})
	l.equal(l.listed(), "notes/edited.md notes/new.md")
	if asked := strings.Count(device.Output(), "/activate"); asked != 1 {
		t.Errorf("it asked for approval %d times", asked)
	}
}
