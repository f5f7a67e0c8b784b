package hostsync

import (
	"context"
	"errors"
	"maps"
	"slices"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// occasion is why a pass runs.
type occasion int

const (
	// unattended passes may put deletions off while events still come in.
	unattended occasion = iota
	// asked passes have someone waiting for all of their outcome.
	asked
	// confirmed passes carry a person's word that what is gone is meant to be.
	confirmed
)

var errSwapped = model.Unavailable.Errorf("the folder is empty, and is not the one that was synced; is its disk mounted?")

// pass looks at paths and at all that is dirty, and settles or queues what differs.
func (w *worker) pass(ctx context.Context, why occasion, paths ...string) error {
	if first := w.firstLook.Load(); first != nil && why != unattended && slices.Contains(paths, "") {
		(*first)()
	}
	select {
	case w.passing <- struct{}{}:
		defer func() { <-w.passing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	p := w.beginPass(why, paths)
	if p == nil {
		return nil
	}
	ctx, p.cancel = context.WithCancel(ctx)
	defer p.cancel()
	err := p.run(ctx)
	w.endPass(p, err, ctx.Err() != nil)
	w.saveState(false)
	return err
}

// A pass is one look at a host, or at some of its paths.
type pass struct {
	*worker
	why    occasion
	cancel context.CancelFunc
	// scope has the paths to look at, none below another. A full pass has "".
	scope []string
	// named has the paths that events named. They are read whatever their version
	// says, since two saves can fall within one tick of a disk's clock.
	named map[string]bool
	// interrupted has the paths whose intents the pass settled.
	interrupted map[string]bool
	// before is the worker's state when the pass began.
	before  state
	since   string
	listing source.Listing
	survey  *exclude.Survey
	// deferred says that its deletions are left to the next pass.
	deferred bool
}

func (w *worker) beginPass(why occasion, paths []string) *pass {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range paths {
		w.dirty[path] = true
	}
	if len(w.dirty) == 0 {
		return nil
	}
	p := &pass{worker: w, why: why, named: w.dirty, before: w.state, interrupted: map[string]bool{}}
	w.dirty, w.touched = map[string]bool{}, map[string]bool{}
	for path := range w.locks {
		w.touched[path] = true
	}
	if p.named[""] || w.state.Failure != nil {
		p.scope = []string{""}
	} else {
		for path := range p.named {
			if !below(p.named, source.Parent(path)) {
				p.scope = append(p.scope, path)
			}
		}
	}
	if w.state.Failure == nil && w.state.Held == 0 && len(w.troubles) == 0 && len(p.named) == 1 {
		p.since = w.cursor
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
	if err := p.store.Room(); err != nil {
		return err
	}
	if err := p.look(ctx); err != nil || p.listing.Unchanged {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	p.guardMounts()
	return p.reconcile(ctx)
}

// look fills in the listing and the survey.
func (p *pass) look(ctx context.Context) (err error) {
	p.survey = exclude.NewSurvey(p.src, p.rules)
	if !p.full() {
		folders := p.survey.Stat(ctx, p.scope)
		if len(folders) == 0 && p.before.Root == "" {
			return nil
		}
		if p.listing, err = p.src.List(ctx, source.Request{Under: append([]string{}, folders...)}); err != nil {
			return err
		}
		if p.listing.Root == p.before.Root && !p.newRevision() {
			p.survey.Walk(ctx, p.listing, folders)
			return nil
		}
		p.scope, p.since, p.survey = []string{""}, "", exclude.NewSurvey(p.src, p.rules)
	}
	p.settleIntents(ctx)
	if p.listing, err = p.src.List(ctx, source.Request{Since: p.since}); err != nil || p.listing.Unchanged {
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
	if counts := p.store.Counts(model.Space{Host: p.host.ID}); p.listing.Root != p.before.Root && counts.Items() > 0 && p.why != confirmed {
		return errSwapped
	}
	return nil
}

// walkAll surveys the whole host. On this machine's disks that is work for the cores,
// so hosts take turns unless someone waits. A host's first walk also gives way to a
// pass that is asked for, which would have to walk again.
func (p *pass) walkAll(ctx context.Context) error {
	if p.why == unattended && p.traits.CheapStat {
		if !p.before.Listed && len(p.interrupted) == 0 {
			p.firstLook.Store(&p.cancel)
			defer p.firstLook.Store(nil)
		}
		turn, err := p.shares.walks.lease(ctx, 1)
		if err != nil {
			return err
		}
		defer turn.end()
	}
	p.survey.Walk(ctx, p.listing, p.scope)
	return nil
}

func (p *pass) newRevision() bool {
	return p.listing.Revision != "" && p.before.Revision != "" && p.listing.Revision != p.before.Revision
}

var errUnmounted = model.Conflict.Errorf("a disk was mounted here, and is not now; if that is meant, run `inseam host confirm`")

// guardMounts makes each folder that has stopped being a mount point count as not
// listed, with all below it.
func (p *pass) guardMounts() {
	for _, mount := range p.before.Mounts {
		if slices.Contains(p.survey.Mounts, mount) || p.why == confirmed || p.survey.Excludes(mount+"/-") {
			continue
		}
		p.survey.Mounts = append(p.survey.Mounts, mount)
		// An event from below may be all that tells of it, so ask.
		if !p.covers(mount) && !p.reaches(mount) {
			continue
		}
		if e, err := p.src.Stat(p.ctx, mount); err != nil || !e.Mount {
			p.survey.Freeze(mount, errUnmounted)
		}
	}
}

// reaches reports whether the pass looks at anything below dir.
func (p *pass) reaches(dir string) bool {
	inside := map[string]bool{dir: true}
	return slices.ContainsFunc(p.scope, func(path string) bool { return below(inside, path) })
}

// adopt replaces what the worker knew about the paths that the pass covers. The
// worker's mu is held.
func (p *pass) adopt() {
	maps.DeleteFunc(p.skipped, func(path, _ string) bool { return p.covers(path) })
	maps.DeleteFunc(p.troubles, func(path string, _ trouble) bool { return p.covers(path) })
	p.summary = nil
	for path, e := range p.survey.Skipped {
		if !source.IsTemp(path) {
			p.skipped[path] = e.Skip
		}
	}
	complete := true
	for dir, err := range p.survey.Folders {
		// A folder that vanished while it was listed is for the next pass.
		if model.KindOf(err) == model.NotFound {
			p.markDirty(dir)
		} else if err != nil {
			p.noteTrouble(dir, trouble{err: err})
			complete = complete && !passing(err)
		}
	}
	slices.Sort(p.survey.Mounts)
	p.state.Mounts = p.survey.Mounts
	if p.full() {
		p.surveyed, p.dropped, p.cursor = true, backlog{}, p.listing.Cursor
		p.state.Root, p.state.Listed = p.listing.Root, p.state.Listed || complete
	}
}

func (w *worker) endPass(p *pass, err error, cancelled bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.touched = nil
	switch {
	case cancelled && err != nil:
		w.cursor = ""
		for path := range p.named {
			w.markDirty(path)
		}
	case err != nil:
		w.fail(err)
	default:
		if w.state.Failure != nil {
			w.log.Info("a host is syncing again", "host", w.host.Name)
		}
		w.state.Failure, w.state.SyncedAt = nil, w.store.Now().UTC()
		// A new revision stays new until the deletions that it excuses are done.
		if w.state.Held == 0 && !p.deferred && p.listing.Revision != "" {
			w.state.Revision = p.listing.Revision
		}
		w.noteCalm()
	}
}

// noteCalm ends the back-off once nothing is left to try again.
func (w *worker) noteCalm() {
	if w.state.Failure == nil && w.state.Held == 0 && len(w.jobs) == 0 && !w.summarize().passing {
		w.backOff = 0
	}
}

// fail takes the host off, and drops its queue until a full pass succeeds. The
// worker's mu is held.
func (w *worker) fail(err error) {
	f := &failure{
		Since: w.store.Now().UTC(), Reason: err.Error(), Swapped: errors.Is(err, errSwapped),
		Offline: passing(err) && !errors.Is(err, storage.ErrDiskFull),
	}
	if old := w.state.Failure; old != nil && old.Offline == f.Offline {
		f.Since = old.Since
	} else {
		w.log.Warn("a host is not syncing", "host", w.host.Name, "reason", f.Reason)
	}
	w.state.Failure = f
	for _, j := range w.jobs {
		w.dropped.add(j.known, 1)
		w.abandon(j)
	}
	w.retryLater()
}
