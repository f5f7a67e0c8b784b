package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"time"
)

// Digest is the SHA-256 of a document's bytes.
type Digest [sha256.Size]byte

// BlobKey names a blob by its network, the bytes it came from and its extractor.
type BlobKey [16]byte

// IsZero reports whether the key names nothing.
func (k BlobKey) IsZero() bool { return k == BlobKey{} }

// Record is the catalog's entry for one document.
type Record struct {
	ID      RecordID
	Network NetworkID
	Host    HostID
	// Folder is that of the record's Space. The store sets it.
	Folder string
	Path   string

	// Title is the document's own, if it has one; see Name.
	Title    string
	Mime     string
	Size     int64
	Modified time.Time
	SyncedAt time.Time
	// Fields are what extraction found besides the text, such as a mail's sender.
	Fields Fields

	// Digest is of the bytes. A Partial document was not fetched whole, and its
	// digest is of its start, size and time: enough to know it after a move.
	Digest  Digest
	Partial bool
	// Version is the host's own mark of these bytes.
	Version string
	// KeptTag, if not empty, is the random etag of a text in parts. Otherwise it is the
	// etag that these bytes had as a Partial document, before we moved or restored them
	// and so changed what it was made from.
	KeptTag string

	// Extractor read the text, and Reason says why there is none. It starts with
	// no-text, encrypted, too-large or failed.
	Extractor string
	Reason    string
	// Expected says that a document of this type should have text.
	Expected bool
	// Textual says that the bytes themselves are text, which may be edited.
	Textual bool
	// MimeGiven says that a writer named the type, which then outranks detection.
	MimeGiven bool
	// Kept says that the host kept originals when the record was made.
	Kept bool

	// Text is what is searched and read, and is zero where Reason is set.
	Text BlobKey
	// Source is the original bytes, where the store holds them. For plain UTF-8
	// it is the same blob as Text.
	Source BlobKey

	// MaskTag is set where secrets were masked in the text or the bytes. It is random,
	// and serves as the etag, since a guess at a password can be checked against a digest.
	MaskTag string
	// MaskedSource is the bytes of such a document with their secrets masked. It is
	// zero where they cannot be, and for plain UTF-8 the same blob as Text.
	MaskedSource BlobKey
	// MaskedSize is the size of a masked text file without its secrets, since the real
	// one tells how long they are.
	MaskedSize int64

	Membership
}

// Blobs lists every blob that the record may name. Some are zero, or the same.
func (r *Record) Blobs() []BlobKey { return []BlobKey{r.Source, r.Text, r.MaskedSource} }

// Space returns the space that the record lies in.
func (r *Record) Space() Space { return Space{Host: r.Host, Folder: r.Folder} }

// Name is the document's own title, or else its file name.
func (r *Record) Name() string { return cmp.Or(r.Title, path.Base(r.Path)) }

// HasText reports whether more than the name is searchable.
func (r *Record) HasText() bool { return !r.Text.IsZero() }

// TextSize estimates the bytes of the record's text by those of its file.
func (r *Record) TextSize() int64 {
	if !r.HasText() {
		return 0
	}
	return r.Size
}

// LacksText reports whether the document should have text, and has none.
func (r *Record) LacksText() bool { return r.Expected && !r.HasText() }

// Masked reports whether the document has secrets, which agents do not get.
func (r *Record) Masked() bool { return r.MaskTag != "" }

// ShownSource is the stored bytes that an agent may get, or zero.
func (r *Record) ShownSource() BlobKey {
	if r.Masked() {
		return r.MaskedSource
	}
	return r.Source
}

// ShownSize is the size that an agent may get.
func (r *Record) ShownSize() int64 { return cmp.Or(r.MaskedSize, r.Size) }

// ComparedText is the blob by which two states of a document are compared, or zero. It
// is the source where that is text, since extraction can hide a change.
func (r *Record) ComparedText() BlobKey {
	if r.Textual && !r.ShownSource().IsZero() && (r.HasText() || r.Masked()) {
		return r.ShownSource()
	}
	return r.Text
}

// Content names the bytes, or is "" where they were never fetched whole or may be masked.
func (r *Record) Content() string {
	if r.Partial || r.Masked() || r.InParts() {
		return ""
	}
	return "sha256:" + hex.EncodeToString(r.Digest[:])
}

// ETag changes when the bytes do.
func (r *Record) ETag() string {
	if r.KeptTag != "" && !r.Masked() {
		return r.KeptTag
	}
	if r.Masked() {
		return r.MaskTag
	}
	sum := r.Digest
	if r.Partial {
		sum = sha256.Sum256(append(sum[:], r.Version...))
	}
	return hex.EncodeToString(sum[:10])
}

// Stamp is the part of a record that lists and rescans need.
type Stamp struct {
	// Path is not stored in the stamp: it is its key.
	Path                     string
	ID                       RecordID
	Version, Mime, Extractor string
	Kept, Masked             bool
	Membership
}

// Stamp returns the record's stamp.
func (r *Record) Stamp() Stamp {
	return Stamp{Path: r.Path, ID: r.ID, Version: r.Version, Mime: r.Mime, Extractor: r.Extractor, Kept: r.Kept, Masked: r.Masked(), Membership: r.Membership}
}

// Forward is what a deleted or moved document leaves at its address.
type Forward struct {
	// Path is not stored in the forward: it is its key.
	Path string
	ID   RecordID
	// MovedTo is the path that the document went to, and "" after a delete.
	MovedTo string
	Digest  Digest
	At      time.Time
}

// VersionLife is how long an earlier state of a document is kept.
const VersionLife = 30 * 24 * time.Hour
