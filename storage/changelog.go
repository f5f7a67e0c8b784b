package storage

import (
	"time"

	"inseam/storage/codec"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// ChangeKind says what happened to a record.
type ChangeKind uint8

// The kinds of change. Their numbers are stored.
const (
	Created ChangeKind = iota + 1
	Modified
	Deleted
	Moved
	// Revised is for the index alone, and has no path: the record was forgotten,
	// or changed while its bytes did not.
	Revised
)

func (k ChangeKind) String() string {
	return [...]string{"", "created", "modified", "deleted", "moved", "revised"}[min(k, Revised)]
}

// Change is an entry of a network's change log. A follower reads the record as
// it is now, and drops it if there is none, so replaying is harmless.
type Change struct {
	Seq     uint64
	Kind    ChangeKind
	Record  model.RecordID
	Host    model.HostID
	Path    string
	MovedTo string
	At      time.Time
	// TextSize is about how many bytes there are to index. Format 1 has none.
	TextSize int64
}

// Code implements codec.Value.
func (ch *Change) Code(c *codec.Codec) {
	codec.Number(c, &ch.Kind)
	codec.Number(c, &ch.Record)
	codec.Number(c, &ch.Host)
	codec.Text(c, &ch.Path)
	codec.Text(c, &ch.MovedTo)
	codec.Time(c, &ch.At)
	codec.Tagged(c, 1, &ch.TextSize, codec.Number)
}

// ErrTrimmed says that the change log no longer reaches back to a position.
var ErrTrimmed = model.Invalid.Errorf("the change log no longer reaches back that far")

// feed is a network's position, for those who wait on it.
type feed struct {
	head, followed uint64
	moved          chan struct{}
}

func (s *Store) feed(network model.NetworkID) *feed {
	f := s.feeds[network]
	if f == nil {
		f = &feed{moved: make(chan struct{})}
		s.feeds[network] = f
	}
	return f
}

// Head returns the number of a network's last change, and a channel that is
// closed when there is a later one.
func (s *Store) Head(network model.NetworkID) (seq uint64, moved <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.feed(network)
	return f.head, f.moved
}

// Followed notes that the index has durably applied a network's changes up to
// seq. The log is never trimmed past that.
func (s *Store) Followed(network model.NetworkID, seq uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feed(network).followed = seq
}

// Head returns the number of the last change that the view holds.
func (v *View) Head(network model.NetworkID) (uint64, error) { return v.kv.Number(headKey(network)) }

// Changes visits a network's changes after after, in order, until visit returns
// false. It fails with ErrTrimmed where some are gone, or after is in the future.
func (v *View) Changes(network model.NetworkID, after uint64, visit func(Change) bool) error {
	head, err := v.Head(network)
	if err != nil || after == head {
		return err
	}
	seen := false
	err = v.scanChanges(network, after, func(ch Change) error {
		if !seen && ch.Seq != after+1 {
			return kv.StopUnless(false)
		}
		seen = true
		return kv.StopUnless(visit(ch))
	})
	if err == nil && !seen {
		return ErrTrimmed
	}
	return err
}

func (v *View) scanChanges(network model.NetworkID, after uint64, visit func(Change) error) error {
	var ch Change
	return v.kv.Scan(changesKey(network), changesKey(network).Number(after+1), func(k kv.Key, value []byte) error {
		if err := codec.Decode(value, &ch); err != nil {
			return err
		}
		ch.Seq = k.LastNumber()
		return visit(ch)
	})
}

// SeqBefore returns the position from which Changes gives what happened at t and
// later. It fails with ErrTrimmed where some of that may be gone. The zero time
// means all that is kept.
func (v *View) SeqBefore(network model.NetworkID, t time.Time) (uint64, error) {
	var trim trimMark
	if _, err := optional(&trim, v.kv.Load(trimKey(network), &trim)); err != nil {
		return 0, err
	}
	if trim.seq > 0 && !t.IsZero() && !t.After(trim.at) {
		return 0, ErrTrimmed
	}
	low := trim.seq
	high, err := v.Head(network)
	for err == nil && low < high {
		middle := low + (high-low+1)/2
		var ch Change
		err = v.kv.Load(changesKey(network).Number(middle), &ch)
		if ch.At.Before(t) {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low, err
}

// trimMark is the last change that was trimmed off a log.
type trimMark struct {
	seq uint64
	at  time.Time
}

func (m *trimMark) Code(c *codec.Codec) {
	codec.Number(c, &m.seq)
	codec.Time(c, &m.at)
}

func trimKey(network model.NetworkID) kv.Key { return kv.CounterKey("trimmed").Number(uint64(network)) }

func (tx *Tx) log(r *model.Record, ch Change) {
	ch.Record, ch.Host, ch.At = r.ID, r.Host, tx.now
	if ch.Kind != Deleted {
		ch.TextSize = r.TextSize()
	}
	seq := tx.kv.Increment(headKey(r.Network))
	tx.heads[r.Network] = seq
	tx.kv.Put(changesKey(r.Network).Number(seq), &ch)
}
