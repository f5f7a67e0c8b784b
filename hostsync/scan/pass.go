// Package scan compares a host with the catalog. A pass lists the host, or the paths
// that are dirty, commits moves and deletions, and gives the rest to the ingest queue.
// Absence proves deletion only under a folder that was listed completely, and a mass
// deletion waits for a person.
package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/live"
	"inseam/hostsync/schedule"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/storage/model"
)

// Trigger is why a scan runs.
type Trigger int

const (
	// Background scans may put deletions off while events still come in.
	Background Trigger = iota
	// Requested scans have someone waiting for all of their outcome.
	Requested
	// Confirmed scans follow a person's confirmation that the missing files may be deleted.
	Confirmed
)

// walkTime is how long a walk may keep its turn. A slower one goes on without it, so
// that a hanging disk delays no other.
const walkTime = time.Second

// Scanner scans one host, one pass at a time.
type Scanner struct {
	host     *live.Host
	status   *status.Tracker
	schedule *schedule.Schedule
	queue    *ingest.Queue
	walks    *semaphore.Weighted
	recover  func(context.Context) []string
	locks    locks
	// firstWalk, if set, cancels a pass that nobody waits for.
	firstWalk atomic.Pointer[context.CancelFunc]
	// waiting counts the scans that wait for the running one.
	waiting atomic.Int32

	// running is held for a pass, and guards the fields below.
	running chan struct{}
	// cursor is of the last listing that was synced in full.
	cursor   string
	deferral deferral
}

// New returns a host's Scanner. walks limits the local disks that are walked at once.
// recover runs before each full listing, and returns the paths of interrupted writes.
func New(host *live.Host, tracker *status.Tracker, due *schedule.Schedule, queue *ingest.Queue, walks *semaphore.Weighted, recover func(context.Context) []string) *Scanner {
	return &Scanner{
		host: host, status: tracker, schedule: due, queue: queue, walks: walks, recover: recover,
		locks: locks{held: map[string]chan struct{}{}}, running: make(chan struct{}, 1),
	}
}

// Scan looks at paths and at all that is dirty, and commits or queues what differs.
func (s *Scanner) Scan(ctx context.Context, trigger Trigger, paths ...string) error {
	if first := s.firstWalk.Load(); first != nil && trigger != Background && slices.Contains(paths, "") {
		(*first)()
	}
	if err := s.awaitTurn(ctx); err != nil {
		return err
	}
	defer func() { <-s.running }()
	named := s.schedule.Take(paths)
	defer s.schedule.Done()
	if len(named) == 0 {
		return nil
	}
	for {
		more, err := s.runPass(ctx, trigger, named)
		if !more {
			return err
		}
		if trigger == Background && s.waiting.Load() > 0 {
			s.schedule.Mark("") // Whoever waits goes on from here.
			return nil
		}
		named = map[string]bool{"": true}
	}
}

// WhenIdle runs do between two passes, once all that they queued is read.
func (s *Scanner) WhenIdle(ctx context.Context, do func() error) error {
	// The long wait holds no pass up.
	if err := s.queue.Wait(ctx); err != nil {
		return err
	}
	if err := s.awaitTurn(ctx); err != nil {
		return err
	}
	defer func() { <-s.running }()
	if err := s.queue.Wait(ctx); err != nil {
		return err
	}
	return do()
}

func (s *Scanner) awaitTurn(ctx context.Context) error {
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	select {
	case s.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// runPass also reports whether the source has more to find.
func (s *Scanner) runPass(ctx context.Context, trigger Trigger, named map[string]bool) (more bool, err error) {
	p := s.begin(trigger, named)
	ctx, p.cancel = context.WithCancel(ctx)
	defer p.cancel()
	err = p.run(ctx)
	p.end(err, ctx.Err() != nil)
	s.status.Save(false)
	return err == nil && (p.listing.More || p.again), err
}

// A pass is one look at a host, or at some of its paths.
type pass struct {
	*Scanner
	trigger Trigger
	cancel  context.CancelFunc
	// scope has the paths to look at, none below another. A full pass has "".
	scope []string
	// named has the paths that events named. They are read whatever their version
	// says, since two saves can fall within one tick of a disk's clock.
	named   map[string]bool
	touched *touched
	// interrupted has the paths of the writes that were cut short.
	interrupted []string
	// before is the checkpoint when the pass began.
	before  status.Checkpoint
	since   string
	listing source.Listing
	survey  *exclude.Survey
	// deferred says that its deletions are left to the next pass.
	deferred bool
	// again says that an ignore rule has stopped hiding, so another pass finds more.
	again bool
}

func (s *Scanner) begin(trigger Trigger, named map[string]bool) *pass {
	p := &pass{Scanner: s, trigger: trigger, named: named, before: s.status.Checkpoint(), touched: s.locks.watch(new(touched))}
	if named[""] || p.before.Failure != nil {
		p.scope = []string{""}
	} else {
		for path := range named {
			if !below(named, source.Parent(path)) {
				p.scope = append(p.scope, path)
			}
		}
	}
	if s.queue.Missed() {
		s.cursor = ""
	}
	if _, complete := s.status.Healthy(); complete && len(named) == 1 {
		p.since = s.cursor
	}
	return p
}

// below reports whether path, or a folder above it, is in set.
func below(set map[string]bool, path string) bool {
	for ; path != "" && !set[path]; path = source.Parent(path) {
	}
	return set[path]
}

func (p *pass) full() bool { return p.scope[0] == "" }

// covers reports whether the pass looks at path.
func (p *pass) covers(path string) bool { return p.full() || below(p.named, path) }

func (p *pass) run(ctx context.Context) error {
	if err := p.host.Store.Room(); err != nil {
		return err
	}
	if err := p.look(ctx); err != nil || p.listing.Unchanged {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	p.guardMounts()
	if err := p.reconcile(ctx); err != nil {
		return err
	}
	// What a new rule hides is gone by now. What a removed one hid waits for this.
	again, err := p.survey.Settle(ctx)
	p.again = again
	if again {
		p.cursor = ""
	}
	return err
}

// look fills in the listing and the survey.
func (p *pass) look(ctx context.Context) (err error) {
	p.survey = exclude.NewSurvey(p.host.Source, p.host.Rules)
	if !p.full() {
		folders := p.survey.Stat(ctx, p.scope)
		if len(folders) == 0 && p.before.Root == "" {
			return nil
		}
		if p.listing, err = p.host.Source.List(ctx, source.Request{Under: append([]string{}, folders...)}); err != nil {
			return err
		}
		if p.listing.Root == p.before.Root && !p.newRevision() {
			p.survey.Walk(ctx, p.listing, folders)
			return nil
		}
		p.scope, p.since, p.survey = []string{""}, "", exclude.NewSurvey(p.host.Source, p.host.Rules)
	}
	if p.interrupted = p.recover(ctx); len(p.interrupted) > 0 {
		p.since, p.touched = "", p.locks.watch(new(touched)) // The listing is yet to come.
	}
	if p.listing, err = p.host.Source.List(ctx, source.Request{Since: p.since}); err != nil || p.listing.Unchanged {
		return err
	}
	if err := p.walkAll(ctx); err != nil {
		return err
	}
	if len(p.survey.Folders) > 1 || len(p.survey.Skipped) > 0 || len(p.survey.Files[0]) > 0 {
		return nil
	}
	if err := p.survey.Folders[""]; err != nil {
		return err
	}
	if counts := p.host.Store.Counts(model.Space{Host: p.host.ID}); p.listing.Root != p.before.Root && counts.Items() > 0 && p.trigger != Confirmed {
		return status.ErrSwapped
	}
	return nil
}

// walkAll surveys the whole host. On this machine's disks that is work for the cores,
// so hosts take turns unless someone waits. A host's first walk also gives way to a
// pass that is asked for, which would have to walk again.
func (p *pass) walkAll(ctx context.Context) error {
	if p.trigger == Background && p.host.Traits.CheapStat {
		if !p.before.Listed && len(p.interrupted) == 0 {
			p.firstWalk.Store(&p.cancel)
			defer p.firstWalk.Store(nil)
		}
		if err := p.walks.Acquire(ctx, 1); err != nil {
			return err
		}
		release := sync.OnceFunc(func() { p.walks.Release(1) })
		defer release()
		defer time.AfterFunc(walkTime, release).Stop()
	}
	p.survey.Walk(ctx, p.listing, p.scope)
	return nil
}

func (p *pass) newRevision() bool {
	return p.listing.Revision != "" && p.before.Revision != "" && p.listing.Revision != p.before.Revision
}

// guardMounts makes each folder that has stopped being a mount point count as not
// listed, with all below it.
func (p *pass) guardMounts() {
	for _, mount := range p.before.Mounts {
		if slices.Contains(p.survey.Mounts, mount) || p.trigger == Confirmed || p.survey.Excludes(mount+"/-") {
			continue
		}
		p.survey.Mounts = append(p.survey.Mounts, mount)
		// An event from below may be all that tells of it, so ask.
		if !p.covers(mount) && !p.reaches(mount) {
			continue
		}
		if e, err := p.host.Source.Stat(p.host.Ctx, mount); err != nil || !e.Mount {
			p.survey.Freeze(mount, status.ErrUnmounted)
		}
	}
}

// reaches reports whether the pass looks at anything below dir.
func (p *pass) reaches(dir string) bool {
	inside := map[string]bool{dir: true}
	return slices.ContainsFunc(p.scope, func(path string) bool { return below(inside, path) })
}

func (p *pass) end(err error, cancelled bool) {
	p.locks.watch(nil)
	switch {
	case cancelled && err != nil:
		p.cursor = ""
		for path := range p.named {
			p.schedule.Mark(path)
		}
	case err != nil:
		p.queue.Fail(err)
	case p.listing.More:
		p.status.Update(func(c *status.Checkpoint) { c.Failure = nil })
	default:
		p.status.Update(func(c *status.Checkpoint) {
			if c.Failure != nil {
				p.host.Log.Info("a host is syncing again")
			}
			c.Failure, c.SyncedAt = nil, p.host.Store.Now().UTC()
			// A new revision allows mass deletions, so it is recorded only once they are done.
			if c.Held == 0 && !p.deferred && p.listing.Revision != "" {
				c.Revision = p.listing.Revision
			}
		})
		p.schedule.ResetBackOff()
	}
}
