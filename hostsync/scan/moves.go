package scan

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/ingest"
	"inseam/hostsync/live"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// moveCandidates has the records that a pass found missing, to be claimed by new files
// with the same bytes.
type moveCandidates struct {
	mu sync.Mutex
	// sizes has, for each size, whether a record of it was fetched whole.
	sizes map[int64]bool
	// likely has the records by digest and by each of their suffixes.
	likely map[suffix][]*model.Record
	taken  map[string]bool
	// unreadable has the sizes of new files that could not be read.
	unreadable map[int64]bool
}

// suffix is a digest and the last few segments of a path. Among identical files,
// the one that agrees in more of them is the one that moved.
type suffix struct {
	digest model.Digest
	tail   string
}

func suffixes(digest model.Digest, path string, size int64) []suffix {
	var all []suffix
	if size > 0 { // Any two empty files are alike, which says nothing.
		all = append(all, suffix{digest: digest})
	}
	for at := len(path); at >= 0 && len(all) < 5; {
		at = strings.LastIndexByte(path[:at], '/')
		all = append(all, suffix{digest, path[at+1:]})
	}
	slices.Reverse(all)
	return all
}

func (d *moveCandidates) take(doc *ingest.Document) *model.Record {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range suffixes(doc.Digest, doc.Path, doc.Size) {
		for list := d.likely[key]; len(list) > 0; {
			r := list[0]
			list = list[1:]
			d.likely[key] = list
			if !d.taken[r.Path] {
				d.taken[r.Path] = true
				return r
			}
		}
	}
	return nil
}

// commitMoves finds the new files that are missing documents under another name,
// commits them as moves, and takes both ends out of diff.
func (p *pass) commitMoves(ctx context.Context, diff *difference) error {
	if len(diff.missing) == 0 {
		return nil
	}
	gone := make(map[string]bool, len(diff.missing))
	for _, path := range diff.missing {
		gone[path] = true
	}
	var arrivals []*source.Entry
	for _, files := range p.survey.Files {
		for i := range files {
			if _, known := diff.listed[files[i].Path]; !known && !gone[setAsideFrom(files[i].Path)] {
				arrivals = append(arrivals, &files[i])
			}
		}
	}
	if len(arrivals) == 0 {
		return nil
	}
	d, sizes, err := p.moveCandidates(diff.missing)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(p.host.Traits.Parallel)
	for _, e := range arrivals {
		if _, likely := d.sizes[e.Size]; (likely || e.Size < 0) && ctx.Err() == nil {
			group.Go(func() error { return p.tryMove(ctx, d, e, diff) })
		}
	}
	err = errors.Join(group.Wait(), p.queue.Batch.Flush(), ctx.Err())
	diff.missing = slices.DeleteFunc(diff.missing, func(path string) bool {
		return d.taken[path] || d.unreadable[sizes[path]] || d.unreadable[-1]
	})
	return err
}

// setAsideFrom returns the file that an editor renames to path while it saves. That
// is no move: the id stays at its address, for the new file.
func setAsideFrom(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "~"), "___jb_old___")
}

func (p *pass) moveCandidates(missing []string) (d *moveCandidates, sizes map[string]int64, err error) {
	d = &moveCandidates{sizes: map[int64]bool{}, likely: map[suffix][]*model.Record{}, taken: map[string]bool{}, unreadable: map[int64]bool{}}
	sizes = map[string]int64{}
	v := p.host.Store.View()
	defer v.Close()
	for _, path := range missing {
		r, err := v.RecordAt(p.host.ID, path)
		if err != nil {
			return nil, nil, err
		}
		if r != nil {
			sizes[path], d.sizes[r.Size] = r.Size, d.sizes[r.Size] || !r.Partial
			for _, key := range suffixes(r.Digest, path, r.Size) {
				d.likely[key] = append(d.likely[key], r)
			}
		}
	}
	return d, sizes, nil
}

func (p *pass) tryMove(ctx context.Context, d *moveCandidates, e *source.Entry, diff *difference) error {
	doc, err := p.queue.Reader.Fetch(ctx, *e, ingest.Request{Lane: extract.OCR, Whole: d.sizes[e.Size]})
	if err != nil {
		// It may be one of the missing, so those of its size wait for the retry.
		d.mu.Lock()
		defer d.mu.Unlock()
		d.unreadable[e.Size] = d.unreadable[e.Size] || live.Transient(err)
		return nil
	}
	old := d.take(doc)
	if old == nil {
		doc.Release()
		return nil
	}
	draft, err := p.queue.Reader.Prepare(ctx, doc, old, storage.Bulk)
	doc.Release()
	if err != nil {
		return err
	}
	if old.HasMembers && !p.touched.has(old.Path) && !p.touched.has(e.Path) {
		draft.KeepMembers(old)
		if err := ingest.MoveMembers(ctx, p.host, old, &draft.Record, p.survey.RulesAt(e.Path)); err != nil {
			draft.Release()
			return err
		}
	}
	d.mu.Lock()
	diff.listed[e.Path] = current
	d.mu.Unlock()
	var stale bool
	return p.queue.Batch.Submit(draft, func(tx *storage.Tx) error {
		from, err := tx.RecordAt(p.host.ID, old.Path)
		to, toErr := tx.RecordAt(p.host.ID, e.Path)
		if err = errors.Join(err, toErr); err != nil {
			return err
		}
		if stale = from == nil || to != nil || p.touched.has(old.Path) || p.touched.has(e.Path); stale {
			return nil
		}
		draft.PutBlobs(tx)
		return tx.MoveRecord(from, &draft.Record)
	}, func(error) {
		if stale {
			p.schedule.Mark(old.Path)
		}
		if stale || draft.Later != nil || draft.Record.Hidden != 0 {
			p.schedule.Mark(e.Path)
		}
	})
}
