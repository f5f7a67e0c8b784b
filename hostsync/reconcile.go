package hostsync

import (
	"context"
	"errors"
	"maps"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// difference is how a survey differs from the catalog.
type difference struct {
	// listed has each file that was found and has a record.
	listed map[string]standing
	// missing records are proved absent; excluded ones are named by a rule.
	missing, excluded []string
}

type standing uint8

const (
	outdated standing = iota + 1
	current
)

// reconcile brings the catalog in line with the survey: exclusions, moves and
// deletions at once, and all that must be fetched by the queue.
func (p *pass) reconcile(ctx context.Context) error {
	d, err := p.compare()
	if err != nil {
		return err
	}
	if err := p.forget(ctx, d.excluded); err != nil {
		return err
	}
	if err := p.settleMoves(ctx, d); err != nil {
		return err
	}
	p.mu.Lock()
	troubled := maps.Clone(p.troubles)
	p.adopt()
	for _, files := range p.survey.Files {
		for i := range files {
			if standing := d.listed[files[i].Path]; standing != current {
				p.queueFile(&files[i], standing == outdated, troubled[files[i].Path].file)
			}
		}
	}
	p.mu.Unlock()
	return errors.Join(p.settleDeletions(ctx, d.missing), p.forgetTraces(ctx))
}

func (p *pass) queueFile(e *source.Entry, known, again bool) {
	switch {
	case p.touched[e.Path]:
		// The listing may be older than an agent's change, so look again.
		p.markDirty(e.Path)
	case !known && p.keys[e.Path] != "":
		p.skipped[e.Path] = exclude.ErrPrivateKey.Error()
	case p.why != unattended || !p.cooling(e.Path):
		p.enqueue(&job{entry: e, known: known, again: again, urgent: p.named[e.Path]})
	}
}

func (p *pass) compare() (*difference, error) {
	count := 0
	for _, files := range p.survey.Files {
		count += len(files)
	}
	versions := make(map[string]string, count)
	for _, files := range p.survey.Files {
		for i := range files {
			versions[files[i].Path] = files[i].Version
		}
	}
	p.cancelVanished(versions)
	p.dropChangedKeys(versions)

	d := &difference{listed: make(map[string]standing, count)}
	options, keep := p.extractOptions(), p.keepsOriginals()
	visit := func(stamp model.Stamp) bool {
		switch version, listed := versions[stamp.Path]; {
		case !listed && p.survey.Excludes(stamp.Path):
			d.excluded = append(d.excluded, stamp.Path)
		case !listed && p.survey.Archived(stamp.Path, stamp.Version):
		case !listed && p.survey.Missing(stamp.Path):
			d.missing = append(d.missing, stamp.Path)
		case !listed:
		case version == stamp.Version && stamp.Kept == keep && !p.named[stamp.Path] && extract.Current(stamp.Mime, stamp.Extractor, options):
			d.listed[stamp.Path] = current
		default:
			d.listed[stamp.Path] = outdated
		}
		return true
	}
	v := p.store.View()
	defer v.Close()
	if p.full() {
		return d, v.Stamps(p.host.ID, "", "", visit)
	}
	for _, path := range p.scope {
		r, err := v.RecordAt(p.host.ID, path)
		if r != nil {
			visit(r.Stamp())
		}
		if err = errors.Join(err, v.Stamps(p.host.ID, path+"/", "", visit)); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// cancelVanished drops the jobs of files that the pass covers and did not find.
// It comes before the catalog is read, and waits for any commit that was too far on
// to be cancelled, so that no record slips between the two.
func (p *pass) cancelVanished(listed map[string]string) {
	p.mu.Lock()
	for path, j := range p.jobs {
		if _, found := listed[path]; !found && p.covers(path) {
			p.abandon(j)
		}
	}
	landed := p.landed
	p.mu.Unlock()
	if landed != nil {
		<-landed
	}
}

// dropChangedKeys leaves only the private keys that need not be read again.
func (p *pass) dropChangedKeys(listed map[string]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.keys, func(path, version string) bool { return p.named[path] || p.covers(path) && listed[path] != version })
}

// untouched reports whether the pass's knowledge of these paths still holds.
func (p *pass) untouched(paths ...string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range paths {
		if p.touched[path] {
			return false
		}
	}
	return true
}
