package ingest

import (
	"context"
	"slices"

	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/indexer/schema"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// Draft is a record that is ready to commit, with claims on its blobs.
type Draft struct {
	Record model.Record
	claims []*storage.Claim
	// Later is a costlier way to read the document, to be tried behind other work.
	Later *extract.Format
	// Orphans says that the earlier record had members, and this one has none.
	Orphans bool

	reader   *Reader
	doc      *Document
	priority storage.Priority
}

// Prepare makes a document's record, extracting only what is not stored yet. prior
// is the record that it follows, if any. The caller releases the draft.
func (r *Reader) Prepare(ctx context.Context, doc *Document, prior *model.Record, priority storage.Priority) (*Draft, error) {
	d := &Draft{reader: r, doc: doc, priority: priority, Record: model.Record{
		Host: r.host.ID, Path: doc.Path, Size: doc.Size, Modified: doc.Modified.UTC(), SyncedAt: r.host.Store.Now().UTC(),
		Digest: doc.Digest, Partial: doc.Partial, Version: doc.Version,
		Mime: doc.Format.Mime, MimeGiven: doc.mimeGiven, Textual: doc.Format.Textual, Kept: r.KeepsOriginals(),
		Membership: model.Membership{Within: doc.within, HasMembers: doc.Format.Members},
	}}
	if doc.Modified.IsZero() {
		d.Record.Modified = d.Record.SyncedAt
	}
	if prior != nil && prior.Digest == doc.Digest && (!doc.Partial || prior.Version == doc.Version) {
		d.Record.KeptTag = prior.KeptTag
		if d.Record.InParts() {
			d.Record.KeptTag = prior.ETag() // It may have been one text.
		}
	}
	if d.Record.InParts() && d.Record.KeptTag == "" {
		// Its parts may have secrets, a guess at which a digest would confirm.
		d.Record.KeptTag = NewMaskTag()
	}
	d.Orphans = prior != nil && prior.HasMembers && !doc.Format.Members
	var err error
	if doc.Format.Members {
		d.awaitMembers(prior)
	} else if !d.inherit(prior) {
		err = d.readText(ctx, doc.Format)
	}
	d.takeHostFields(doc.Fields)
	schema.SetModified(&d.Record, d.Record.Modified)
	if d.Record.Masked() && prior != nil && prior.Masked() && prior.Digest == doc.Digest {
		d.Record.MaskTag = prior.MaskTag
	}
	if err == nil && !doc.Partial && d.Record.Source.IsZero() && (d.Record.Kept || doc.Format.Source && !d.Record.Masked()) {
		d.Record.Source, err = d.keepSource(ctx)
	}
	d.doc = nil
	if err != nil {
		d.Release()
		return nil, err
	}
	return d, nil
}

// inherit takes over the outcome of the same bytes, a failure included.
func (d *Draft) inherit(prior *model.Record) bool {
	r := &d.Record
	if prior == nil || d.doc.Afresh || prior.Digest != r.Digest || prior.Mime != r.Mime ||
		!extract.Current(prior.Mime, prior.Extractor, d.reader.ExtractOptions()) ||
		prior.HasText() && !d.claim(prior.Text).Stored {
		return false
	}
	if prior.Masked() {
		if r.Textual || !d.reader.host.Masks(r.Path) || secret.SyntaxOf(r.Path) != secret.SyntaxOf(prior.Path) {
			return false
		}
		r.MaskTag = prior.MaskTag
	} else if !d.doc.Partial && !d.mayShow(prior.Text, d.doc.Format) {
		return false
	}
	r.Title, r.Text, r.Extractor, r.Reason, r.Expected = prior.Title, prior.Text, prior.Extractor, prior.Reason, prior.Expected
	r.Fields = prior.Fields
	if prior.Source == prior.Text {
		r.Source = prior.Source
	}
	return true
}

func (d *Draft) readText(ctx context.Context, format extract.Format) error {
	r := &d.Record
	if format.Lane == extract.OCR && !d.doc.ocr && !d.doc.Partial {
		d.Later = new(format)
		format, _ = extract.ForMime(format.Mime, extract.Options{})
	}
	r.Extractor, r.Expected = format.Extractor, format.Expected
	switch {
	case format.Extractor == "":
		r.Reason = "no-text: no text is read from " + format.Mime
		return nil
	case d.doc.Partial:
		r.Reason = "too-large: text is read from files of up to 256 MiB"
		return nil
	case format.Lane != extract.Plain && d.reuseCopy(format):
		return nil
	}
	result, err := d.extract(ctx, format)
	if err != nil {
		return err
	}
	if result.Then != nil && d.doc.ocr {
		return d.readText(ctx, *result.Then)
	}
	if result.Then != nil {
		first, _ := extract.ForMime(format.Mime, extract.Options{})
		d.Later, r.Extractor = result.Then, first.Extractor
	}
	r.Title, r.Fields, r.Reason = result.Label.Title, result.Label.Fields, result.Label.Reason
	if r.Reason != "" {
		r.Expected = format.LowersCoverage(r.Reason)
	}
	if result.masked {
		return d.storeMasked(ctx, result)
	}
	if r.Reason != "" {
		return nil
	}
	r.Text = storage.TextKey(d.reader.host.Network, r.Digest, r.Extractor)
	if data := d.doc.Data; len(result.Text) == len(data) && (len(data) == 0 || &result.Text[0] == &data[0]) {
		r.Text = storage.SourceKey(d.reader.host.Network, r.Digest)
		r.Source, result.Label = r.Text, blob.Label{}
	}
	return d.store(ctx, r.Text, func() blob.Packed { return blob.PackText(result.Text, result.Label) })
}

// reuseCopy uses the text that was extracted from another copy of the bytes.
func (d *Draft) reuseCopy(format extract.Format) bool {
	key := storage.TextKey(d.reader.host.Network, d.Record.Digest, d.Record.Extractor)
	if !d.claim(key).Stored {
		return false
	}
	v := d.reader.host.Store.View()
	defer v.Close()
	text, err := v.Blob(key)
	if err != nil {
		d.claim(key).Stored = false
		return false
	}
	if !d.mayShow(key, format) {
		return false
	}
	label := text.Label()
	d.Record.Text, d.Record.Title, d.Record.Fields = key, label.Title, label.Fields
	return true
}

// keepSource stores the document's own bytes.
func (d *Draft) keepSource(ctx context.Context) (model.BlobKey, error) {
	key := storage.SourceKey(d.reader.host.Network, d.doc.Digest)
	return key, d.store(ctx, key, func() blob.Packed { return storage.PackSource(d.doc.Data) })
}

// Preserve returns a draft of record with a sound copy of the document's own bytes,
// which are about to be the only one.
func (r *Reader) Preserve(ctx context.Context, doc *Document, record model.Record) (d *Draft, err error) {
	d = &Draft{reader: r, doc: doc, priority: storage.Interactive, Record: record}
	if c := d.claim(storage.SourceKey(r.host.Network, doc.Digest)); c.Stored {
		v := r.host.Store.View()
		stored, err := v.Blob(c.Key)
		c.Stored = err == nil && stored.Check() == nil
		v.Close()
	}
	if record.InParts() && doc.Size <= extract.MaxText {
		err = d.readWhole(ctx)
	}
	if err == nil {
		d.Record.Source, err = d.keepSource(ctx)
	}
	if err != nil {
		d.Release()
	}
	return d, err
}

func (d *Draft) claim(key model.BlobKey) *storage.Claim {
	if i := slices.IndexFunc(d.claims, func(c *storage.Claim) bool { return c.Key == key }); i >= 0 {
		return d.claims[i]
	}
	c := d.reader.host.Store.Claim(key)
	c.Stored = c.Stored && !d.doc.Afresh
	d.claims = append(d.claims, c)
	return c
}

// store stages a blob, unless the store has it.
func (d *Draft) store(ctx context.Context, key model.BlobKey, pack func() blob.Packed) error {
	c := d.claim(key)
	if c.Stored {
		return nil
	}
	var packed blob.Packed
	if d.priority != storage.Bulk {
		packed = pack()
	} else if err := d.reader.compute(ctx, func() { packed = pack() }); err != nil {
		return err
	}
	return c.Stage(ctx, d.priority, packed)
}

// same reports whether committing the draft would change nothing of prior.
func (d *Draft) same(prior *model.Record) bool {
	if prior == nil || d.size() > 0 {
		return false
	}
	r := d.Record
	r.ID, r.Network, r.Folder, r.SyncedAt = prior.ID, prior.Network, prior.Folder, prior.SyncedAt
	return r == *prior
}

// size is how many bytes of blobs wait for PutBlobs.
func (d *Draft) size() (size int) {
	for _, c := range d.claims {
		size += c.Size()
	}
	return size
}

// PutBlobs adds the draft's new blobs to a commit.
func (d *Draft) PutBlobs(tx *storage.Tx) {
	for _, c := range d.claims {
		tx.PutBlob(c)
	}
}

// Release ends the claims.
func (d *Draft) Release() {
	for _, c := range d.claims {
		c.Release()
	}
	d.claims = nil
}
