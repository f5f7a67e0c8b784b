// Package blobstore keeps blobs in the database. A blob is a head under its key, and
// blocks under their hashes, so the versions of a document share the blocks that they
// have in common. Blocks are durable no later than a head that names them, and only
// Sweep removes either.
package blobstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"inseam/storage/blob"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// stageSize is the most of a blob's blocks that go into its record's transaction.
const stageSize = 256 << 10

// Store stores and sweeps the blobs of one database.
type Store struct {
	db     *kv.DB
	claims claims
}

// New returns the store of db's blobs. A database has only one.
func New(db *kv.DB) *Store { return &Store{db: db, claims: claims{held: map[model.BlobKey]int{}}} }

func headKey(k model.BlobKey) kv.Key     { return kv.NewKey(kv.Blob).Bytes(k[:]) }
func blockKey(hash model.BlobKey) kv.Key { return kv.NewKey(kv.Block).Bytes(hash[:]) }

// Open opens a blob, for as long as the view is open. A missing or damaged one is
// an error that wraps blob.ErrDamaged.
func Open(v *kv.View, k model.BlobKey) (*blob.Reader, error) {
	head, err := part(v, headKey(k))
	if err != nil {
		return nil, err
	}
	return blob.Open(head, func(n int, hash model.BlobKey) ([]byte, error) {
		if hash.IsZero() {
			return part(v, headKey(k).Number(uint64(n)))
		}
		return part(v, blockKey(hash))
	})
}

func part(v *kv.View, k kv.Key) ([]byte, error) {
	value, err := v.Get(k)
	if errors.Is(err, model.NotFound) || errors.Is(err, model.ErrDamaged) {
		return nil, fmt.Errorf("%w: a part is missing or fails its checksum", blob.ErrDamaged)
	}
	return value, err
}

// Discard removes a damaged blob's head, so that its next claimant stores it again.
func Discard(tx *kv.Tx, k model.BlobKey) { tx.Delete(headKey(k)) }

// Claim keeps a blob from being swept between the look that finds it, or the
// write that stores it, and the commit of whatever names it.
type Claim struct {
	Key model.BlobKey
	// Stored says that the store has the blob already.
	Stored bool

	store *Store
	held  []model.BlobKey
	// head and blocks wait for Put.
	head   []byte
	blocks []blob.Block
}

// Claim claims a blob, which need not exist. The caller releases it.
func (s *Store) Claim(k model.BlobKey) *Claim {
	c := &Claim{Key: k, store: s}
	if c.hold(k) {
		v := s.db.View()
		defer v.Close()
		_, err := v.Get(headKey(k))
		c.Stored = err == nil
	}
	return c
}

// hold keeps a head or a block from being swept, unless it is too late for that.
func (c *Claim) hold(k model.BlobKey) (inTime bool) {
	c.held = append(c.held, k)
	return c.store.claims.add(k)
}

// Stage gives the claim its content. Most of a large blob is committed at once;
// the rest waits for Put. The blob exists only once its head does.
//
// Only a sync's blobs get a word filter. Any change to a text changes all of its
// filter, so the versions that agents leave could not share theirs.
func (c *Claim) Stage(ctx context.Context, priority kv.Priority, packed blob.Packed) error {
	var blocks []blob.Block
	c.head, blocks = packed.Values(priority == kv.Bulk)
	c.blocks = c.missing(blocks)
	if c.Size() <= stageSize {
		return nil
	}
	blocks, c.blocks = c.blocks, nil
	return kv.CommitEach(ctx, c.store.db, priority, blocks, func(tx *kv.Tx, b blob.Block) error {
		tx.Set(blockKey(b.Hash), b.Data)
		return nil
	})
}

// missing holds each block, and returns those of which the store has no sound copy.
func (c *Claim) missing(blocks []blob.Block) (missing []blob.Block) {
	inTime := make(map[model.BlobKey]bool, len(blocks))
	for _, b := range blocks {
		inTime[b.Hash] = c.hold(b.Hash)
	}
	v := c.store.db.View()
	defer v.Close()
	for _, b := range blocks {
		if held, first := inTime[b.Hash]; first {
			delete(inTime, b.Hash)
			if stored, _ := v.Get(blockKey(b.Hash)); !held || !bytes.Equal(stored, b.Data) {
				missing = append(missing, b)
			}
		}
	}
	return missing
}

// Size is how many bytes wait for Put.
func (c *Claim) Size() int {
	size := len(c.head)
	for _, b := range c.blocks {
		size += len(b.Data)
	}
	return size
}

// Put stores what was staged for a claim, if anything was.
func Put(tx *kv.Tx, c *Claim) {
	for _, b := range c.blocks {
		tx.Set(blockKey(b.Hash), b.Data)
	}
	if c.head != nil {
		tx.Set(headKey(c.Key), c.head)
	}
}

// Release ends the claim.
func (c *Claim) Release() {
	c.store.claims.remove(c.held)
	c.held = nil
}
