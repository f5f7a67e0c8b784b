package ingest

import (
	"math"

	"inseam/storage/model"
)

// padItemBytes is what each document counts towards a quota beyond its size, so
// that empty ones are bounded too.
const padItemBytes = 1 << 10

// roomAt returns how many more bytes fit at a path. Only a pad folder has a limit.
func (r *Reader) roomAt(path string) int64 {
	space := r.host.Space(path)
	if space.Folder == "" {
		return math.MaxInt64 / 2
	}
	counts := r.host.Store.Counts(space)
	return r.PadQuota - counts.Bytes - counts.Items()*padItemBytes
}

// CheckQuota fails if size bytes more do not fit at a path.
func (r *Reader) CheckQuota(path string, size int64) error {
	if room := r.roomAt(path); size > room {
		return model.TooLarge.Errorf("this pad folder holds %d of its %d bytes, earlier versions included, so %d more do not fit; versions free their space after 30 days",
			r.PadQuota-room, r.PadQuota, size)
	}
	return nil
}
