package imap

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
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
		boxes, states, err = c.survey()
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

// survey returns the mailboxes, and the state of each whose state the server tells.
func (c *conn) survey() (map[string]mailbox, map[string]state, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.selected != "" {
		// STATUS may be stale for the selected mailbox. After EXAMINE, CLOSE expunges nothing.
		c.selected = ""
		if err := c.client.UnselectAndExpunge().Wait(); err != nil {
			return nil, nil, fmt.Errorf("closing the mailbox: %w", err)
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
func (h *host) currentIndex(ctx context.Context, dir string, surveyed state) (index, error) {
	file := filepath.Join(h.cacheDir, fmt.Sprintf("%x.mailbox", sha256.Sum256([]byte(dir))))
	stored := loadIndex(file)
	if surveyed.Next != 0 && stored.State == surveyed && stored.complete() {
		return stored, nil
	}
	var now index
	err := h.Do(ctx, func(c *conn) (err error) {
		now, err = c.update(dir, stored)
		return err
	})
	if err == nil {
		err = now.save(file)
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
	var present []message
	if stored.State.Validity == data.UIDValidity && len(stored.Messages) > 0 {
		ix.Messages = slices.Clone(stored.Messages)
		if err := c.addArrivals(&ix); err != nil || ix.complete() {
			return ix, err
		}
		if err := c.dropRemoved(&ix); err != nil || ix.complete() {
			return ix, err
		}
		present, ix.Messages = ix.Messages, nil
	}
	err = c.addArrivals(&ix)
	// A fetch may leave out what the server cannot read just now, and still end in OK.
	ix.Messages = append(ix.Messages, present...)
	slices.SortStableFunc(ix.Messages, byUID)
	ix.Messages = slices.CompactFunc(ix.Messages, func(a, b message) bool { return a.UID == b.UID })
	return ix, err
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

func (c *conn) dropRemoved(ix *index) error {
	found, err := c.client.UIDSearch(&imap.SearchCriteria{}, nil).Wait()
	if err != nil {
		return refusal(err)
	}
	present, _ := found.All.(imap.UIDSet)
	ix.Messages = slices.DeleteFunc(ix.Messages, func(m message) bool { return !present.Contains(m.UID) })
	return nil
}

// complete reports whether the messages are as many as the state says. Those
// that came since do not count: they could make up for some that were removed.
func (ix index) complete() bool {
	count, _ := slices.BinarySearchFunc(ix.Messages, ix.State.Next, func(m message, uid imap.UID) int { return cmp.Compare(m.UID, uid) })
	return count == int(ix.State.Count)
}

// loadIndex returns an empty index in place of one that is missing or damaged.
func loadIndex(file string) (ix index) {
	data, err := os.Open(file)
	if err != nil {
		return index{}
	}
	if errors.Join(gob.NewDecoder(data).Decode(&ix), data.Close()) != nil {
		return index{}
	}
	return ix
}

func (ix index) save(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return remote.Explain(err)
	}
	out, err := os.Create(file)
	if err != nil {
		return remote.Explain(err)
	}
	return remote.Explain(errors.Join(gob.NewEncoder(out).Encode(ix), out.Close()))
}
