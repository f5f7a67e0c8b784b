package storage

import (
	"inseam/storage/codec"
	"inseam/storage/model"
)

// The stored forms of the catalog's values.
type (
	storedRecord  model.Record
	storedStamp   model.Stamp
	storedForward model.Forward
)

func (r *storedRecord) Code(c *codec.Codec) {
	r.fixedFields(c)
	r.taggedFields(c)
}

// taggedFields is where a record gets a new field: one line, with the next tag.
// Tags from 64 on are a Version's.
func (r *storedRecord) taggedFields(c *codec.Codec) {
	codec.Tagged(c, 1, &r.Fields, codec.Text)
	codec.Tagged(c, 2, &r.MaskTag, codec.Text)
	codec.Tagged(c, 3, &r.MaskedSource, blobKey)
	codec.Tagged(c, 4, &r.KeptTag, codec.Text)
	codec.Tagged(c, 5, &r.MaskedSize, codec.Number)
	codec.Tagged(c, 6, &r.Membership, membership)
}

func membership(c *codec.Codec, m *model.Membership) {
	codec.Number(c, &m.Within)
	codec.Flags(c, &m.HasMembers)
	codec.Number(c, &m.Hidden)
}

func blobKey(c *codec.Codec, k *model.BlobKey) { codec.Array(c, k[:]) }

func (r *storedRecord) fixedFields(c *codec.Codec) {
	codec.Number(c, &r.ID)
	codec.Number(c, &r.Network)
	codec.Number(c, &r.Host)
	codec.Number(c, &r.Size)
	for _, s := range [...]*string{&r.Folder, &r.Path, &r.Title, &r.Mime, &r.Version, &r.Extractor, &r.Reason} {
		codec.Text(c, s)
	}
	codec.Time(c, &r.Modified)
	codec.Time(c, &r.SyncedAt)
	shared := c.Writing() && r.Source == r.Text
	codec.Flags(c, &r.Partial, &r.Expected, &r.Textual, &r.MimeGiven, &r.Kept, &shared)
	codec.Array(c, r.Digest[:])
	codec.Array(c, r.Text[:])
	if !shared {
		codec.Array(c, r.Source[:])
	} else if !c.Writing() {
		r.Source = r.Text
	}
}

func (s *storedStamp) Code(c *codec.Codec) {
	codec.Number(c, &s.ID)
	codec.Text(c, &s.Version)
	codec.Text(c, &s.Mime)
	codec.Text(c, &s.Extractor)
	codec.Flags(c, &s.Kept, &s.Masked)
	codec.Tagged(c, 1, &s.Membership, membership)
}

func (f *storedForward) Code(c *codec.Codec) {
	codec.Number(c, &f.ID)
	codec.Text(c, &f.MovedTo)
	codec.Array(c, f.Digest[:])
	codec.Time(c, &f.At)
}
