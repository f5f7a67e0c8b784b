package storage

import (
	"crypto/sha256"
	"unicode/utf8"

	"inseam/storage/blob"
	"inseam/storage/blobstore"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// TextKey names what an extractor made of the bytes with this digest.
func TextKey(network model.NetworkID, digest model.Digest, extractor string) model.BlobKey {
	sum := sha256.Sum256(kv.NewKey(kv.Blob).Number(uint64(network)).Bytes(digest[:]).Text(extractor))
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

// Blob opens a blob, for as long as the view is open. A missing or damaged one
// is an error that wraps blob.ErrDamaged.
func (v *View) Blob(k model.BlobKey) (*blob.Reader, error) { return blobstore.Open(v.kv, k) }

// BlobBytes returns the whole of a blob.
func (v *View) BlobBytes(k model.BlobKey) ([]byte, error) {
	reader, err := v.Blob(k)
	if err != nil {
		return nil, err
	}
	return reader.Bytes()
}

// Claim keeps a blob from being swept until whatever names it is committed. To
// store a blob, claim it, stage it unless it is Stored, and call Tx.PutBlob.
type Claim = blobstore.Claim

// Claim claims a blob, which need not exist. The caller releases it.
func (s *Store) Claim(k model.BlobKey) *Claim { return s.blobs.Claim(k) }

// PutBlob stores what was staged for a claim, if anything was.
func (tx *Tx) PutBlob(c *Claim) { blobstore.Put(tx.kv, c) }
