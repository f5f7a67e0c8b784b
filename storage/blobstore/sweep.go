package blobstore

import (
	"context"
	"slices"
	"sync"

	"inseam/storage/blob"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// Set is a set of blobs' keys, or of blocks' hashes.
type Set map[model.BlobKey]bool

// Sweep removes the blobs that are neither claimed nor among those that named
// returns, and then the blocks that no blob has. Only one runs at a time.
func (s *Store) Sweep(ctx context.Context, named func() (Set, error)) error {
	s.claims.beginSweep()
	defer s.claims.endSweep()
	live, err := named()
	if err != nil {
		return err
	}
	if err := s.removeOthers(ctx, kv.Blob, live); err != nil {
		return err
	}
	live, orphans, err := s.liveBlocks(ctx)
	if err != nil {
		return err
	}
	if err := kv.CommitEach(ctx, s.db, kv.Control, orphans, func(tx *kv.Tx, k kv.Key) error { tx.Delete(k); return nil }); err != nil {
		return err
	}
	return s.removeOthers(ctx, kv.Block, live)
}

const keySize = 1 + len(model.BlobKey{})

// removeOthers removes the heads, or the blocks, that are neither live nor claimed.
func (s *Store) removeOthers(ctx context.Context, kind byte, live Set) error {
	var dead []model.BlobKey
	v := s.db.View()
	err := v.Keys(kv.NewKey(kind), func(k kv.Key) error {
		if len(k) == keySize && !live[model.BlobKey(k[1:])] {
			dead = append(dead, model.BlobKey(k[1:]))
		}
		return ctx.Err()
	})
	v.Close()
	if err != nil {
		return err
	}
	return kv.CommitEach(ctx, s.db, kv.Control, dead, func(tx *kv.Tx, k model.BlobKey) error {
		if s.claims.take(k) {
			tx.Delete(kv.NewKey(kind).Bytes(k[:]))
		}
		return nil
	})
}

// liveBlocks returns the blocks that the heads name. It also returns the blocks of
// format 1, which follow their head, where that is gone or was stored anew.
func (s *Store) liveBlocks(ctx context.Context) (live Set, orphans []kv.Key, err error) {
	v := s.db.View()
	defer v.Close()
	live = Set{}
	var owner model.BlobKey
	err = v.Scan(kv.NewKey(kv.Blob), nil, func(k kv.Key, value []byte) error {
		if len(k) > keySize {
			if model.BlobKey(k[1:]) != owner {
				orphans = append(orphans, slices.Clone(k))
			}
		} else if r, err := blob.Open(value, nil); err == nil {
			for hash := range r.Hashes() {
				live[hash] = true
				if hash.IsZero() {
					owner = model.BlobKey(k[1:])
				}
			}
		}
		return ctx.Err()
	})
	return live, orphans, err
}

// claims settles the race between writers and the sweep. What is claimed at any time
// during a sweep is spared, and what the sweep took first counts as missing, so that
// its claimant stores it again.
type claims struct {
	mu   sync.Mutex
	held map[model.BlobKey]int
	// taken is nil between sweeps. It has true for taken, and false for spared.
	taken Set
}

func (c *claims) add(k model.BlobKey) (inTime bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[k]++
	if c.taken != nil && !c.taken[k] {
		c.taken[k] = false
	}
	return !c.taken[k]
}

func (c *claims) remove(keys []model.BlobKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, k := range keys {
		c.held[k]--
		if c.held[k] == 0 {
			delete(c.held, k)
		}
	}
}

func (c *claims) beginSweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken = Set{}
	for k := range c.held {
		c.taken[k] = false
	}
}

func (c *claims) endSweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken = nil
}

// take reports whether the sweep may remove k.
func (c *claims) take(k model.BlobKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, decided := c.taken[k]; !decided {
		c.taken[k] = true
	}
	return c.taken[k]
}
