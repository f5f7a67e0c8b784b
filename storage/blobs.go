package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"

	"inseam/storage/blob"
	"inseam/storage/model"
)

// TextKey names what an extractor made of the bytes with this digest.
func TextKey(network model.NetworkID, digest model.Digest, extractor string) model.BlobKey {
	sum := sha256.Sum256(newKey(keyBlob).number(uint64(network)).bytes(digest[:]).text(extractor))
	return model.BlobKey(sum[:len(model.BlobKey{})])
}

// SourceKey names the bytes themselves, which are packed by PackSource.
func SourceKey(network model.NetworkID, digest model.Digest) model.BlobKey {
	return TextKey(network, digest, "")
}

// maxText is the most text that one document gives.
const maxText = 64 << 20

// PackSource packs original bytes: as text if they are, so that one blob serves
// a plain text file as both its source and its text.
func PackSource(data []byte) blob.Packed {
	if len(data) <= maxText && utf8.Valid(data) {
		return blob.PackText(data, blob.Label{})
	}
	return blob.PackBytes(data)
}

func headOf(k model.BlobKey) key         { return newKey(keyBlob).bytes(k[:]) }
func blockOf(k model.BlobKey, n int) key { return headOf(k).number(uint64(n)) }

// Blob opens a blob, for as long as the view is open. A missing or damaged one
// is an error that wraps blob.ErrDamaged.
func (v *View) Blob(k model.BlobKey) (*blob.Reader, error) {
	head, err := v.blobPart(headOf(k))
	if err != nil {
		return nil, err
	}
	return blob.Open(head, func(n int) ([]byte, error) { return v.blobPart(blockOf(k, n)) })
}

// BlobBytes returns the whole of a blob.
func (v *View) BlobBytes(k model.BlobKey) ([]byte, error) {
	reader, err := v.Blob(k)
	if err != nil {
		return nil, err
	}
	return reader.Bytes()
}

func (v *View) blobPart(k key) ([]byte, error) {
	value, err := v.get(k)
	if errors.Is(err, model.NotFound) {
		return nil, fmt.Errorf("a part is missing: %w", blob.ErrDamaged)
	}
	return value, err
}

// stageSize is the most of a blob that goes into its record's transaction.
const stageSize = 256 << 10

// Claim keeps a blob from being swept between the look that finds it, or the
// write that stores it, and the commit of whatever names it.
type Claim struct {
	Key model.BlobKey
	// Stored says that the store has the blob already.
	Stored bool

	store *Store
	rest  *blob.Packed
	first int // the number of the first block in rest
}

// Claim claims a blob, which need not exist. The caller releases it.
func (s *Store) Claim(k model.BlobKey) *Claim {
	c := &Claim{Key: k, store: s}
	if doomed := s.claims.add(k); !doomed {
		_, err := Look(s, func(v *View) ([]byte, error) { return v.get(headOf(k)) })
		c.Stored = err == nil
	}
	return c
}

// Stage gives the claim its content. Most of a large blob is committed at once;
// the rest waits for Tx.PutBlob. The blob exists only once its head does.
func (c *Claim) Stage(ctx context.Context, priority Priority, packed blob.Packed) error {
	c.rest = &packed
	if c.Size() <= stageSize {
		return nil
	}
	err := CommitEach(ctx, c.store, priority, packed.Blocks, func(tx *Tx, block []byte) error {
		tx.set(blockOf(c.Key, c.first), block)
		c.first++
		return nil
	})
	packed.Blocks = nil
	return err
}

// Size is how many bytes wait for Tx.PutBlob.
func (c *Claim) Size() int {
	if c.rest == nil {
		return 0
	}
	size := len(c.rest.Head)
	for _, block := range c.rest.Blocks {
		size += len(block)
	}
	return size
}

// Release ends the claim.
func (c *Claim) Release() { c.store.claims.remove(c.Key) }

// PutBlob stores what was staged for a claim, if anything was.
func (tx *Tx) PutBlob(c *Claim) {
	if c.rest == nil {
		return
	}
	for i, block := range c.rest.Blocks {
		tx.set(blockOf(c.Key, c.first+i), block)
	}
	tx.set(headOf(c.Key), c.rest.Head)
}

// claims settles the race between writers and the sweep: a blob claimed at any
// time during a sweep is spared, and one that the sweep took first counts as
// missing, so that its claimant stores it again.
type claims struct {
	mu   sync.Mutex
	held map[model.BlobKey]int
	// fate is nil between sweeps. It has true for doomed, false for spared.
	fate map[model.BlobKey]bool
}

func (c *claims) add(k model.BlobKey) (doomed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[k]++
	if c.fate != nil && !c.fate[k] {
		c.fate[k] = false
	}
	return c.fate[k]
}

func (c *claims) remove(k model.BlobKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held[k]--; c.held[k] <= 0 {
		delete(c.held, k)
	}
}

func (c *claims) beginSweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fate = map[model.BlobKey]bool{}
	for k := range c.held {
		c.fate[k] = false
	}
}

func (c *claims) endSweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fate = nil
}

// doom reports whether the sweep may take k.
func (c *claims) doom(k model.BlobKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, decided := c.fate[k]; !decided {
		c.fate[k] = true
	}
	return c.fate[k]
}
