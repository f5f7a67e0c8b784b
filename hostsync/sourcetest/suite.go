// Package sourcetest is the conformance suite that every kind of host passes,
// with the means to run it against a real server.
package sourcetest

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Files maps paths to contents. A path is as the host stores it, so it need not
// be UTF-8.
type Files map[string]string

// Host is a source and the ways to change its host behind its back. Each
// function fails the test if it cannot do its job.
type Host struct {
	// Source starts out empty. The suite closes it.
	Source source.Source
	// Put creates or replaces files, and makes missing folders.
	Put func(Files)
	// Remove deletes one file.
	Remove func(path string)

	// The rest may be nil, where the kind has no such thing.

	// Stop takes the host off until the function it returns is called.
	Stop func() (start func())
	// LoseRoot makes the root vanish, as a renamed folder or a deleted bucket does.
	LoseRoot func()
	// Cut makes the connection break once n more bytes have come from the host.
	Cut func(n int64)
	// Dir is the root on this machine's disk, where the host keeps plain files.
	// The suite then checks modes and leftovers too, and symbolic links.
	Dir string
	// Locate gives the path of a file that was Put, where the host chooses it.
	Locate func(path string) string

	// Faults are for RunFaults.
	Faults
}

// Allowances declare what a protocol or its server cannot do.
type Allowances struct {
	// Names are those of OddNames that the host cannot store.
	Names []string
	// NoEmptyFiles is for hosts that hold no document without bytes.
	NoEmptyFiles bool
	// CoarseVersions lets a rewrite of the same size, within the tick of the
	// host's clock, keep its version.
	CoarseVersions bool
	// SharedNames is for hosts on which a file and a folder can have one path.
	SharedNames bool
	// OpaqueLinks is for protocols that do not tell a symbolic link from a file,
	// so that following one is the server's decision.
	OpaqueLinks bool
	// NoModes is for protocols that know nothing of file modes.
	NoModes bool
	// NoRetryAfter is for protocols in which no server can name the length of a pause.
	NoRetryAfter bool
	// Rendered is for kinds that make a document around the text that was Put.
	Rendered bool
}

// Run checks a kind. newHost is called once for each test. Sources that are
// Writers are tested as such.
func Run(t *testing.T, newHost func(*testing.T) Host, allow Allowances) {
	runChecks(t, newHost, allow, readChecks)
	unused := newHost(t).Source
	if traits := unused.Traits(); traits.Parallel < 1 || traits.Rescan <= 0 {
		t.Errorf("traits = %+v", traits)
	}
	Must(t, unused.Close())
	if _, writable := unused.(source.Writer); writable {
		runChecks(t, newHost, allow, writeChecks)
	}
}

func runChecks(t *testing.T, newHost func(*testing.T) Host, allow Allowances, checks []check) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			s := &session{T: t, Host: newHost(t), allow: allow, ctx: t.Context()}
			defer func() { s.must(s.Source.Close()) }()
			s.writer, _ = s.Source.(source.Writer)
			c.run(s)
		})
	}
}

type check struct {
	name string
	run  func(*session)
}

// session is one check's host.
type session struct {
	*testing.T
	Host
	allow  Allowances
	ctx    context.Context
	writer source.Writer
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// fails checks that err has one of the kinds.
func (s *session) fails(what string, err error, kinds ...model.ErrorKind) {
	s.Helper()
	if err == nil || !slices.Contains(kinds, model.KindOf(err)) {
		s.Errorf("%s: got %q (%v), want one of %q", what, kindName(err), err, kinds)
	}
}

// provesNothing checks that err is a failure that deletes no document.
func (s *session) provesNothing(what string, err error) {
	s.Helper()
	if err == nil || errors.Is(err, model.NotFound) {
		s.Errorf("%s: got %q (%v), want a failure that is not not_found", what, kindName(err), err)
	}
}

func kindName(err error) string {
	if err == nil {
		return "success"
	}
	return string(model.KindOf(err))
}

// path returns the source's path for a file that was Put.
func (s *session) path(name string) string {
	if s.Locate != nil {
		return s.Locate(name)
	}
	return source.Escape(name)
}

func (s *session) stat(name string) source.Entry {
	s.Helper()
	entry, err := s.Source.Stat(s.ctx, s.path(name))
	s.must(err)
	return entry
}

func (s *session) list() map[string]source.Entry {
	s.Helper()
	entries, err := Walk(s.ctx, s.Source)
	s.must(err)
	return entries
}

// same reports whether a document has the bytes that were Put.
func (s *session) same(got, want string) bool {
	return got == want || s.allow.Rendered && strings.Contains(got, strings.TrimSpace(strings.ReplaceAll(want, "\r", "")))
}

// holds checks that the host has exactly these documents, by every way to ask.
func (s *session) holds(files Files) {
	s.Helper()
	listed := s.list()
	maps.DeleteFunc(listed, func(_ string, e source.Entry) bool { return e.Skip != "" })
	for name, want := range files {
		entry, found := listed[s.path(name)]
		if !found {
			s.Errorf("%q is not listed", name)
			continue
		}
		delete(listed, entry.Path)
		if entry.Version == "" || (entry.Size != int64(len(want)) && entry.Size != -1 && !s.allow.Rendered) {
			s.Errorf("%q of %d bytes is listed as %+v", name, len(want), entry)
		}
		if stat := s.stat(name); stat.Path != entry.Path || stat.Version != entry.Version || stat.Dir {
			s.Errorf("%q: Stat gives %+v, the listing %+v", name, stat, entry)
		}
		if got, err := Read(s.ctx, s.Source, entry.Path); err != nil || !s.same(got, want) {
			s.Errorf("%q holds %.60q (%v), want %.60q", name, got, err, want)
		}
	}
	for path := range listed {
		s.Errorf("%q is listed, and should not be", path)
	}
}

// Read returns the whole of a file.
func Read(ctx context.Context, src source.Source, path string) (string, error) {
	r, err := src.Open(ctx, path)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(r)
	return string(data), errors.Join(err, r.Close())
}

// Walk lists a whole host as the workers do, and returns by path all that is no
// folder to descend into.
func Walk(ctx context.Context, src source.Source) (map[string]source.Entry, error) {
	listing, err := src.List(ctx, source.Request{})
	for err == nil && listing.More {
		listing, err = src.List(ctx, source.Request{})
	}
	if err != nil {
		return nil, err
	}
	return walk(ctx, listing, "")
}

func walk(ctx context.Context, listing source.Listing, top string) (map[string]source.Entry, error) {
	files, seen := map[string]source.Entry{}, map[string]bool{}
	for dirs := []string{top}; len(dirs) > 0; dirs = dirs[1:] {
		entries, err := listing.ReadDir(ctx, dirs[0])
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Path == "" || source.Parent(e.Path) != dirs[0] || seen[e.Path] {
				return nil, model.Invalid.Errorf("folder %q lists %q twice or out of place", dirs[0], e.Path)
			}
			seen[e.Path] = true
			if e.Dir && e.Skip == "" {
				dirs = append(dirs, e.Path)
			} else {
				files[e.Path] = e
			}
		}
	}
	return files, nil
}
