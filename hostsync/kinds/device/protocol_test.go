package device

import (
	"bytes"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

func partOf(dir string, names ...string) []byte {
	var e encoder
	e.number(partFrame)
	e.number(1)
	e.flag(true)
	e.text(dir)
	e.outcome(nil)
	for _, name := range names {
		e.flag(false)
		e.text(name)
		e.entry(source.Entry{Version: "1"})
	}
	return e
}

// waiting returns a session with a listing, a read of 8 bytes and a Stat under way.
func waiting(changed func(string)) (*session, tree) {
	s, folders := newSession(nil, changed, nil), newTreeReader()
	s.start(&call{part: folders.read, result: func(d *decoder) { d.summary() }})
	s.start(&call{result: func(d *decoder) { d.chunk(8) }})
	s.start(&call{result: func(d *decoder) { d.entry("a") }})
	return s, folders.tree
}

func TestTheServerEndsALinkThatBreaksTheProtocol(t *testing.T) {
	longRead, negative, changes := newAnswer(2, nil), newAnswer(3, nil), encoder{changesFrame}
	longRead.chunk(chunk{data: make([]byte, 9)})
	negative.entry(source.Entry{Size: -1, Version: "1"})
	changes.text("../a")
	for name, data := range map[string][]byte{
		"a folder above the root": partOf("a/../..", "b"), "an absolute folder": partOf("/etc", "b"),
		"a name with a slash": partOf("", "a/b"), "an empty name": partOf("a", ""), "two dots": partOf("a", ".."),
		"a name twice": partOf("", "a", "a"), "a name that is not UTF-8": partOf("", "\xff"), "a NUL": partOf("", "a\x00"),
		"a long path": partOf(strings.Repeat("d", 4000), strings.Repeat("n", 200)), "a cut entry": partOf("", "abc")[:8],
		"more than was asked": longRead, "a negative size": negative, "a change above the root": changes, "an unknown frame": {6},
	} {
		if s, _ := waiting(func(string) { t.Errorf("%s: told of a change", name) }); !errors.Is(s.receive(data), errProtocol) {
			t.Errorf("%s is taken", name)
		}
	}
	if err := readFrames(bytes.NewReader([]byte{0xff, 0xff, 0xff, 0x7f}), maxAnswer, nil); !errors.Is(err, errProtocol) {
		t.Errorf("a long frame gives %v", err)
	}
	folders := newTreeReader()
	folders.room = 2 * entryBytes
	if err := folders.read(&decoder{rest: partOf("", "a", "b")[2:]}); !errors.Is(err, model.TooLarge) {
		t.Errorf("a listing past the limit gives %v", err)
	}
	if _, err := folders.tree.readDir(t.Context(), "unlisted"); err == nil {
		t.Error("a folder that was not listed counts as empty")
	}
}

func TestSilenceEndsALinkAndIdlenessDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, ended := NewHub(), make(chan error)
		src := &linked{hub: hub, host: 1}
		near, far := net.Pipe()
		go func() { ended <- hub.Attach(t.Context(), 1, near) }()
		go func() { _ = newWire(far, 1).run(t.Context(), maxRequest, func([]byte) error { return nil }) }()
		time.Sleep(time.Hour)
		if _, err := src.Stat(t.Context(), "a"); !errors.Is(err, errStalled) {
			t.Errorf("a device that is connected, and answers nothing, gives %v", err)
		}

		near, asleep := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, asleep) }()
		go func() { ended <- hub.Attach(t.Context(), 1, near) }()
		<-ended // The new connection replaces the old.
		start := time.Now()
		if _, err := src.Stat(t.Context(), "a"); !errors.Is(err, errOff) || time.Since(start) != maxSilence {
			t.Errorf("a device that fell asleep gives %v after %v", err, time.Since(start))
		}
		<-ended
	})
}

func FuzzFramesFromADevice(f *testing.F) {
	read, stat := newAnswer(2, nil), newAnswer(3, nil)
	read.chunk(chunk{size: 3, data: []byte("abc")})
	stat.entry(source.Entry{Skip: "why"})
	f.Add(partOf("a/b", "c", "d"), []byte(read))
	f.Add([]byte(stat), []byte(newAnswer(1, errBusy)))
	f.Add([]byte{changesFrame, 2, 'a'}, partOf("", "a"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		s, folders := waiting(func(p string) {
			if p != "" && model.CheckPath(p) != nil {
				t.Errorf("told of %q", p)
			}
		})
		if s.receive(first) == nil {
			_ = s.receive(second)
		}
		for dir, l := range folders {
			for _, e := range l.entries {
				valid := model.CheckPath(e.Path) == nil || e.Skip != "" && len(e.Path) > model.MaxPath
				if !valid || source.Parent(e.Path) != dir || e.Size < 0 || !utf8.ValidString(e.Skip) || strings.ContainsAny(e.Skip, "\x1b\n") {
					t.Errorf("%q lists %+v", dir, e)
				}
			}
		}
		_ = readFrames(bytes.NewReader(first), maxAnswer, func([]byte) error { return nil })
	})
}

func FuzzRequests(f *testing.F) {
	f.Add((&request{id: 7, op: opMove, path: "a", to: "b", mark: "v", under: []string{"", "d"}, data: []byte("x")}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := decodeRequest(data)
		if err != nil {
			return
		}
		if again, err := decodeRequest(r.encode()); err != nil || !reflect.DeepEqual(r, again) || r.length > chunkSize || r.offset < 0 {
			t.Errorf("%+v comes back as %+v (%v)", r, again, err)
		}
	})
}
