package ops

import (
	"context"

	"inseam/hostsync/exclude"
	"inseam/indexer/embedded"
	"inseam/storage/model"
)

// verdictsKept is how many documents can be paged through at once, with one look into each.
const verdictsKept = 256

type verdictKey struct {
	id   model.RecordID
	etag string
}

// checkEmbedded refuses the bytes of a mail, a PDF or an office file that may hold a
// secret outside its text, which is all that a sync looks at.
func (s *Reader) checkEmbedded(ctx context.Context, r *model.Record) error {
	if r.Textual || r.Extractor == "" {
		return nil
	}
	if r.Size > embedded.MaxSize {
		return model.Forbidden.Errorf("these bytes are too many to be searched for secrets; read the text, without raw")
	}
	key := verdictKey{r.ID, r.ETag()}
	refused, known := s.verdicts.Get(key)
	if !known {
		release, err := s.originals.Take(ctx, embedded.MaxSize) // What is unpacked takes room too.
		if err != nil {
			return err
		}
		defer release()
		data, err := s.original(ctx, r, 0, int(r.Size))
		if err != nil {
			return err
		}
		refused = embedded.MayHoldSecret(data, exclude.HoldsCredentials)
		s.verdicts.Add(key, refused)
	}
	if refused {
		return model.Forbidden.Errorf("these bytes carry a secret, or a file that cannot be searched for one; read the text, without raw")
	}
	return nil
}
