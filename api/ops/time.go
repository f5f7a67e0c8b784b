package ops

import (
	"time"

	"inseam/storage/model"
)

// shown is a time as results give it: UTC, to the second, and within the years
// that RFC 3339 can write, which a file's own time need not be.
func shown(t time.Time) time.Time {
	const first, last = -62135596800, 253402300799
	return time.Unix(min(max(t.Unix(), first), last), 0).UTC()
}

// parseTime reads a date or a time, in UTC unless it names a zone. "" is the zero time.
func parseTime(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, model.Invalid.Errorf("%s must be a date (2026-03-01) or an RFC 3339 time, not %.80q", name, text)
}
