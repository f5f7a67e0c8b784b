package hostsync

import (
	"context"
	"slices"

	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// draft is a record that is ready to commit, with claims on its blobs.
type draft struct {
	record model.Record
	claims []*storage.Claim
	// later is a costlier way to read the document, to be tried behind other work.
	later *extract.Format

	w        *worker
	doc      *document
	text     []byte // if it was extracted for this draft
	priority storage.Priority
}

// prepare makes a document's record, extracting only what is not stored yet. prior
// is the record that it follows, if any. The caller releases the draft.
func (w *worker) prepare(ctx context.Context, doc *document, prior *model.Record, priority storage.Priority) (*draft, error) {
	d := &draft{w: w, doc: doc, priority: priority, record: model.Record{
		Host: w.host.ID, Path: doc.Path, Size: doc.Size, Modified: doc.Modified.UTC(), SyncedAt: w.store.Now().UTC(),
		Digest: doc.digest, Partial: doc.partial, Version: doc.Version,
		Mime: doc.format.Mime, MimeGiven: doc.mimeGiven, Textual: doc.format.Textual, Kept: w.keepsOriginals(),
	}}
	if doc.Modified.IsZero() {
		d.record.Modified = d.record.SyncedAt
	}
	var err error
	if !d.inherit(prior) {
		err = d.readText(ctx, doc.format)
	}
	if err == nil && !doc.partial && d.record.Source.IsZero() && (d.record.Kept || doc.format.Source) {
		d.record.Source, err = d.keepSource(ctx)
	}
	if err == nil && d.text != nil && priority == storage.Bulk {
		w.index.Prepare(ctx, w.host.Network, &d.record, d.text)
	}
	if d.doc, d.text = nil, nil; err != nil {
		d.release()
		return nil, err
	}
	return d, nil
}

// inherit takes over the outcome of the same bytes, a failure included.
func (d *draft) inherit(prior *model.Record) bool {
	r := &d.record
	if prior == nil || d.doc.afresh || prior.Digest != r.Digest || prior.Mime != r.Mime ||
		!extract.Current(prior.Mime, prior.Extractor, d.w.extractOptions()) ||
		prior.HasText() && !d.claim(prior.Text).Stored {
		return false
	}
	r.Title, r.Text, r.Extractor, r.Reason, r.Expected = prior.Title, prior.Text, prior.Extractor, prior.Reason, prior.Expected
	if prior.Source == prior.Text {
		r.Source = prior.Source
	}
	return true
}

func (d *draft) readText(ctx context.Context, format extract.Format) error {
	r := &d.record
	if format.Lane == extract.OCR && !d.doc.ocr && !d.doc.partial {
		d.later = new(format)
		format, _ = extract.ForMime(format.Mime, extract.Options{})
	}
	r.Extractor, r.Expected = format.Extractor, format.Expected
	switch {
	case format.Extractor == "":
		r.Reason = "no-text: no text is read from " + format.Mime
		return nil
	case d.doc.partial:
		r.Reason = "too-large: text is read from files of up to 256 MiB"
		return nil
	case format.Lane != extract.Plain && d.reuseCopy():
		return nil
	}
	result, err := d.w.pool.Extract(ctx, format, d.doc.data)
	if err != nil {
		return err
	}
	if result.Then != nil && d.doc.ocr {
		return d.readText(ctx, *result.Then)
	}
	if result.Then != nil {
		first, _ := extract.ForMime(format.Mime, extract.Options{})
		d.later, r.Extractor = result.Then, first.Extractor
	}
	r.Title, r.Reason = result.Label.Title, result.Label.Reason
	if r.Reason != "" {
		r.Expected = format.LowersCoverage(r.Reason)
		return nil
	}
	r.Text, d.text = storage.TextKey(d.w.host.Network, r.Digest, r.Extractor), result.Text
	if data := d.doc.data; len(result.Text) == len(data) && (len(data) == 0 || &result.Text[0] == &data[0]) {
		r.Text = storage.SourceKey(d.w.host.Network, r.Digest)
		r.Source, result.Label = r.Text, blob.Label{}
	}
	return d.store(ctx, r.Text, func() blob.Packed { return blob.PackText(result.Text, result.Label) })
}

// reuseCopy uses the text that was extracted from another copy of the bytes.
func (d *draft) reuseCopy() bool {
	key := storage.TextKey(d.w.host.Network, d.record.Digest, d.record.Extractor)
	if !d.claim(key).Stored {
		return false
	}
	v := d.w.store.View()
	defer v.Close()
	text, err := v.Blob(key)
	if err != nil {
		d.claim(key).Stored = false
		return false
	}
	d.record.Text, d.record.Title = key, text.Label().Title
	return true
}

// keepSource stores the document's own bytes.
func (d *draft) keepSource(ctx context.Context) (model.BlobKey, error) {
	key := storage.SourceKey(d.w.host.Network, d.doc.digest)
	return key, d.store(ctx, key, func() blob.Packed { return storage.PackSource(d.doc.data) })
}

func (d *draft) claim(key model.BlobKey) *storage.Claim {
	if i := slices.IndexFunc(d.claims, func(c *storage.Claim) bool { return c.Key == key }); i >= 0 {
		return d.claims[i]
	}
	c := d.w.store.Claim(key)
	c.Stored = c.Stored && !d.doc.afresh
	d.claims = append(d.claims, c)
	return c
}

// store stages a blob, unless the store has it.
func (d *draft) store(ctx context.Context, key model.BlobKey, pack func() blob.Packed) error {
	c := d.claim(key)
	if c.Stored {
		return nil
	}
	var packed blob.Packed
	if d.priority != storage.Bulk {
		packed = pack()
	} else if err := d.w.shares.compute(ctx, func() { packed = pack() }); err != nil {
		return err
	}
	return c.Stage(ctx, d.priority, packed)
}

// same reports whether committing the draft would change nothing of prior.
func (d *draft) same(prior *model.Record) bool {
	if prior == nil || d.size() > 0 {
		return false
	}
	r := d.record
	r.ID, r.Network, r.Folder, r.SyncedAt = prior.ID, prior.Network, prior.Folder, prior.SyncedAt
	return r == *prior
}

// size is how many bytes of blobs wait for putBlobs.
func (d *draft) size() (size int) {
	for _, c := range d.claims {
		size += c.Size()
	}
	return size
}

func (d *draft) putBlobs(tx *storage.Tx) {
	for _, c := range d.claims {
		tx.PutBlob(c)
	}
}

func (d *draft) release() {
	for _, c := range d.claims {
		c.Release()
	}
	d.claims = nil
}
