package write

import (
	"context"

	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// Restore gives a document, which may be deleted, the bytes of an earlier version.
// What it replaces becomes a version in turn.
type Restore struct{ ETag string }

// Apply implements Op.
func (r Restore) Apply(ctx context.Context, w *Writer, t Target) (Outcome, error) {
	// A refusal of the path itself comes first, so the error waits.
	version, missing := w.findVersion(t.Path, r.ETag)
	how := inspection{bytes: true}
	if missing == nil {
		how.incoming = int(version.Size)
	}
	return w.change(ctx, t, how, func(c *change) (Outcome, error) {
		if missing != nil {
			return Outcome{}, missing
		}
		data, err := storage.Look(c.host.Store, func(v *storage.View) ([]byte, error) { return v.BlobBytes(version.Source) })
		if err != nil {
			return Outcome{}, err
		}
		doc := c.reader.NewDocument(c.Path, data, &version.Record)
		if err := c.checkNewName(&version.Record, doc); err != nil {
			return Outcome{}, err
		}
		if was, ok := source.DecodeMetadata(version.Metadata); ok {
			c.was = &was
		}
		return c.put(ctx, doc, &version.Record)
	})
}

func (w *Writer) findVersion(path, etag string) (*storage.Version, error) {
	v := w.host.Store.View()
	defer v.Close()
	id, err := w.documentAt(v, path)
	if err != nil {
		return nil, err
	}
	versions, err := v.Versions(w.host.ID, path, id)
	if err != nil {
		return nil, err
	}
	for _, version := range versions {
		// One made in a private pad folder does not follow its document out.
		if version.ETag() == etag && version.Space() == w.host.Space(path) {
			return version, nil
		}
	}
	return nil, model.NotFound.Errorf("%s has no earlier version with the etag %.80q; get lists those of the last 30 days", path, etag)
}

// documentAt returns the id of the document that is at path or was deleted there, or 0.
func (w *Writer) documentAt(v *storage.View, path string) (model.RecordID, error) {
	r, err := v.RecordAt(w.host.ID, path)
	if err != nil {
		return 0, err
	}
	if r != nil {
		return r.ID, nil
	}
	forward, err := v.ForwardAt(w.host.ID, path)
	if forward == nil || forward.MovedTo != "" {
		return 0, err
	}
	return forward.ID, nil
}
