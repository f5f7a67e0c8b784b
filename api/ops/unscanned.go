package ops

import (
	"bytes"
	"context"
	"encoding/base64"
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
	if extract.IsPacked(r.Mime) && out.place.host.Kind != model.Pad {
		return model.Forbidden.Errorf("an archive's bytes may hold credentials, which cannot be masked in them; a person can download it in the console")
	}
	if int64(in.Offset) > r.Size {
		return pastEnd(in.Offset, int(r.Size))
	}
	from := max(in.Offset-secret.Reach, 0)
	start, size := in.Offset-from, in.Offset-from+out.room(in)+utf8.UTFMax+secret.Reach
	var window []byte
	var err error
	if r.Source.IsZero() {
		out.Source = "host"
		window, err = s.syncer.Fetch(ctx, r, int64(from), size)
	} else {
		window, err = storage.Look(s.store, func(v *storage.View) ([]byte, error) {
			stored, err := v.Blob(r.Source)
			if err != nil {
				return nil, err
			}
			return stored.Range(from, size)
		})
	}
	if err != nil {
		return err
	}
	start = min(start, len(window))
	out.fill(window[start:], in, in.Offset, from+len(window), r.Textual)
	end := len(window)
	if out.Truncated {
		end = out.Next - from
	}
	syntax := secret.SyntaxOf(r.Path)
	masked, found := secret.MaskPiece(window, start, end, syntax)
	switch {
	case r.Textual && hasWideSecret(window, syntax), found && !r.Textual:
		return model.Forbidden.Errorf("these bytes hold a secret that cannot be masked in them")
	case found && out.Text != nil:
		out.Text = new(string(masked))
	case found:
		out.Base64 = new(base64.StdEncoding.EncodeToString(masked))
	}
	return nil
}

// hasWideSecret looks into UTF-16 and UTF-32, in which ASCII is ASCII but for its zeros.
func hasWideSecret(window []byte, syntax secret.Syntax) bool {
	narrow := bytes.ReplaceAll(window, []byte{0}, nil)
	return len(narrow) < len(window)*9/10 && len(secret.Find(narrow, syntax)) > 0
}
