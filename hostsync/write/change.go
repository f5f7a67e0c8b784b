// Package write carries agents' changes to a host, and reads single files from it on
// request. A change holds its path's lock, commits the earlier bytes and an intent,
// and only then goes to the host, the catalog and the index, in that order.
package write

import (
	"bytes"
	"context"
	"errors"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/live"
	"inseam/hostsync/scan"
	"inseam/hostsync/schedule"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// changeAttempts is how often a change starts over because a person saved the
	// file in the middle of it.
	changeAttempts = 3
	// changeTimeout bounds a change once it goes to the host. By then it no longer
	// stops when its caller leaves.
	changeTimeout = 2 * time.Minute
)

// Writer changes one host's documents. It is safe for concurrent use.
type Writer struct {
	host     *live.Host
	status   *status.Tracker
	schedule *schedule.Schedule
	scanner  *scan.Scanner
	reader   *ingest.Reader

	inspector *inspector
	members   *memberRules
}

// New returns a host's Writer.
func New(host *live.Host, tracker *status.Tracker, due *schedule.Schedule, scanner *scan.Scanner, reader *ingest.Reader) *Writer {
	return &Writer{
		host: host, status: tracker, schedule: due, scanner: scanner, reader: reader,
		inspector: &inspector{host, tracker, due, scanner, reader}, members: &memberRules{host, due},
	}
}

// Op is one kind of change: Content, Append, Replace, Restore, Move or Delete.
type Op interface {
	// Apply returns when the change is durable, and the earlier bytes are a version.
	Apply(ctx context.Context, w *Writer, t Target) (Outcome, error)
}

// Target is the document that a change is for.
type Target struct {
	Host model.HostID
	Path string
	// By names the agent, for the version that keeps the earlier bytes.
	By string
	// IfMatch, if not empty, is the etag that the document must have on its host.
	IfMatch string
	// Deleted says that the host must have no document there.
	Deleted bool
	// RemoveFolder, if not empty, is the MadeFolder of the change that is being undone.
	RemoveFolder string
	// Event, unless nil, is completed with the outcome and stored in the audit log.
	Event *model.AuditEvent
}

// Outcome is what a change did.
type Outcome struct {
	// Record is the document now, or as it was before a delete.
	Record  *model.Record
	Created bool
	// Before is the etag that the document had, and "" if there was none.
	Before string
	// MadeFolder is the outermost folder that the change made, if any.
	MadeFolder string
	// Moved counts the documents of a folder that was moved. Record is the last of them.
	Moved int
	// Replaced counts the places that an edit changed, and Changed shows the first of them.
	Replaced int
	Changed  []Excerpt
	// Searchable is false if the index is down. It catches up later.
	Searchable bool
}

// event completes t.Event for a change that left the etag after, or "" for none.
func (t Target) event(out Outcome, after string) model.AuditEvent {
	e := *t.Event
	e.Before, e.After, e.Documents, e.MadeFolder = out.Before, after, out.Moved, out.MadeFolder
	return e
}

// raced marks a conflict that came from the host, after our own checks had passed.
type raced struct{ error }

func (r raced) Unwrap() error { return r.error }

// A change is one attempt at changing a locked document.
type change struct {
	*Writer
	Target
	dest source.Writer
	// old is what is at the path now, or nil.
	old *found
	// appending says that the new bytes are to follow the old; was, if not nil, that
	// they are restored, and what else the file had with them.
	appending bool
	was       *source.Metadata
}

// change checks and locks the target and any other paths, and runs do.
func (w *Writer) change(ctx context.Context, t Target, how inspection, do func(*change) (Outcome, error), others ...string) (Outcome, error) {
	paths := append([]string{t.Path}, others...)
	dest, err := w.writerFor(ctx, paths)
	if err != nil {
		return Outcome{}, err
	}
	unlock, err := w.scanner.Lock(ctx, paths...)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	if err := w.finishInterrupted(ctx, dest, t.Path); err != nil {
		return Outcome{}, err
	}
	for attempt := 1; ; attempt++ {
		out, err := (&change{Writer: w, Target: t, dest: dest}).attempt(ctx, how, do)
		if err == nil {
			w.removeFolders(ctx, t)
		}
		if _, again := errors.AsType[raced](err); !again || attempt == changeAttempts {
			return out, err
		}
	}
}

func (c *change) attempt(ctx context.Context, how inspection, do func(*change) (Outcome, error)) (Outcome, error) {
	old, release, err := c.inspector.inspect(ctx, c.Path, how)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	c.old = old
	if err := c.checkMatch(); err != nil {
		return Outcome{}, err
	}
	return do(c)
}

func (w *Writer) writerFor(ctx context.Context, paths []string) (source.Writer, error) {
	writer, ok := w.host.Source.(source.Writer)
	if !ok || !w.host.Writable {
		return nil, model.Forbidden.Errorf("%s is read-only", w.host.Name)
	}
	for _, path := range paths {
		if err := model.CheckPath(path); err != nil {
			return nil, err
		}
		if err := w.members.checkNoMember(path + "/"); err != nil {
			return nil, err
		}
		// Another spelling of a name could reach a file that a rule hides.
		if source.Escape(source.Unescape(path)) != path {
			return nil, model.Invalid.Errorf("%q has private-use characters that stand for no file name", path)
		}
		for above := path; above != ""; above = source.Parent(above) {
			if exclude.IsIgnoreFile(above) {
				return nil, model.Forbidden.Errorf("%s decides what agents see, so only a person may change it", above)
			}
		}
	}
	if err := w.host.Store.Room(); err != nil {
		return nil, err
	}
	return writer, w.inspector.admit(ctx, paths...)
}

func (c *change) checkMatch() error {
	switch {
	case c.Deleted && c.old != nil:
		return model.Conflict.Errorf("%s exists again", c.Path)
	case c.IfMatch == "":
		return nil
	case c.old == nil:
		return model.Conflict.Errorf("%s does not exist, so it has no etag; leave ifMatch out to create it", c.Path)
	case c.old.record.ETag() != c.IfMatch:
		return model.Conflict.Errorf("%s has changed; its etag is now %s; read it again before changing it", c.Path, c.old.record.ETag())
	}
	return nil
}

func (c *change) notFound() error {
	return model.NotFound.Errorf("there is no document at %s; check the address with list or search", c.Path)
}

// version is the host's version of what is being replaced, or "".
func (c *change) version() string {
	if c.old == nil {
		return ""
	}
	return c.old.record.Version
}

// steps are the parts of a change that differ between its kinds.
type steps struct {
	// keep says that the earlier bytes are about to be lost.
	keep bool
	// blobs are committed with the intent.
	blobs *ingest.Draft
	// host changes the host, and catalog then records that.
	host    func(context.Context) error
	catalog func(*storage.Tx) error
}

// result is what a change that keeps the earlier bytes leaves in their place.
func (s steps) result() storage.Result {
	if s.blobs == nil {
		return storage.Result{Deleted: true}
	}
	return storage.Result{ETag: s.blobs.Record.ETag(), Text: s.blobs.Record.ComparedText()}
}

// commit commits the earlier bytes and an intent, then changes the host, then
// the catalog and the audit log.
func (c *change) commit(ctx context.Context, out Outcome, s steps) error {
	if s.blobs != nil && s.blobs.Orphans {
		defer c.dropMembers(ctx)
	}
	var earlier *ingest.Draft
	var metadata string
	if s.keep {
		var err error
		if metadata, err = c.metadata(ctx); err != nil {
			return err
		}
		if earlier, err = c.reader.Preserve(ctx, c.old.doc, *c.old.record); err != nil {
			return err
		}
		defer earlier.Release()
	}
	var version *storage.Version
	intent := intentKey(c.host.ID, c.Path)
	err := c.host.Store.Commit(ctx, storage.Interactive, func(tx *storage.Tx) error {
		if s.keep {
			earlier.PutBlobs(tx)
			version = tx.KeepVersion(&earlier.Record, c.By, metadata, s.result())
		}
		if s.blobs != nil {
			s.blobs.PutBlobs(tx)
		}
		intentTable.Put(tx, intent, struct{}{})
		return nil
	})
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changeTimeout)
	defer cancel()
	hostErr := s.host(ctx)
	// After any other failure the host may have changed, so the version and the
	// intent stay.
	if hostErr == nil || !live.Transient(hostErr) {
		err = c.host.Store.Commit(context.WithoutCancel(ctx), storage.Control, func(tx *storage.Tx) error {
			intentTable.Delete(tx, intent)
			if hostErr == nil {
				if c.Event != nil {
					tx.Audit(c.event(out, s.result().ETag))
				}
				return s.catalog(tx)
			}
			if version != nil {
				tx.DropVersion(version)
			}
			return nil
		})
	}
	if err != nil || hostErr != nil && live.Transient(hostErr) {
		c.schedule.Mark("")
	}
	if errors.Is(hostErr, model.Conflict) || errors.Is(hostErr, model.NotFound) {
		return raced{hostErr}
	}
	return errors.Join(hostErr, err)
}

// metadata returns what the file has besides its bytes, where its host has such a thing.
func (c *change) metadata(ctx context.Context) (string, error) {
	disk, ok := c.dest.(source.Disk)
	if !ok {
		return "", nil
	}
	m, err := disk.Metadata(ctx, c.Path)
	if errors.Is(err, model.NotFound) {
		err = raced{err}
	}
	return m.Encode(), err
}

// send gives the file these bytes on its host.
func (c *change) send(ctx context.Context, data []byte) (source.Entry, error) {
	disk, ok := c.dest.(source.Disk)
	if ok && c.was != nil {
		return disk.Restore(ctx, c.Path, data, c.version(), *c.was)
	}
	if ok && c.appending && c.old != nil && bytes.HasPrefix(data, c.old.doc.Data) {
		if e, err := c.appendInPlace(ctx, disk, data); !errors.Is(err, source.ErrRewrite) {
			return e, err
		}
	}
	return c.dest.Write(ctx, c.Path, data, c.version())
}

// unknownVersion is no host's, so a record that has it is read again.
const unknownVersion = "?"

// appendInPlace does not mind what others have appended since the file was read,
// unless the caller named an etag.
func (c *change) appendInPlace(ctx context.Context, disk source.Disk, data []byte) (source.Entry, error) {
	tail := data[len(c.old.doc.Data):]
	e, err := disk.Append(ctx, c.Path, tail, c.version())
	overtaken := errors.Is(err, model.Conflict) && c.IfMatch == ""
	if overtaken {
		e, err = disk.Append(ctx, c.Path, tail, "")
	}
	if err == nil && (overtaken || e.Size != int64(len(data))) {
		e.Version = unknownVersion
		c.schedule.Mark(c.Path)
	}
	return e, err
}
