package ingest

import (
	"context"
	"io"
	"strconv"
	"testing"

	"inseam/hostsync/live"
	"inseam/hostsync/source"
)

// distant notes what is asked of it ahead.
type distant struct {
	source.Source
	asked map[string]int
}

func (d distant) Prefetch(e source.Entry) source.Opener {
	d.asked[e.Path]++
	return func(context.Context) (io.ReadCloser, error) { return nil, nil }
}

func TestALaneAsksAheadOnceForEachFileAndWithinItsBounds(t *testing.T) {
	for size, depth := range map[int64]int{100: aheadFiles, 1 << 30: aheadBytes / source.HeadSize} {
		src := distant{asked: map[string]int{}}
		w := &Queue{host: &live.Host{Source: src, Ctx: t.Context()}}
		w.jobs = map[string]*job{}
		const files = 3000
		for i := range files {
			j := &job{entry: &source.Entry{Path: strconv.Itoa(i), Size: size}}
			w.jobs[j.entry.Path], w.lanes[0].rest = j, append(w.lanes[0].rest, j)
		}
		for taken := range files {
			j := w.take(0)
			ahead, least := len(src.asked)-taken, min(depth*3/4, files-1-taken)
			if ahead > depth || ahead < least || taken > 0 && src.asked[j.entry.Path] != 1 {
				t.Fatalf("files of %d bytes: %d are ahead of number %d, which was asked for %d times", size, ahead, taken, src.asked[j.entry.Path])
			}
		}
	}
}
