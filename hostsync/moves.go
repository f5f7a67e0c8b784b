package hostsync

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// departed has the records that a pass found missing, to be claimed by new files
// with the same bytes.
type departed struct {
	mu sync.Mutex
	// sizes has, for each size, whether a record of it was fetched whole.
	sizes map[int64]bool
	// likely has the records by digest and by each of their endings.
	likely map[ending][]*model.Record
	taken  map[string]bool
	// doubtful has the sizes of new files that could not be read.
	doubtful map[int64]bool
}

// ending is a digest and the last few segments of a path. Among identical files,
// the one that agrees in more of them is the one that moved.
type ending struct {
	digest model.Digest
	tail   string
}

func endings(digest model.Digest, path string, size int64) []ending {
	var all []ending
	if size > 0 { // Any two empty files are alike, which says nothing.
		all = append(all, ending{digest: digest})
	}
	for at := len(path); at >= 0 && len(all) < 5; {
		at = strings.LastIndexByte(path[:at], '/')
		all = append(all, ending{digest, path[at+1:]})
	}
	slices.Reverse(all)
	return all
}

func (d *departed) take(doc *document) *model.Record {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, key := range endings(doc.digest, doc.Path, doc.Size) {
		for list := d.likely[key]; len(list) > 0; {
			r := list[0]
			list = list[1:]
			if d.likely[key] = list; !d.taken[r.Path] {
				d.taken[r.Path] = true
				return r
			}
		}
	}
	return nil
}

// settleMoves finds the new files that are missing documents under another name,
// commits them as moves, and takes both ends out of diff.
func (p *pass) settleMoves(ctx context.Context, diff *difference) error {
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
	d, sizes, err := p.departed(diff.missing)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(p.traits.Parallel)
	for _, e := range arrivals {
		if _, likely := d.sizes[e.Size]; (likely || e.Size < 0) && ctx.Err() == nil {
			group.Go(func() error { return p.tryMove(ctx, d, e, diff) })
		}
	}
	err = errors.Join(group.Wait(), p.flush(), ctx.Err())
	diff.missing = slices.DeleteFunc(diff.missing, func(path string) bool {
		return d.taken[path] || d.doubtful[sizes[path]] || d.doubtful[-1]
	})
	return err
}

// setAsideFrom returns the file that an editor renames to path while it saves. That
// is no move: the id stays at its address, for the new file.
func setAsideFrom(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "~"), "___jb_old___")
}

func (p *pass) departed(missing []string) (d *departed, sizes map[string]int64, err error) {
	d = &departed{sizes: map[int64]bool{}, likely: map[ending][]*model.Record{}, taken: map[string]bool{}, doubtful: map[int64]bool{}}
	sizes = map[string]int64{}
	v := p.store.View()
	defer v.Close()
	for _, path := range missing {
		r, err := v.RecordAt(p.host.ID, path)
		if err != nil {
			return nil, nil, err
		}
		if r != nil {
			sizes[path], d.sizes[r.Size] = r.Size, d.sizes[r.Size] || !r.Partial
			for _, key := range endings(r.Digest, path, r.Size) {
				d.likely[key] = append(d.likely[key], r)
			}
		}
	}
	return d, sizes, nil
}

func (p *pass) tryMove(ctx context.Context, d *departed, e *source.Entry, diff *difference) error {
	doc, err := p.fetch(ctx, *e, fetching{lane: extract.OCR, whole: d.sizes[e.Size]})
	if err != nil {
		// It may be one of the missing, so those of its size wait for the retry.
		d.mu.Lock()
		defer d.mu.Unlock()
		d.doubtful[e.Size] = d.doubtful[e.Size] || passing(err)
		return nil
	}
	defer doc.release()
	old := d.take(doc)
	if old == nil {
		return nil
	}
	draft, err := p.prepare(ctx, doc, old, storage.Bulk)
	if err != nil {
		return err
	}
	d.mu.Lock()
	diff.listed[e.Path] = current
	d.mu.Unlock()
	return p.submit(draft, func(tx *storage.Tx) error {
		from, err := tx.RecordAt(p.host.ID, old.Path)
		to, toErr := tx.RecordAt(p.host.ID, e.Path)
		if err = errors.Join(err, toErr); err != nil {
			return err
		}
		if from == nil || to != nil || !p.untouched(old.Path, e.Path) {
			p.changed(old.Path)
			p.changed(e.Path)
			return nil
		}
		if draft.later != nil {
			tx.OnCommit(func() { p.changed(e.Path) })
		}
		draft.putBlobs(tx)
		return tx.MoveRecord(from, &draft.record)
	}, nil)
}
