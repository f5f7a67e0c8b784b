package write

import (
	"context"
	"errors"
	"slices"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/live"
	"inseam/hostsync/scan"
	"inseam/hostsync/schedule"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// inspector looks at files as they are on the host now, and brings their records up to date.
type inspector struct {
	host     *live.Host
	status   *status.Tracker
	schedule *schedule.Schedule
	scanner  *scan.Scanner
	reader   *ingest.Reader
}

// admit checks that the host can be asked, and that none of paths is excluded, by
// the ignore files as they are now.
func (in *inspector) admit(ctx context.Context, paths ...string) error {
	if err := in.reach(ctx); err != nil {
		return err
	}
	survey := exclude.NewSurvey(in.host.Source, in.host.Rules)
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
func (in *inspector) reach(ctx context.Context) error {
	checkpoint := in.status.Checkpoint()
	root, failed := checkpoint.Root, checkpoint.Failure != nil
	if root != "" && (!failed || in.host.Traits.CheapStat) {
		if listing, err := in.host.Source.List(ctx, source.Request{Under: []string{}}); failed || err != nil || listing.Root != root {
			_ = in.scanner.Scan(ctx, scan.Requested, "") // A failure is in the host's status.
		}
	}
	now := in.status.Status(false)
	if now.State != status.Offline {
		return ctx.Err()
	}
	if root == "" {
		// It may be back already, with the next retry minutes away.
		soon, cancel := context.WithTimeout(ctx, refreshWait)
		defer cancel()
		if _, err := in.host.Source.Stat(soon, ""); err == nil {
			in.schedule.Mark("")
			return nil
		}
	}
	return model.Unavailable.Errorf("%s is %s; try again when it is back", in.host.Name, now.Reason)
}

// found is a document as it is on its host at this moment.
type found struct {
	record *model.Record
	// doc is nil unless its bytes were asked for.
	doc *ingest.Document
}

type inspection struct {
	// bytes asks for all of them; afresh, to store its blobs again.
	bytes, afresh bool
	// incoming is how many bytes the change brings.
	incoming int
}

// inspect syncs the locked path, and returns what is there, or nil. If it was asked
// for bytes, there is memory for them and the incoming ones until release.
func (in *inspector) inspect(ctx context.Context, path string, how inspection) (f *found, release func(), err error) {
	prior, err := in.host.RecordAt(path)
	if err != nil {
		return nil, nil, err
	}
	e, err := in.statFile(ctx, path, prior)
	switch {
	case err != nil:
		return nil, nil, err
	case e == nil && how.incoming == 0:
		return nil, func() {}, nil
	case e == nil:
		release, err = in.reader.Reserve(ctx, int64(how.incoming))
		return nil, release, err
	case how.bytes && e.Size > extract.MaxBytes:
		return nil, nil, errNotKept
	}
	unchanged := prior != nil && prior.Version == e.Version && !how.afresh
	if unchanged && !how.bytes {
		return &found{record: prior}, func() {}, nil
	}
	doc, err := in.fetch(ctx, *e, ingest.Request{Prior: prior, Whole: how.bytes}, how.incoming)
	if err != nil {
		return nil, nil, err
	}
	f = &found{record: prior, doc: doc}
	doc.Afresh = how.afresh
	switch {
	case how.bytes && doc.Partial:
		err = errNotKept
	case doc.Size < e.Size:
		err = raced{model.Conflict.Errorf("%s gave fewer bytes than the host says it has; try again", path)}
	case !unchanged || !prior.Partial && prior.Digest != doc.Digest:
		f.record, err = in.record(ctx, doc, prior)
	}
	if err == nil && how.bytes {
		return f, doc.Release, nil
	}
	doc.Release()
	f.doc = nil
	return f, func() {}, err
}

// ErrFolder says that the host has a folder where a file was expected.
var ErrFolder = errors.New("is a folder; name a file")

// statFile returns the file at path, or nil if there is proved to be none.
func (in *inspector) statFile(ctx context.Context, path string, prior *model.Record) (*source.Entry, error) {
	e, err := in.host.Source.Stat(ctx, path)
	switch {
	case errors.Is(err, model.NotFound) && prior != nil:
		in.schedule.Mark(path)
		return nil, in.confirmAbsent(ctx, path)
	case errors.Is(err, model.NotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case e.Skip != "":
		return nil, model.Forbidden.Errorf("%s is skipped on this host (%s); use another path", path, e.Skip)
	case e.Dir:
		return nil, model.Conflict.Errorf("%s %w", path, ErrFolder)
	case e.Version == "":
		// To a source.Writer, no version means no file.
		return nil, model.Unavailable.Errorf("the host tells no version of %s, so a change could overwrite someone else's", path)
	}
	return &e, nil
}

// confirmAbsent asks a second way about a file that we know of. Some servers say
// "not found" under load, and a write that believed it would keep no version.
func (in *inspector) confirmAbsent(ctx context.Context, path string) error {
	if _, ok := in.host.Source.(source.Disk); ok || in.host.Kind == model.Pad {
		return nil
	}
	dir := source.Parent(path)
	listing, err := in.host.Source.List(ctx, source.Request{Under: []string{dir}})
	if err != nil {
		return err
	}
	entries, err := listing.ReadDir(ctx, dir)
	if slices.ContainsFunc(entries, func(e source.Entry) bool { return e.Path == path }) {
		return model.Unavailable.Errorf("the host lists %s, but says that it is not there; try again shortly", path)
	}
	if errors.Is(err, model.NotFound) {
		return nil
	}
	return err
}

// fetch reads a file for a caller who waits, with memory for incoming bytes more.
func (in *inspector) fetch(ctx context.Context, e source.Entry, how ingest.Request, incoming int) (*ingest.Document, error) {
	size := e.Size
	if size < 0 {
		size = extract.MaxBytes
	}
	unreserve, err := in.reader.Reserve(ctx, size+int64(incoming))
	if err != nil {
		return nil, err
	}
	how.Lane, how.Reserved = extract.OCR, true
	doc, err := in.reader.Fetch(ctx, e, how)
	if err != nil {
		unreserve()
		return nil, err
	}
	free := doc.Release
	doc.Release = func() { free(); unreserve() }
	return doc, nil
}

// record commits a document as it was found.
func (in *inspector) record(ctx context.Context, doc *ingest.Document, prior *model.Record) (*model.Record, error) {
	d, err := in.reader.Prepare(ctx, doc, prior, storage.Interactive)
	if err != nil {
		return nil, err
	}
	defer d.Release()
	defer in.followUp(d)
	return &d.Record, in.host.Store.Commit(ctx, storage.Interactive, func(tx *storage.Tx) error {
		d.PutBlobs(tx)
		return tx.PutRecord(&d.Record)
	})
}

// look is inspect for a caller that needs only the record.
func (in *inspector) look(ctx context.Context, path string, afresh bool) (*found, error) {
	f, release, err := in.inspect(ctx, path, inspection{afresh: afresh})
	if err == nil {
		release()
	}
	return f, err
}

var errNotKept = model.TooLarge.Errorf("the document is over 256 MiB, too large to keep as a version, so it is not changed")

// followUp leaves a costlier reading of a document to the queue.
func (in *inspector) followUp(d *ingest.Draft) {
	if d.Later != nil || d.Orphans {
		in.schedule.Mark(d.Record.Path)
	}
}
