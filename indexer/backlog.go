package indexer

import (
	"maps"
	"sync"

	"inseam/storage"
	"inseam/storage/model"
)

// backlog counts the records that an index has yet to take in. It reads the log
// only when asked, and each change only once.
type backlog struct {
	mu      sync.Mutex
	counts  map[model.Space]int // of queue
	queue   []waiting
	latest  map[model.RecordID]uint64 // each queued record's last change
	read    uint64
	unbuilt map[model.Space]int
}

type waiting struct {
	seq    uint64
	record model.RecordID
	space  model.Space
}

func (b *backlog) reset(f *follower, at checkpoint) (err error) {
	unbuilt := map[model.Space]int{}
	if at.Building {
		view := f.store.View()
		defer view.Close()
		err = view.Records(f.network, at.Scanned, func(r *model.Record) bool { unbuilt[r.Space()]++; return true })
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue, b.read, b.unbuilt = nil, at.Seq, unbuilt
	b.counts, b.latest = map[model.Space]int{}, map[model.RecordID]uint64{}
	return err
}

// advance notes a batch that went up to seq, with these records from a scan.
func (b *backlog) advance(seq uint64, scanned map[model.Space]int, building bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.read = max(b.read, seq); len(b.queue) > 0 && b.queue[0].seq <= seq; b.queue = b.queue[1:] {
		if first := b.queue[0]; b.latest[first.record] == first.seq {
			delete(b.latest, first.record)
			reduce(b.counts, first.space, 1)
		}
	}
	if len(b.queue) == 0 {
		// A map or a slice keeps the room that it once needed.
		b.queue, b.latest = nil, map[model.RecordID]uint64{}
	}
	for space, n := range scanned {
		reduce(b.unbuilt, space, n)
	}
	if !building {
		clear(b.unbuilt)
	}
}

func reduce(counts map[model.Space]int, space model.Space, n int) {
	if counts[space] -= n; counts[space] <= 0 {
		delete(counts, space)
	}
}

func (f *follower) pending() map[model.Space]int {
	head, _ := f.store.Head(f.network)
	s := f.status()
	if s.holds(head) {
		return nil
	}
	view := f.store.View()
	defer view.Close()
	if s.index == nil {
		// Nothing is searchable. An error in counting can only be the store's,
		// which the caller meets for itself.
		counts := map[model.Space]int{}
		for _, host := range f.store.Directory().Hosts(f.network) {
			if host.Kind != model.Pad {
				space := model.Space{Host: host.ID}
				n := f.store.Counts(space)
				counts[space] = int(n.Items())
				continue
			}
			_ = view.Stamps(host.ID, "", "", func(s model.Stamp) bool { counts[host.Space(s.Path)]++; return true })
		}
		return counts
	}
	return f.backlog.count(view, f.store.Directory(), f.network)
}

func (b *backlog) count(view *storage.View, directory *model.Directory, network model.NetworkID) map[model.Space]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	// This fails only where the follower has passed the view, and then nothing is missed.
	_ = view.Changes(network, b.read, func(change storage.Change) bool {
		b.read = change.Seq
		host := directory.Host(change.Host)
		if host == nil || change.Kind != storage.Created && change.Kind != storage.Modified {
			return true
		}
		space := host.Space(change.Path)
		if b.latest[change.Record] == 0 {
			b.counts[space]++
		}
		b.latest[change.Record] = change.Seq
		b.queue = append(b.queue, waiting{change.Seq, change.Record, space})
		return true
	})
	counts := maps.Clone(b.counts)
	for space, n := range b.unbuilt {
		counts[space] += n
	}
	return counts
}
