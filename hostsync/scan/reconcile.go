package scan

import (
	"context"
	"errors"
	"slices"
	"strings"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/live"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// difference is how a survey differs from the catalog.
type difference struct {
	// listed has each file that was found and has a record.
	listed map[string]freshness
	// missing records are proved absent; excluded ones are named by a rule.
	missing, excluded []string
	// orphans has the files that have members, but no record that says so.
	orphans []string
	// keys has the private keys that need not be read again.
	keys map[string]string
}

type freshness uint8

const (
	outdated freshness = iota + 1
	current
)

// reconcile brings the catalog in line with the survey: exclusions, moves and
// deletions at once, and all that must be fetched by the queue.
func (p *pass) reconcile(ctx context.Context) error {
	d, err := p.compare()
	if err != nil {
		return err
	}
	if len(d.excluded) > 0 {
		p.recheckRules()
	}
	if err := ingest.Forget(ctx, p.host, d.excluded); err != nil {
		return err
	}
	for _, file := range d.orphans {
		if err := ingest.DeleteMembers(ctx, p.host, file); err != nil {
			return err
		}
	}
	if p.listing.More {
		p.queueChanged(d)
		return nil
	}
	if err := p.commitMoves(ctx, d); err != nil {
		return err
	}
	p.queueChanged(d)
	return errors.Join(p.commitDeletions(ctx, d.missing), p.applyRules(ctx))
}

// queueChanged reports what the pass saw, and queues the files to be fetched.
func (p *pass) queueChanged(d *difference) {
	found, complete := p.findings()
	var changed []ingest.File
	for _, files := range p.survey.Files {
		for i := range files {
			switch e := &files[i]; {
			case d.listed[e.Path] == current:
			case d.listed[e.Path] != outdated && d.keys[e.Path] != "" && !p.touched.has(e.Path):
				found.Skipped[e.Path] = exclude.ErrPrivateKey.Error()
			default:
				changed = append(changed, ingest.File{
					Entry: e, Known: d.listed[e.Path] == outdated, Urgent: p.named[e.Path], Awaited: p.trigger != Background,
					Rules: p.survey.RulesAt(e.Path), FilterRules: p.listing.Rules,
				})
			}
		}
	}
	// They count as pending from here on, so that the host never seems done too early.
	p.status.Queued(false, len(changed))
	defer p.status.Queued(false, -len(changed))
	slices.Sort(p.survey.Mounts)
	p.status.Update(func(c *status.Checkpoint) {
		c.Mounts = p.survey.Mounts
		if p.full() {
			p.cursor, c.Root, c.Listed = p.listing.Cursor, p.listing.Root, c.Listed || complete
		}
	})
	p.queue.Add(changed, p.status.Scanned(found), p.touched.has)
}

// findings are the skipped entries and the unread folders, for which it arranges
// another try. complete is false if that may bring more.
func (p *pass) findings() (found status.Findings, complete bool) {
	found, complete = status.Findings{Covers: p.covers, Full: p.full(), Skipped: map[string]string{}, Unlisted: map[string]error{}}, !p.listing.More
	for path, e := range p.survey.Skipped {
		if !source.IsTemp(path) {
			found.Skipped[path] = e.Skip
		}
	}
	for dir, err := range p.survey.Folders {
		switch {
		case err == nil:
		case model.KindOf(err) == model.NotFound: // It vanished while it was listed.
			p.schedule.Mark(dir)
		case live.Transient(err):
			found.Unlisted[dir], complete = err, false
			p.schedule.RetryLater()
		default:
			found.Unlisted[dir] = err
		}
	}
	return found, complete
}

// archived reports whether a record's file is on the host, though out of reach. A
// record from store format 1 has only the end of such a version, which is its ETag.
func (p *pass) archived(stamp model.Stamp) bool {
	e := p.survey.Skipped[stamp.Path]
	return p.survey.Archived(stamp.Path, stamp.Version) || e.Archived && strings.HasSuffix(e.Version, " "+stamp.Version)
}

func (p *pass) compare() (*difference, error) {
	count := 0
	for _, files := range p.survey.Files {
		count += len(files)
	}
	entries := make(map[string]*source.Entry, count)
	for _, files := range p.survey.Files {
		for i := range files {
			entries[files[i].Path] = &files[i]
		}
	}
	// This comes before the catalog is read, so that no record slips between the two.
	p.queue.CancelFunc(func(path string) bool {
		return entries[path] == nil && p.covers(path)
	})

	d := &difference{listed: make(map[string]freshness, count)}
	d.keys = p.status.Keys(func(path, version string) bool {
		return p.named[path] || p.covers(path) && (entries[path] == nil || entries[path].Version != version)
	})
	members := memberCheck{pass: p, difference: d, entries: entries, files: map[string]exclude.Members{}}
	visit := func(stamp model.Stamp) bool {
		e := entries[stamp.Path]
		switch listed := e != nil; {
		case stamp.IsMember():
			members.visit(stamp)
			return true
		case !listed && p.survey.Excludes(stamp.Path):
			d.excluded = append(d.excluded, stamp.Path)
		case !listed && p.archived(stamp):
		case !listed && p.survey.Missing(stamp.Path):
			d.missing = append(d.missing, stamp.Path)
		case !listed:
		case e.Version == stamp.Version && !p.named[stamp.Path] && p.queue.Reader.Current(stamp) && !extract.Misfiled(stamp.Path, stamp.Mime) && !tooLong(stamp, e):
			d.listed[stamp.Path] = current
		default:
			d.listed[stamp.Path] = outdated
		}
		members.noteFile(stamp)
		return true
	}
	v := p.host.Store.View()
	defer v.Close()
	if p.full() {
		return d, v.Stamps(p.host.ID, "", "", visit)
	}
	for _, path := range p.scope {
		r, err := v.RecordAt(p.host.ID, path)
		if r != nil && !r.IsMember() {
			visit(r.Stamp())
		}
		if err = errors.Join(err, v.Members(p.host.ID, path, visit), v.Stamps(p.host.ID, path+"/", "", visit)); err != nil {
			return nil, err
		}
	}
	return d, nil
}
