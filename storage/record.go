package storage

import "inseam/storage/model"

// The stored forms of the catalog's values.
type (
	storedRecord  model.Record
	storedStamp   model.Stamp
	storedForward model.Forward
)

func (r *storedRecord) fields(c *codec) {
	r.fixedFields(c)
	r.taggedFields(c)
}

// taggedFields is where a record gets a new field: one line, with the next tag.
// Tags from 64 on are a Version's.
func (r *storedRecord) taggedFields(c *codec) {
	tagged(c, 1, &r.Fields, text)
}

func (r *storedRecord) fixedFields(c *codec) {
	number(c, &r.ID)
	number(c, &r.Network)
	number(c, &r.Host)
	number(c, &r.Size)
	for _, s := range [...]*string{&r.Folder, &r.Path, &r.Title, &r.Mime, &r.Version, &r.Extractor, &r.Reason} {
		c.text(s)
	}
	c.time(&r.Modified)
	c.time(&r.SyncedAt)
	shared := c.writing && r.Source == r.Text
	c.flags(&r.Partial, &r.Expected, &r.Textual, &r.MimeGiven, &r.Kept, &shared)
	c.array(r.Digest[:])
	c.array(r.Text[:])
	if !shared {
		c.array(r.Source[:])
	} else if !c.writing {
		r.Source = r.Text
	}
}

func (s *storedStamp) fields(c *codec) {
	number(c, &s.ID)
	c.text(&s.Version)
	c.text(&s.Mime)
	c.text(&s.Extractor)
	c.flags(&s.Kept)
}

func (f *storedForward) fields(c *codec) {
	number(c, &f.ID)
	c.text(&f.MovedTo)
	c.array(f.Digest[:])
	c.time(&f.At)
}
