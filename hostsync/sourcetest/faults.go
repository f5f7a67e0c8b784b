package sourcetest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Faults make a server behave as public services do.
type Faults struct {
	// Throttle has the next request refused for now, and each every'th after it.
	// The refusal asks for that pause unless it is zero. refused counts them.
	Throttle func(every int, pause time.Duration) (refused func() int)
	// OmitMetadata makes the server leave out what its protocol lets it, such as ETags.
	// It is nil where there is no such thing.
	OmitMetadata func()
	// SmallPages makes the server list a few entries at a time. It is nil where the
	// server always does, or the protocol has no pages.
	SmallPages func()
}

// RunFaults checks that a remote kind copes with a server that throttles, pages,
// leaves things out and is cut off. The hosts must have Throttle and Cut.
func RunFaults(t *testing.T, newHost func(*testing.T) Host, allow Allowances) {
	runChecks(t, newHost, allow, []check{
		{"a throttled sync loses nothing", checkThrottled},
		{"a long pause holds up the sync, and fails other calls", checkLongPause},
		{"every page is listed", checkSmallPages},
		{"missing metadata hides no file and no change", checkOmittedMetadata},
		{"a cut reply never passes for a whole one", checkCutReplies},
	})
}

func someFiles(n int) Files {
	files := Files{}
	for i := range n {
		files[fmt.Sprintf("d%d/%d.md", i%2, i)] = text(fmt.Sprint("note ", i))
	}
	return files
}

func checkThrottled(s *session) {
	files := someFiles(6)
	s.Put(files)
	refused := s.Throttle(9, 0)
	s.ctx = remote.Background(s.ctx)
	s.holds(files)
	if s.writer != nil {
		_, err := s.writer.Write(s.ctx, "d0/0.md", []byte("changed"), s.stat("d0/0.md").Version)
		s.must(err)
		_, err = s.writer.Move(s.ctx, "d1/1.md", "moved.md", s.stat("d1/1.md").Version)
		s.must(err)
		files["d0/0.md"], files["moved.md"] = "changed", files["d1/1.md"]
		delete(files, "d1/1.md")
		s.holds(files)
	}
	if refused() == 0 {
		s.Error("no request was refused")
	}
}

func checkLongPause(s *session) {
	if s.allow.NoRetryAfter {
		return
	}
	s.Put(someFiles(1))
	refused := s.Throttle(1, time.Hour)
	paced := s.Source.(source.Paced)
	ctx, cancel := context.WithCancel(remote.Background(s.ctx))
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := Walk(ctx, s.Source)
		ended <- err
	}()
	for tick := time.Tick(time.Millisecond); paced.Throttled() == ""; {
		select {
		case err := <-ended:
			s.Fatalf("the sync did not wait: %v", err)
		case <-tick:
		}
	}
	cancel()
	s.provesNothing("a cancelled wait", <-ended)
	_, err := Walk(s.ctx, s.Source)
	s.fails("a call during the pause", err, model.Unavailable)
	if err != nil && !strings.Contains(err.Error(), "throttled until") || refused() != 1 {
		s.Errorf("after %d requests: %v", refused(), err)
	}
}

func checkSmallPages(s *session) {
	if s.SmallPages != nil {
		s.SmallPages()
	}
	files := someFiles(23)
	s.Put(files)
	s.holds(files)
}

func checkOmittedMetadata(s *session) {
	if s.OmitMetadata != nil {
		s.OmitMetadata()
	}
	files := someFiles(3)
	s.Put(files)
	s.holds(files)
	before := s.stat("d0/0.md").Version
	files["d0/0.md"] = text("changed on the host")
	s.Put(Files{"d0/0.md": files["d0/0.md"]})
	s.holds(files)
	if s.stat("d0/0.md").Version == before {
		s.Errorf("the version is still %q", before)
	}
	if s.writer == nil {
		return
	}
	_, err := s.writer.Write(s.ctx, "d0/0.md", []byte("lost"), "")
	s.fails("creating a file that exists", err, model.Conflict)
	_, err = s.writer.Write(s.ctx, "d0/0.md", []byte("lost"), before)
	s.fails("replacing an earlier version", err, model.Conflict)
	written, err := s.writer.Write(s.ctx, "d1/1.md", []byte("ours"), s.stat("d1/1.md").Version)
	s.must(err)
	files["d1/1.md"] = "ours"
	s.holds(files)
	if now := s.stat("d1/1.md").Version; now != written.Version {
		s.Errorf("Write gives the version %q, and Stat %q", written.Version, now)
	}
}

func checkCutReplies(s *session) {
	if s.SmallPages != nil {
		s.SmallPages()
	}
	files := someFiles(12)
	s.Put(files)
	for n := int64(1); n < 20_000; n = n*3 + 50 {
		s.Cut(n)
		entries, err := Walk(s.ctx, s.Source)
		if err != nil {
			s.fails("a cut listing", err, model.Unavailable)
			continue
		}
		for name, want := range files {
			if _, listed := entries[s.path(name)]; !listed {
				s.Fatalf("after a cut at %d bytes, %s is not listed", n, name)
			}
			if got, err := Read(s.ctx, s.Source, s.path(name)); err != nil || !s.same(got, want) {
				s.provesNothing("a cut download", err)
			}
		}
	}
	s.Cut(1 << 40)
	s.holds(files)
}
