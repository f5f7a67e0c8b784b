package hostsync

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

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
	// Listed says that the first listing is complete.
	Listed bool
	// Pending files wait to be fetched. Unread ones could not be, and count as
	// failed. Stale says how many of both have an earlier record.
	Pending, Unread, Stale int64
	// Skipped counts files and whole folders.
	Skipped int64
	// Held is how many deletions await a person.
	Held int64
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

// Status tells how a host is doing, from memory.
func (s *Syncer) Status(id model.HostID) Status {
	w, err := s.worker(id)
	if err != nil {
		return Status{State: Offline, Reason: err.Error()}
	}
	return w.status()
}

func (w *worker) status() Status {
	if w.host.Kind == model.Pad {
		// Its work is on documents that the asker may not know of.
		return Status{State: Online, Listed: true}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	waiting, troubles := w.backlog(), w.summarize()
	s := Status{
		State: Online, Reason: troubles.reason, SyncedAt: w.state.SyncedAt, Listed: w.state.Listed,
		Pending: int64(waiting.Files), Unread: int64(troubles.unread.Files), Stale: int64(waiting.Stale + troubles.unread.Stale),
		Skipped: int64(w.saved.Skipped), Held: int64(w.state.Held), Confirmable: w.state.Held > 0 || troubles.unmounted,
	}
	if w.surveyed {
		s.Skipped = int64(len(w.skipped))
	}
	switch f := w.state.Failure; {
	case f != nil && f.Offline:
		s.State, s.Reason = Offline, fmt.Sprintf("offline since %s: %s", f.Since.UTC().Format(time.RFC3339), f.Reason)
		s.Confirmable = f.Swapped
	case f != nil:
		s.State, s.Reason = Error, f.Reason
	case s.Held > 0:
		s.State = Held
		s.Reason = fmt.Sprintf("%d documents have vanished from the host, and are kept until a person runs `inseam host confirm %s`", s.Held, w.host.Name)
	case troubles.passing:
		s.State = Error
	case s.Pending > 0 || s.SyncedAt.IsZero() || !w.surveyed && (w.dirty[""] || w.touched != nil):
		s.State = Syncing
	}
	return s
}

type troubleSummary struct {
	reason             string
	unread             backlog
	passing, unmounted bool
}

func (w *worker) summarize() *troubleSummary {
	if w.summary != nil {
		return w.summary
	}
	sum := new(troubleSummary)
	var first string
	var cause error
	for path, t := range w.troubles {
		if cause == nil || path < first {
			first, cause = path, t.err
		}
		if t.file {
			sum.unread.add(t.known, 1)
		}
		sum.passing = sum.passing || passing(t.err)
		sum.unmounted = sum.unmounted || errors.Is(t.err, errUnmounted)
	}
	if cause != nil {
		if sum.reason = cause.Error(); !strings.Contains(sum.reason, first) {
			sum.reason = first + ": " + sum.reason
		}
		sum.reason = "not read, so left as it was: " + sum.reason
	}
	if n := len(w.troubles) - 1; n > 0 {
		sum.reason += fmt.Sprintf(" (and %d more)", n)
	}
	w.summary = sum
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
func (s *Syncer) Problems(id model.HostID, access *model.Access) ([]Problem, error) {
	w, err := s.worker(id)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	problems := slices.Clone(w.saved.Problems)
	if w.surveyed {
		problems = w.listProblems(math.MaxInt)
	}
	w.mu.Unlock()

	v := s.store.View()
	defer v.Close()
	err = v.Lacking(id, func(r *model.Record) {
		outcome := NameOnly
		if strings.HasPrefix(r.Reason, Failed) {
			outcome = Failed
		}
		problems = append(problems, Problem{Path: r.Path, Outcome: outcome, Reason: r.Reason})
	})
	problems = slices.DeleteFunc(problems, func(p Problem) bool { return !access.Allows(0, w.host.Space(p.Path)) })
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return problems, err
}
