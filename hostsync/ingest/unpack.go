package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/cores"
	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/model"
)

var errDropped = errors.New("the job was dropped")

// unpacking is one reading of a file's members. Each is compared with its record, so
// only those that changed are extracted and indexed, and a crash loses little.
type unpacking struct {
	*walk
	job   *job
	rules exclude.Members
	// group extracts members while the next ones are unpacked.
	group *errgroup.Group
	// skipped has the members that are no documents, but may have a record.
	skipped map[string]bool
	// faults counts the members that could not be unpacked, and firstFault is one's reason.
	firstFault string
	faults     int
	// scans says that some members wait for OCR.
	scans atomic.Bool
	// room is how many more bytes the members may take.
	room int64
	// partAdded, if not nil, is closed when the latest part was added.
	partAdded chan struct{}

	mu      sync.Mutex
	waiting []*Draft
	size    int
}

// unpack brings a file's members in line with its bytes, and then completes its record.
func (q *Queue) unpack(j *job, file *model.Record) error {
	if file == nil || !file.HasMembers {
		q.endJob(j, new(Draft), nil)
		return nil
	}
	if err := q.Reader.unpacking.Acquire(q.host.Ctx, 1); err != nil {
		return err
	}
	defer q.Reader.unpacking.Release(1)
	group, ctx := errgroup.WithContext(q.host.Ctx)
	group.SetLimit(cores.Count + 1)
	u := &unpacking{walk: q.Reader.newWalk(file), job: j, rules: j.memberRules(), group: group, skipped: map[string]bool{}, room: q.Reader.roomAt(file.Path)}
	content, release, err := u.open(ctx)
	if err != nil {
		return err
	}
	defer release()
	fault, err := u.read(ctx, file, content, nil)
	err = cmp.Or(group.Wait(), err)
	if err = cmp.Or(err, u.commit(q.host.Ctx, u.waiting)); err != nil {
		return err
	}
	d := new(Draft)
	if u.scans.Load() && j.lane != extract.OCR {
		d.Later = &extract.Format{Members: true, Lane: extract.OCR}
	}
	if err := u.prune(q.host.Ctx); err != nil {
		return err
	}
	if err := u.complete(q.host.Ctx, fault); err != nil {
		return err
	}
	q.endJob(j, d, nil)
	return nil
}

// read stores the members of the file, or of a member. packed has, for each archive
// around that, the rules of its own ignore files.
func (u *unpacking) read(ctx context.Context, holder *model.Record, content io.Reader, packed []exclude.Members) (fault, err error) {
	if len(packed) == extract.MaxDepth {
		return extract.ErrTooDeep, nil
	}
	var own exclude.PackedIgnoreFiles
	if extract.HasFolders(holder.Mime) && !u.sifted[holder.Path] {
		// An ignore file may come after what it hides, so an archive is walked twice.
		file, release, err := u.onDisk(content)
		if err != nil {
			return nil, err
		}
		defer release()
		if fault, err = u.findIgnoreFiles(ctx, holder, file, &own); fault != nil || err != nil {
			return fault, err
		}
		content = hostFile{file, u.walk}
	}
	packed = append(slices.Clip(packed), own.Members(holder.Path))
	return u.enter(ctx, holder.Path, holder.Mime, content, func(m *member) error { return u.visit(ctx, m, packed) })
}

// findIgnoreFiles leaves file at its start. Its fault is that of an ignore file, after
// which no member may be shown; one that is locked or cut off with the rest is none.
func (u *unpacking) findIgnoreFiles(ctx context.Context, holder *model.Record, file *os.File, found *exclude.PackedIgnoreFiles) (fault, err error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	first := u.newWalk(u.file)
	*first.unpacker.Allowance = *u.unpacker.Allowance
	_, err = first.enter(ctx, holder.Path, holder.Mime, hostFile{file, first}, func(m *member) error {
		if err := found.Add(m.path, m); err != nil && m.fault == nil {
			fault = fmt.Errorf("its %s cannot be read, so no member is: %w", path.Base(m.path), err)
		}
		return nil
	})
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	return fault, cmp.Or(err, u.failure)
}

// visit stores one member.
func (u *unpacking) visit(ctx context.Context, m *member, packed []exclude.Members) error {
	if u.job.dropped.Load() {
		return errDropped
	}
	prior, err := u.host.RecordAt(m.path)
	if err != nil || prior != nil && prior.File() != u.file.Path {
		return err // A folder of that name has a file there.
	}
	reason, builtIn := u.rules.Skip(m.path)
	if reason != "" || slices.ContainsFunc(packed, func(rules exclude.Members) bool { return rules.Hides(m.path) }) {
		u.hidden.CompareAndSwap(false, reason != "" && !builtIn)
		u.skip(prior)
		return nil
	}
	if !u.takeRoom(m, prior) {
		u.skip(prior)
		u.noteFault("too-large: it does not fit into the pad folder's quota")
		return nil
	}
	doc, err := u.fetch(ctx, m)
	switch {
	case u.failure != nil && err == nil:
		doc.Release()
		return u.failure
	case u.failure != nil:
		return u.failure
	case errors.Is(err, exclude.ErrPrivateKey):
		u.skip(prior)
		return nil
	case m.fault != nil && err != nil:
		return u.add(ctx, u.unreadable(m), prior)
	case err != nil:
		return err
	case doc.Format.Members:
		return u.visitHolder(ctx, m, doc, prior, packed)
	case prior != nil && prior.Digest == doc.Digest && prior.Version == doc.Version && prior.Mime == doc.Format.Mime && u.Current(prior.Stamp()):
		doc.Release()
		return nil
	}
	doc.ocr = u.job.lane == extract.OCR
	await, done := u.nextTurn(m)
	u.group.Go(func() error {
		defer done()
		d, err := u.Prepare(ctx, doc, prior, storage.Bulk)
		doc.Release()
		await()
		if err != nil {
			return err
		}
		u.scans.CompareAndSwap(false, d.Later != nil)
		return u.add(ctx, d, prior)
	})
	return nil
}

// takeRoom reports whether a member fits. One of unknown size counts as the most it may have.
func (u *unpacking) takeRoom(m *member, prior *model.Record) bool {
	if model.IsPart(m.path) {
		return true // Its long text has taken the room.
	}
	growth := m.Size + padItemBytes
	if m.Size < 0 {
		growth = extract.MaxText
	}
	if prior != nil {
		growth -= prior.Size + padItemBytes
	}
	if growth > max(u.room, 0) {
		return false
	}
	u.room -= growth
	return true
}

func (u *unpacking) skip(prior *model.Record) {
	if prior != nil {
		u.skipped[prior.Path] = true
	}
}

// visitHolder stores the members of a member, and then its own record.
func (u *unpacking) visitHolder(ctx context.Context, m *member, doc *Document, prior *model.Record, packed []exclude.Members) error {
	d, err := u.Prepare(ctx, doc, prior, storage.Bulk)
	content := m.rest(doc)
	if err != nil {
		return err
	}
	fault, err := u.read(ctx, &d.Record, content, packed)
	if err != nil {
		d.Release()
		return err
	}
	describeHolder(&d.Record, fault)
	if fault != nil {
		u.noteFault(d.Record.Reason)
	}
	return u.add(ctx, d, prior)
}

// unreadable makes the record of a member that is locked, broken or too large to unpack.
func (u *unpacking) unreadable(m *member) *Draft {
	format, _ := extract.ForMime(extract.MimeByName(path.Base(m.path)), u.ExtractOptions())
	r := model.Record{
		Host: u.host.ID, Path: m.path, Size: max(m.Size, 0), Modified: cmp.Or(m.Modified, u.file.Modified).UTC(), SyncedAt: u.host.Store.Now().UTC(),
		Partial: true, Mime: format.Mime, Extractor: format.Extractor, Kept: u.KeepsOriginals(),
		Reason: secret.MaskString(extract.Reason(m.fault)), Expected: true,
		Membership: model.Membership{Within: int64(len(m.path) - len(u.file.Path))},
	}
	r.Digest = (&Document{Entry: source.Entry{Size: r.Size, Modified: m.Modified}}).partialDigest([32]byte{})
	u.noteFault(r.Reason)
	return &Draft{Record: r}
}

func (u *unpacking) noteFault(reason string) {
	u.firstFault = cmp.Or(u.firstFault, reason)
	u.faults++
}

// add has a member committed, together with others.
func (u *unpacking) add(ctx context.Context, d *Draft, prior *model.Record) error {
	if d.same(prior) {
		d.Release()
		return nil
	}
	var full []*Draft
	u.mu.Lock()
	u.waiting, u.size = append(u.waiting, d), u.size+recordBytes+d.size()
	if u.size >= batchBytes {
		full, u.waiting, u.size = u.waiting, nil, 0
	}
	u.mu.Unlock()
	return u.commit(ctx, full)
}

// commit stores the drafts that the host's own rules let through, and releases all.
func (u *unpacking) commit(ctx context.Context, drafts []*Draft) (err error) {
	var paths, excluded []string
	for _, d := range drafts {
		defer d.Release()
		paths = append(paths, model.WholePath(d.Record.Path))
	}
	if filter, ok := u.host.Source.(source.Filter); ok && len(paths) > 0 {
		if excluded, err = filter.Excluded(ctx, paths); err != nil {
			return err
		}
	}
	u.hidden.CompareAndSwap(false, len(excluded) > 0)
	return storage.CommitEach(ctx, u.host.Store, storage.Bulk, drafts, func(tx *storage.Tx, d *Draft) error {
		switch {
		case u.job.dropped.Load():
			return errDropped
		case slices.Contains(excluded, model.WholePath(d.Record.Path)):
			return tx.Forget(u.host.ID, d.Record.Path)
		}
		d.PutBlobs(tx)
		if model.IsPart(d.Record.Path) {
			return putPart(tx, &d.Record)
		}
		return tx.PutRecord(&d.Record)
	})
}

// prune removes the members that the file no longer has, or no longer shows.
func (u *unpacking) prune(ctx context.Context) error {
	gone := func(p string) bool { return !u.has(p) || u.skipped[p] }
	return eachMember(ctx, u.host, u.file.Path, gone, func(tx *storage.Tx, r *model.Record) error {
		switch {
		case u.job.dropped.Load():
			return errDropped
		case u.skipped[r.Path] || u.rules.Hides(r.Path):
			return tx.Forget(u.host.ID, r.Path)
		}
		tx.DeleteRecord(r)
		return nil
	})
}

// complete records that all members were read.
func (u *unpacking) complete(ctx context.Context, fault error) error {
	return u.host.Store.Commit(ctx, storage.Bulk, func(tx *storage.Tx) error {
		r, err := tx.RecordAt(u.host.ID, u.file.Path)
		if r == nil || r.Version != u.file.Version || u.job.dropped.Load() {
			return err
		}
		describeHolder(r, fault)
		if kind, _, _ := strings.Cut(u.firstFault, ":"); fault == nil && u.faults > 0 {
			r.Reason = fmt.Sprintf("%s: %d of its members cannot be read; the first:%s", kind, u.faults, u.firstFault[len(kind)+1:])
		}
		if err := describeByParts(tx.View, r); err != nil {
			return err
		}
		r.Hidden = 0
		if u.hidden.Load() {
			r.Hidden = u.rules.Sum | 1
		}
		return tx.PutRecord(r)
	})
}

// describeHolder completes the record of a document whose members were read.
func describeHolder(r *model.Record, fault error) {
	r.Extractor, r.Reason, r.Expected = extract.MembersExtractor, membersRead, fault != nil
	if fault != nil {
		r.Reason = secret.MaskString(extract.Reason(fault))
	}
}
