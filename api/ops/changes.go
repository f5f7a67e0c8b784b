package ops

import (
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
	seq, err := s.position(v, c, in.Since)
	out := &ChangesResult{Changes: []Change{}}
	if err == nil {
		feed := changeFeed{v, s.store.Directory(), c, p, p.spellings()}
		seq, err = feed.fill(ctx, out, seq, cmp.Or(in.Limit, defaultLimit))
	}
	if errors.Is(err, storage.ErrTrimmed) {
		err = model.Invalid.Errorf("since is too old: the changes from then are no longer kept; use `list` to catch up, and call again with the present time")
	}
	if err != nil {
		return nil, err
	}
	out.Next = s.seal(changesCursor, binary.BigEndian.AppendUint64(s.history(c), seq))
	s.auditLookup(c, "changes", place{}, in.Prefix)
	return out, nil
}

// history identifies the change log that a cursor points into.
func (s *Finder) history(c Caller) []byte {
	return binary.BigEndian.AppendUint64(binary.AppendUvarint(nil, uint64(c.Network)), s.store.Epoch())
}

func (s *Finder) position(v *storage.View, c Caller, since string) (uint64, error) {
	if t, err := parseTime("since", since); err == nil {
		return v.SeqBefore(c.Network, t)
	}
	cursor, ok := s.unseal(changesCursor, since)
	if !ok {
		return 0, model.Invalid.Errorf("since must be the next of an earlier call, a date or an RFC 3339 time, not %.80q", since)
	}
	seq, same := strings.CutPrefix(string(cursor), string(s.history(c)))
	if !same {
		return 0, storage.ErrTrimmed
	}
	return binary.BigEndian.Uint64([]byte(seq)), nil
}

// changeFeed is a change log as one caller sees it.
type changeFeed struct {
	view      *storage.View
	directory *storage.Directory
	caller    Caller
	prefix    prefix
	spellings []string
}

func (f changeFeed) fill(ctx context.Context, out *ChangesResult, seq uint64, limit int) (uint64, error) {
	var failure error
	err := f.view.Changes(f.caller.Network, seq, func(ch storage.Change) bool {
		change, err := f.show(ch)
		if failure = cmp.Or(err, ctx.Err()); failure != nil {
			return false
		}
		if change != nil {
			out.More = len(out.Changes) == limit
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
	if ch.Kind == storage.Revised || host == nil || !f.prefix.hasHost(host) || !f.under(ch.Path) && !f.under(ch.MovedTo) {
		return nil, nil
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
