package ingest

import "inseam/hostsync/source"

// A lane asks for this many files, or bytes of their heads, before their turn.
// That keeps a host that is 100 ms away as busy as the extractors can be.
const (
	aheadFiles = 1024
	aheadBytes = 12 << 20
	// aheadStep is how many are added at a time, while plenty are on their way.
	aheadStep = 16
)

// prefetch asks for the first of the waiting jobs' files, where the source gains by
// that. The queue's mu is held.
func (q *Queue) prefetch(waiting []*job) {
	src, far := q.host.Source.(source.Prefetcher)
	// Topping up for every job would walk the same long stretch each time.
	if !far || len(waiting) > aheadStep*4 && len(waiting)%aheadStep != 0 && waiting[aheadStep*4].open != nil {
		return
	}
	room := int64(aheadBytes)
	for _, j := range waiting[:min(len(waiting), aheadFiles)] {
		if room -= min(j.entry.Size, source.HeadSize); room < 0 {
			return
		}
		if j.open == nil && !j.unpacks() && q.jobs[j.entry.Path] == j {
			j.open = src.Prefetch(*j.entry)
		}
	}
}
