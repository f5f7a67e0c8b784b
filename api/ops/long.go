package ops

import (
	"context"
	"math"
	"slices"

	"inseam/storage"
	"inseam/storage/model"
)

// readLongSource reads the bytes of a text in parts: from those if they have them, or else
// from the original, if that needs no masking.
func (s *Reader) readLongSource(ctx context.Context, r *model.Record, in ReadInput, out *ReadResult) error {
	masked := r.MaskedSize != 0
	served, err := storage.Look(s.store, func(v *storage.View) (bool, error) {
		source, err := v.JoinedSource(r, (*model.Record).ShownSource)
		if source != nil {
			return true, out.fillFromSource(source, in, true)
		}
		if err != nil {
			return false, err
		}
		parts, err := v.Parts(r, math.MaxInt)
		masked = masked || slices.ContainsFunc(parts, (*model.Record).Masked)
		return false, err
	})
	masks := out.place.host.Masks(r.Path)
	switch {
	case served || err != nil:
		return err
	case r.Extractor == "" && in.Version == "" && (masks && masked || in.byLine()):
		return model.Unavailable.Errorf("%s has just changed and is still being read; try again in a moment, or without raw", r.Path)
	case masks && masked:
		return errUnmaskable
	case in.byLine() && (masks || r.Source.IsZero()):
		return errNoLines
	case masks:
		return s.readUnscanned(ctx, r, in, out)
	case r.Source.IsZero():
		return s.readHost(ctx, r, in, out)
	}
	return s.readSource(r, in, out)
}

// joinedOriginal returns the real bytes of a text in parts, or nil if those do not have them.
func joinedOriginal(v *storage.View, r *model.Record) (*storage.Text, error) {
	if !r.InParts() {
		return nil, nil
	}
	return v.JoinedSource(r, func(part *model.Record) model.BlobKey { return part.Source })
}

// hasOriginal reports whether the store has a document's real bytes.
func (s *Reader) hasOriginal(r *model.Record) bool {
	if !r.Source.IsZero() {
		return true
	}
	joined, _ := storage.Look(s.store, func(v *storage.View) (*storage.Text, error) { return joinedOriginal(v, r) }) // Failing that, its host has them.
	return joined != nil
}
