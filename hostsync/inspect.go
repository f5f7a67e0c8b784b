package hostsync

import (
	"context"
	"errors"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// admit checks that the host can be asked, and that none of paths is excluded, by
// the ignore files as they are now.
func (w *worker) admit(ctx context.Context, paths ...string) error {
	if err := w.reach(ctx); err != nil {
		return err
	}
	survey := exclude.NewSurvey(w.src, w.rules)
	for _, path := range paths {
		reason, err := survey.Check(ctx, path)
		if err != nil {
			return err
		}
		if reason != "" {
			return model.Forbidden.Errorf("%s is excluded from this host (%s); use another path", path, reason)
		}
	}
	return nil
}

// reach fails if the host is off. Where the root can be swapped it looks, so that
// nothing is written into an empty mount point.
func (w *worker) reach(ctx context.Context) error {
	w.mu.Lock()
	root, failed := w.state.Root, w.state.Failure != nil
	w.mu.Unlock()
	if root != "" && (!failed || w.traits.CheapStat) {
		if listing, err := w.src.List(ctx, source.Request{Under: []string{}}); failed || err != nil || listing.Root != root {
			_ = w.pass(ctx, asked, "") // A failure is in the host's state.
		}
	}
	status := w.status()
	if status.State != Offline {
		return ctx.Err()
	}
	if root == "" {
		// It may be back already, with the next retry minutes away.
		soon, cancel := context.WithTimeout(ctx, refreshWait)
		defer cancel()
		if _, err := w.src.Stat(soon, ""); err == nil {
			w.changed("")
			return nil
		}
	}
	return model.Unavailable.Errorf("%s is %s; try again when it is back", w.host.Name, status.Reason)
}

// found is a document as it is on its host at this moment.
type found struct {
	record *model.Record
	// doc is nil if its bytes were not needed.
	doc *document
}

type inspecting struct {
	// bytes asks for all of them; afresh, to store its blobs again.
	bytes, afresh bool
}

// inspect syncs the locked path, and returns what is there, or nil.
func (w *worker) inspect(ctx context.Context, path string, how inspecting) (*found, error) {
	prior, err := w.recordAt(path)
	if err != nil {
		return nil, err
	}
	e, err := w.src.Stat(ctx, path)
	switch {
	case errors.Is(err, model.NotFound):
		if prior != nil {
			w.changed(path)
		}
		return nil, nil
	case err != nil:
		return nil, err
	case e.Skip != "":
		return nil, model.Forbidden.Errorf("%s is skipped on this host (%s); use another path", path, e.Skip)
	case e.Dir:
		return nil, model.Conflict.Errorf("%s is a folder; name a file", path)
	case how.bytes && e.Size > extract.MaxBytes:
		return nil, errNotKept
	}
	unchanged := prior != nil && prior.Version == e.Version && !how.afresh
	if unchanged && !how.bytes {
		return &found{record: prior}, nil
	}
	doc := &document{Entry: e, afresh: how.afresh}
	if err := w.download(ctx, doc, fetching{lane: extract.OCR, prior: prior, whole: how.bytes}); err != nil {
		return nil, err
	}
	if how.bytes && doc.partial {
		return nil, errNotKept
	}
	if unchanged && (prior.Partial || prior.Digest == doc.digest) {
		return &found{record: prior, doc: doc}, nil
	}
	d, err := w.prepare(ctx, doc, prior, storage.Interactive)
	if err != nil {
		return nil, err
	}
	defer d.release()
	err = w.store.Commit(ctx, storage.Interactive, func(tx *storage.Tx) error {
		d.putBlobs(tx)
		return tx.PutRecord(&d.record)
	})
	w.followUp(d)
	return &found{record: &d.record, doc: doc}, err
}

var errNotKept = model.TooLarge.Errorf("the document is over 256 MiB, too large to keep as a version, so it is not changed")

// followUp leaves a costlier reading of a document to the queue.
func (w *worker) followUp(d *draft) {
	if d.later != nil {
		w.changed(d.record.Path)
	}
}
