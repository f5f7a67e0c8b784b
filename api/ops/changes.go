package ops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

// ChangesInput names a page of a network's changes.
type ChangesInput struct {
	Since  string `json:"since,omitempty" doc:"An earlier result's next, or a date or RFC 3339 time; empty for all that is kept"`
	Prefix string `json:"prefix,omitempty"`
	Limit  int    `json:"limit,omitempty" range:"1-1000" default:"100"`
}

// ChangesResult is a page of changes, oldest first. Next is always set.
type ChangesResult struct {
	Changes []Change `json:"changes"`
	More    bool     `json:"more"`
	Next    string   `json:"next"`
}

// Change is what happened at one address.
type Change struct {
	Address string    `json:"address"`
	Change  string    `json:"change"`
	At      time.Time `json:"at"`
	MovedTo string    `json:"movedTo,omitempty"`
}

const changesCursor = "changes cursor"

// Changes returns what was created, modified, deleted or moved.
func (s *Finder) Changes(ctx context.Context, c Caller, in ChangesInput) (*ChangesResult, error) {
	p, err := s.parsePrefix(c, "see changes in", in.Prefix)
	if err != nil {
		return nil, err
	}
	v := s.store.View()
	defer v.Close()
	seq, since, err := s.position(v, c, in.Since)
	out := &ChangesResult{Changes: []Change{}}
	if err == nil {
		feed := changeFeed{v, s.store.Directory(), c, p, p.spellings(), since, s.firstSynced()}
		seq, err = feed.fill(ctx, out, seq, in.Limit)
	}
	if errors.Is(err, storage.ErrTrimmed) {
		err = model.Invalid.Errorf("since is too old: the changes from then are no longer kept; use `list` to catch up, and call again with the present time")
	}
	if err != nil {
		return nil, err
	}
	cursor := binary.BigEndian.AppendUint64(s.history(c), seq)
	if out.More && !since.IsZero() {
		// The time holds for its later pages, but not for what happens after them.
		cursor = binary.AppendVarint(cursor, since.UnixMicro())
	}
	out.Next = s.seal(changesCursor, cursor)
	s.auditLookup(c, "changes", place{}, in.Prefix)
	return out, nil
}

// history identifies the change log that a cursor points into.
func (s *Finder) history(c Caller) []byte {
	return binary.BigEndian.AppendUint64(binary.AppendUvarint(nil, uint64(c.Network)), s.store.Epoch())
}

// position returns the change after which to go on, and the time that was asked for, if any.
func (s *Finder) position(v *storage.View, c Caller, since string) (seq uint64, t time.Time, err error) {
	if t, err = parseTime("since", since); err == nil {
		seq, err = v.SeqBefore(c.Network, t)
		return seq, t, err
	}
	cursor, ok := s.unseal(changesCursor, since)
	if !ok {
		return 0, t, model.Invalid.Errorf("since must be the next of an earlier call, a date or an RFC 3339 time, not %.80q", since)
	}
	cursor, same := bytes.CutPrefix(cursor, s.history(c))
	if !same {
		return 0, t, storage.ErrTrimmed
	}
	if micro, n := binary.Varint(cursor[8:]); n > 0 {
		t = time.UnixMicro(micro)
	}
	return binary.BigEndian.Uint64(cursor), t, nil
}

// firstSynced returns a function that tells when a host's first sync ended, and
// asks each host only once.
func (s *Finder) firstSynced() func(model.HostID) time.Time {
	known := map[model.HostID]time.Time{}
	return func(host model.HostID) time.Time {
		if _, asked := known[host]; !asked {
			known[host] = s.syncer.Status(host).FirstSynced
		}
		return known[host]
	}
}

// changeFeed is a change log as one caller sees it.
type changeFeed struct {
	view      *storage.View
	directory *model.Directory
	caller    Caller
	prefix    prefix
	spellings []string
	// since is zero unless the caller asked from a time.
	since       time.Time
	firstSynced func(model.HostID) time.Time
}

func (f changeFeed) fill(ctx context.Context, out *ChangesResult, seq uint64, limit int) (uint64, error) {
	var failure error
	room := pageBytes(limit) - 2*entryBytes // The rest is for the cursor.
	limit = cmp.Or(limit, defaultLimit)
	err := f.view.Changes(f.caller.Network, seq, func(ch storage.Change) bool {
		change, err := f.show(ch)
		if failure = cmp.Or(err, ctx.Err()); failure != nil {
			return false
		}
		if change != nil {
			room -= entryBytes + encodedLen(change.Address) + encodedLen(change.MovedTo)
			out.More = len(out.Changes) == limit || room < 0 && len(out.Changes) > 0
			if out.More {
				return false
			}
			out.Changes = append(out.Changes, *change)
		}
		seq = ch.Seq
		return true
	})
	return seq, cmp.Or(err, failure)
}

// show returns a change as the caller sees it, or nil. A move with one end out
// of sight is a creation or a deletion.
func (f changeFeed) show(ch storage.Change) (*Change, error) {
	host := f.directory.Host(ch.Host)
	if ch.Kind == storage.Revised || model.IsPart(ch.Path) || host == nil || !f.prefix.hasHost(host) || !f.under(ch.Path) && !f.under(ch.MovedTo) {
		return nil, nil
	}
	if old, err := f.wasThereBefore(host, ch); old || err != nil {
		return nil, err
	}
	from, fromErr := f.visible(host, ch.Path)
	to, toErr := f.visible(host, ch.MovedTo)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	out := &Change{Address: from, Change: ch.Kind.String(), At: shown(ch.At), MovedTo: to}
	switch {
	case (from == "" || !f.under(ch.Path)) && (to == "" || !f.under(ch.MovedTo)):
		return nil, nil
	case from == "":
		out.Address, out.Change, out.MovedTo = to, storage.Created.String(), ""
	case ch.Kind == storage.Moved && to == "":
		out.Change = storage.Deleted.String()
	}
	return out, nil
}

// wasThereBefore reports whether a change is only a host's first sync finding a
// file that is older than the time asked for. A document that has changed again
// no longer tells its earlier age, and its later change speaks for it.
func (f changeFeed) wasThereBefore(host *model.Host, ch storage.Change) (bool, error) {
	if f.since.IsZero() || ch.Kind != storage.Created || host.Kind == model.Pad {
		return false, nil
	}
	if ended := f.firstSynced(host.ID); !ended.IsZero() && ch.At.After(ended) {
		return false, nil
	}
	r, err := f.view.Record(ch.Record)
	return r == nil || r.Modified.Before(f.since) || r.Modified.After(ch.At) && r.SyncedAt.After(ch.At), err
}

func (f changeFeed) under(path string) bool {
	return path != "" && slices.ContainsFunc(f.spellings, func(start string) bool { return strings.HasPrefix(path, start) })
}

// visible returns the address of path, or "" if the caller may not know of it.
func (f changeFeed) visible(host *model.Host, path string) (string, error) {
	if path == "" || !f.caller.Allows(model.Search, host.Space(path)) {
		return "", nil
	}
	if known, err := f.view.Knows(host.ID, path); !known {
		return "", err
	}
	return f.directory.Address(host.ID, path), nil
}
