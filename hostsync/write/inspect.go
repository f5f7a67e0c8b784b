package write

import (
	"inseam/hostsync/ingest"
	"inseam/hostsync/scan"
	"inseam/hostsync/status"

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
func (w *Writer) admit(ctx context.Context, paths ...string) error {
	if err := w.reach(ctx); err != nil {
		return err
	}
	survey := exclude.NewSurvey(w.host.Source, w.host.Rules)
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
func (w *Writer) reach(ctx context.Context) error {
	checkpoint := w.status.Checkpoint()
	root, failed := checkpoint.Root, checkpoint.Failure != nil
	if root != "" && (!failed || w.host.Traits.CheapStat) {
		if listing, err := w.host.Source.List(ctx, source.Request{Under: []string{}}); failed || err != nil || listing.Root != root {
			_ = w.scanner.Scan(ctx, scan.Requested, "") // A failure is in the host's status.
		}
	}
	now := w.status.Status(false)
	if now.State != status.Offline {
		return ctx.Err()
	}
	if root == "" {
		// It may be back already, with the next retry minutes away.
		soon, cancel := context.WithTimeout(ctx, refreshWait)
		defer cancel()
		if _, err := w.host.Source.Stat(soon, ""); err == nil {
			w.schedule.Mark("")
			return nil
		}
	}
	return model.Unavailable.Errorf("%s is %s; try again when it is back", w.host.Name, now.Reason)
}

// found is a document as it is on its host at this moment.
type found struct {
	record *model.Record
	// doc is nil if its bytes were not needed.
	doc *ingest.Document
}

type inspection struct {
	// bytes asks for all of them; afresh, to store its blobs again.
	bytes, afresh bool
}

// inspect syncs the locked path, and returns what is there, or nil.
func (w *Writer) inspect(ctx context.Context, path string, how inspection) (*found, error) {
	prior, err := w.host.RecordAt(path)
	if err != nil {
		return nil, err
	}
	e, err := w.host.Source.Stat(ctx, path)
	switch {
	case errors.Is(err, model.NotFound):
		if prior != nil {
			w.schedule.Mark(path)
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
	doc := &ingest.Document{Entry: e, Afresh: how.afresh}
	if err := w.reader.Download(ctx, doc, ingest.Request{Lane: extract.OCR, Prior: prior, Whole: how.bytes}); err != nil {
		return nil, err
	}
	if how.bytes && doc.Partial {
		return nil, errNotKept
	}
	if unchanged && (prior.Partial || prior.Digest == doc.Digest) {
		return &found{record: prior, doc: doc}, nil
	}
	d, err := w.reader.Prepare(ctx, doc, prior, storage.Interactive)
	if err != nil {
		return nil, err
	}
	defer d.Release()
	err = w.host.Store.Commit(ctx, storage.Interactive, func(tx *storage.Tx) error {
		d.PutBlobs(tx)
		return tx.PutRecord(&d.Record)
	})
	w.followUp(d)
	return &found{record: &d.Record, doc: doc}, err
}

var errNotKept = model.TooLarge.Errorf("the document is over 256 MiB, too large to keep as a version, so it is not changed")

// followUp leaves a costlier reading of a document to the queue.
func (w *Writer) followUp(d *ingest.Draft) {
	if d.Later != nil {
		w.schedule.Mark(d.Record.Path)
	}
}
