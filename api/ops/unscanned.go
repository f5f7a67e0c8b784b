package ops

import (
	"context"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
	"inseam/storage"
	"inseam/storage/model"
)

var errUnmaskable = model.Forbidden.Errorf("these bytes hold a secret that cannot be masked in them; read the text, without raw")

// readUnscanned reads the bytes of a document that has no text, and in which a sync
// therefore looked for no secret. Offsets are those of the real bytes.
func (s *Reader) readUnscanned(ctx context.Context, r *model.Record, in ReadInput, out *ReadResult) error {
	// What is on the pad came from an agent.
	if extract.MayBePacked(r.Mime) && out.place.host.Kind != model.Pad {
		cause := "it holds other documents"
		if !r.HasMembers {
			cause = "it has no text (" + strings.TrimPrefix(r.Reason, "no-text: ") + "), and its type can hold other files"
		}
		return model.Forbidden.Errorf("%s, whose credentials cannot be masked in its bytes; a person can download it in the console", cause)
	}
	if int64(in.Offset) > r.Size {
		return pastEnd(in.Offset, int(r.Size))
	}
	from := max(in.Offset-secret.Reach, 0)
	start, size := in.Offset-from, in.Offset-from+out.room(in)+utf8.UTFMax+secret.Reach
	if r.Source.IsZero() {
		out.Source = "host"
	}
	syntax := secret.SyntaxOf(r.Path)
	if r.Textual && from > 0 {
		head, err := s.original(ctx, r, 0, secret.Reach)
		if err != nil {
			return err
		}
		if secret.StartsTable(head, syntax) {
			return model.Forbidden.Errorf("this table has a column of secrets, which cannot be masked this far from its header")
		}
	}
	window, err := s.original(ctx, r, from, size)
	if err != nil {
		return err
	}
	start = min(start, len(window))
	out.fill(window[start:], in, in.Offset, from+len(window), r.Textual)
	end := len(window)
	if out.Truncated {
		end = out.Next - from
	}
	masked, found := secret.MaskPiece(window, start, end, syntax)
	switch {
	case r.Textual && secret.InWideText(window, syntax), found && !r.Textual:
		return model.Forbidden.Errorf("these bytes hold a secret that cannot be masked in them")
	case found && out.Text != nil:
		out.Text = new(string(masked))
	case found:
		out.Base64 = new(base64.StdEncoding.EncodeToString(masked))
	}
	return nil
}

// original returns up to size of a document's real bytes, from the store or else its host.
func (s *Reader) original(ctx context.Context, r *model.Record, offset, size int) ([]byte, error) {
	if r.Source.IsZero() {
		return s.syncer.Fetch(ctx, r, int64(offset), size)
	}
	return storage.Look(s.store, func(v *storage.View) ([]byte, error) {
		stored, err := v.Blob(r.Source)
		if err != nil {
			return nil, err
		}
		return stored.Range(offset, size)
	})
}
