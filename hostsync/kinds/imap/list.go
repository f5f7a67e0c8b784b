package imap

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/emersion/go-imap/v2"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// maxMessages bounds the memory for one mailbox.
const maxMessages = 5_000_000

var wantedStatus = &imap.StatusOptions{NumMessages: true, UIDNext: true, UIDValidity: true}

// state changes whenever a mailbox's set of messages does: an arrival raises
// Next, and a removal without one lowers Count.
type state struct {
	Validity, Count uint32
	Next            imap.UID
}

// index is a mailbox's messages in the order of their UIDs, as last seen.
type index struct {
	State    state
	Messages []message
}

func (h *host) List(ctx context.Context, req source.Request) (source.Listing, error) {
	var boxes map[string]mailbox
	var states map[string]state
	err := h.Do(ctx, func(c *conn) (err error) {
		boxes, states, err = c.listWithStates()
		return err
	})
	if err != nil {
		return source.Listing{}, err
	}
	folders, sum, known := map[string][]source.Entry{}, sha256.New(), true
	for _, p := range slices.Sorted(maps.Keys(boxes)) {
		if p != "" {
			folders[source.Parent(p)] = append(folders[source.Parent(p)], source.Entry{Path: p, Dir: true, Skip: boxes[p].skip})
		}
		if boxes[p].selectable && boxes[p].skip == "" {
			_, _ = fmt.Fprintln(sum, p, states[p]) // a hash takes everything
			known = known && states[p].Next != 0
		}
	}
	listing := source.Listing{ReadDir: func(ctx context.Context, dir string) ([]source.Entry, error) {
		entries := slices.Clone(folders[dir])
		if !boxes[dir].selectable {
			return entries, nil
		}
		ix, err := h.currentIndex(ctx, dir, states[dir])
		for _, m := range ix.Messages {
			entries = append(entries, m.entry(dir, ix.State.Validity))
		}
		return entries, err
	}}
	if known {
		listing.Cursor = fmt.Sprintf("%x", sum.Sum(nil))
		listing.Unchanged = listing.Cursor == req.Since
	}
	return listing, nil
}

// listWithStates returns the mailboxes, and the state of each whose state the server tells.
func (c *conn) listWithStates() (map[string]mailbox, map[string]state, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.selected != "" {
		// STATUS may be stale for the selected mailbox. After EXAMINE, CLOSE expunges nothing.
		c.selected = ""
		if err := c.client.UnselectAndExpunge().Wait(); err != nil {
			return nil, nil, fmt.Errorf("closing the mailbox: %w", err) // without a kind, so that we connect anew
		}
	}
	var options *imap.ListOptions
	if c.client.Caps().Has(imap.CapListStatus) {
		options = &imap.ListOptions{ReturnStatus: wantedStatus, ReturnSpecialUse: c.client.Caps().Has(imap.CapSpecialUse)}
	}
	if err := c.listMailboxes(options); err != nil {
		return nil, nil, err
	}
	states := map[string]state{}
	for p, box := range c.mailboxes {
		status := box.status
		if status == nil && box.selectable && box.skip == "" {
			var err error
			status, err = c.client.Status(box.name, wantedStatus).Wait()
			if _, refused := errors.AsType[*imap.Error](err); err != nil && !refused {
				return nil, nil, err
			}
		}
		if status != nil && status.NumMessages != nil {
			states[p] = state{status.UIDValidity, *status.NumMessages, status.UIDNext}
		}
	}
	return c.mailboxes, states, nil
}

// currentIndex asks the server only for what the stored index lacks.
func (h *host) currentIndex(ctx context.Context, dir string, listed state) (index, error) {
	file := filepath.Join(h.cacheDir, fmt.Sprintf("%x.mailbox", sha256.Sum256([]byte(dir))))
	stored, _ := remote.Load[index](file)
	if listed.Next != 0 && stored.State == listed && stored.complete() {
		return stored, nil
	}
	var now index
	err := h.Do(ctx, func(c *conn) (err error) {
		now, err = c.update(dir, stored)
		return err
	})
	if err == nil {
		err = remote.Save(file, now)
	}
	return now, err
}

func (c *conn) update(dir string, stored index) (index, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, err := c.examine(dir)
	if err != nil {
		return index{}, err
	}
	ix := index{State: state{data.UIDValidity, data.NumMessages, data.UIDNext}}
	if data.NumMessages == 0 {
		return ix, nil
	}
	if data.NumMessages > maxMessages {
		return index{}, model.TooLarge.Errorf("the mailbox has over %d messages", maxMessages)
	}
	if stored.State.Validity == data.UIDValidity {
		ix.Messages = slices.Clone(stored.Messages)
	}
	if err := c.addArrivals(&ix); err != nil || ix.complete() {
		return ix, err
	}
	return ix, c.matchSearch(&ix)
}

func byUID(a, b message) int { return cmp.Compare(a.UID, b.UID) }

func (c *conn) addArrivals(ix *index) error {
	var last imap.UID
	if n := len(ix.Messages); n > 0 {
		last = ix.Messages[n-1].UID
	}
	arrived, err := c.describe(imap.UIDSet{{Start: last + 1}}, maxMessages)
	// A range up to * takes in the last message even where that is below its start.
	arrived = slices.DeleteFunc(arrived, func(m message) bool { return m.UID <= last })
	slices.SortFunc(arrived, byUID)
	ix.Messages = append(ix.Messages, arrived...)
	return err
}

// matchSearch makes the index have the messages that a search finds. It drops those
// that were removed, and adds those that a fetch has left out.
func (c *conn) matchSearch(ix *index) error {
	present, err := c.search(imap.SearchCriteria{})
	if err != nil {
		return err
	}
	ix.Messages = slices.DeleteFunc(ix.Messages, func(m message) bool { return !present.Contains(m.UID) })
	known := len(ix.Messages)
	for _, span := range present {
		for uid := span.Start; uid != 0 && uid <= span.Stop && len(ix.Messages) < maxMessages; uid++ {
			m := message{UID: uid, Size: -1}
			if _, found := slices.BinarySearchFunc(ix.Messages[:known], m, byUID); !found {
				ix.Messages = append(ix.Messages, m)
			}
		}
	}
	slices.SortFunc(ix.Messages, byUID)
	return nil
}

// complete reports whether the messages are as many as the state says. Those
// that came since do not count: they could make up for some that were removed.
func (ix index) complete() bool {
	count, _ := slices.BinarySearchFunc(ix.Messages, ix.State.Next, func(m message, uid imap.UID) int { return cmp.Compare(m.UID, uid) })
	return count == int(ix.State.Count)
}
