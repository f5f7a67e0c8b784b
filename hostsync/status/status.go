package status

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"inseam/hostsync/live"
	"inseam/storage"
	"inseam/storage/model"
)

// State is how a host is doing.
type State string

// The states.
const (
	Syncing State = "syncing"
	Online  State = "online"
	Offline State = "offline"
	Held    State = "held"
	Error   State = "error"
)

// Status is what the catalog's counters do not tell about a host.
type Status struct {
	State    State
	Reason   string
	SyncedAt time.Time
	// FirstSynced is when the first sync ended, and zero until then.
	FirstSynced time.Time
	// Listed says that the first listing is complete.
	Listed bool
	// Pending files wait to be fetched. Unread ones could not be, and count as
	// failed. Stale says how many of both have an earlier record.
	Pending, Unread, Stale int64
	// Skipped counts files and whole folders.
	Skipped int64
	// Held is how many deletions await a person, and HeldPaths are the first of them.
	Held      int64
	HeldPaths []string
	// Confirmable says that Confirm has something to accept.
	Confirmable bool
}

// Coverage is the share of the documents that could have text whose current text
// is searchable, given the counters that the caller may see and how many of those
// records the index has yet to take.
func (s Status) Coverage(counts storage.Counts, notYetIndexed int64) float64 {
	have := max(counts.Indexed-s.Stale-notYetIndexed, 0)
	want := counts.Indexed + counts.Lacking + s.Pending + s.Unread - s.Stale
	if !s.Listed {
		want++
	}
	if have >= want {
		return 1
	}
	// Rounded down, so that nothing short of all shows as 1.
	return math.Floor(float64(have)/float64(want)*1e4) / 1e4
}

// Status tells how the host is doing. scanning says that a scan runs or is due.
func (t *Tracker) Status(scanning bool) Status {
	if t.host.Kind == model.Pad {
		// Its work is on documents that the caller may not know of.
		return Status{State: Online, Listed: true}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	waiting, failed, unread := t.backlog(), t.unreadCount(), t.summarize()
	s := Status{
		State: Online, Reason: unread.reason, SyncedAt: t.now.SyncedAt, FirstSynced: t.now.FirstSynced, Listed: t.now.Listed,
		Pending: int64(waiting.Files), Unread: int64(failed.Files), Stale: int64(waiting.Stale + failed.Stale),
		Skipped: int64(t.skippedCount()), Held: int64(t.now.Held), HeldPaths: t.now.HeldPaths, Confirmable: t.now.Held > 0 || unread.unmounted,
	}
	switch f := t.now.Failure; {
	case f != nil && f.Offline:
		s.State, s.Reason = Offline, fmt.Sprintf("offline since %s: %s", f.Since.UTC().Format(time.RFC3339), f.Reason)
		s.Confirmable = f.Swapped
	case f != nil:
		s.State, s.Reason = Error, f.Reason
	case s.Held > 0:
		s.State = Held
		s.Reason = fmt.Sprintf("%d documents have vanished from the host, and are kept until a person runs `inseam host confirm %s`", s.Held, t.host.Name)
	case unread.transient:
		s.State = Error
	case s.Pending > 0 || s.SyncedAt.IsZero() || !t.scanned && scanning:
		s.State = Syncing
	}
	return s
}

func (t *Tracker) unreadCount() backlog {
	if !t.scanned {
		return t.saved.Unread
	}
	return t.summarize().backlog
}

func (t *Tracker) skippedCount() int {
	if !t.scanned {
		return t.saved.Skipped
	}
	return len(t.skipped)
}

type unreadSummary struct {
	reason string
	backlog
	transient, unmounted bool
}

func (t *Tracker) summarize() *unreadSummary {
	if t.summary != nil {
		return t.summary
	}
	sum := new(unreadSummary)
	var first string
	var cause error
	for path, u := range t.unread {
		if cause == nil || path < first {
			first, cause = path, u.err
		}
		if u.file {
			sum.add(u.known, 1)
		}
		sum.transient = sum.transient || live.Transient(u.err)
		sum.unmounted = sum.unmounted || errors.Is(u.err, ErrUnmounted)
	}
	if cause != nil {
		if sum.reason = cause.Error(); !strings.Contains(sum.reason, first) {
			sum.reason = first + ": " + sum.reason
		}
		sum.reason = "not read, so left as it was: " + sum.reason
	}
	if n := len(t.unread) - 1; n > 0 {
		sum.reason += fmt.Sprintf(" (and %d more)", n)
	}
	t.summary = sum
	return sum
}

// The outcomes of a Problem.
const (
	// Skipped is no document, by a rule or by its nature.
	Skipped = "skipped"
	// Unread could not be listed or fetched.
	Unread = "unread"
	// Failed is a document whose text could not be extracted.
	Failed = "failed"
	// NameOnly is a document that should have text, but is locked, scanned or too large.
	NameOnly = "name-only"
)

// Problem is a file or folder whose text is not searchable, and why.
type Problem struct {
	Path    string `json:"path"`
	Outcome string `json:"outcome"`
	Reason  string `json:"reason"`
}

// Problems lists, by path, what access can see of a host's problems.
func (t *Tracker) Problems(access *model.Access) ([]Problem, error) {
	t.mu.Lock()
	problems := t.listProblems(math.MaxInt)
	t.mu.Unlock()
	v := t.host.Store.View()
	defer v.Close()
	err := v.Lacking(t.host.ID, func(r *model.Record) {
		outcome := NameOnly
		if strings.HasPrefix(r.Reason, Failed) {
			outcome = Failed
		}
		problems = append(problems, Problem{Path: r.Path, Outcome: outcome, Reason: r.Reason})
	})
	problems = slices.DeleteFunc(problems, func(p Problem) bool { return !access.Allows(0, t.host.Space(p.Path)) })
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return problems, err
}

// listProblems returns what is unread and then what is skipped, up to a size.
func (t *Tracker) listProblems(size int) (problems []Problem) {
	if !t.scanned {
		return slices.Clone(t.saved.Problems)
	}
	add := func(p Problem) {
		if size -= len(p.Path) + len(p.Reason) + 50; size >= 0 {
			problems = append(problems, p)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(t.unread)) {
		add(Problem{Path: path, Outcome: Unread, Reason: t.unread[path].err.Error()})
	}
	for _, path := range slices.Sorted(maps.Keys(t.skipped)) {
		add(Problem{Path: path, Outcome: Skipped, Reason: t.skipped[path]})
	}
	return problems
}
