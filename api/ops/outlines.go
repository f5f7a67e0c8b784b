package ops

import (
	"context"
	"sync"

	"inseam/indexer/extract"
	"inseam/indexer/outline"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// outlineCacheBytes bounds the outlines that are kept, and sectionBytes is what
	// a section takes besides its title.
	outlineCacheBytes = 16 << 20
	sectionBytes      = 80
	// An outline of a text up to smallText is made sooner than it is worth keeping.
	smallText = 64 << 10
)

// outlineCache keeps the outlines of long texts, so that a read of one part does
// not go through the whole each time. A blob never changes, so none goes stale.
type outlineCache struct {
	mu    sync.Mutex
	kept  map[outlineKey]*outline.Outline
	bytes int
}

type outlineKey struct {
	text model.BlobKey
	mime string
}

func (c *outlineCache) get(key outlineKey) *outline.Outline {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept[key]
}

// put makes room by dropping outlines at random.
func (c *outlineCache) put(key outlineKey, o *outline.Outline) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept[key] != nil {
		return
	}
	c.bytes += outlineBytes(o)
	for other, dropped := range c.kept {
		if c.bytes <= outlineCacheBytes {
			break
		}
		c.bytes -= outlineBytes(dropped)
		delete(c.kept, other)
	}
	c.kept[key] = o
}

func outlineBytes(o *outline.Outline) int {
	size := 4 * sectionBytes
	for _, section := range o.Sections {
		size += sectionBytes + len(section.Title)
	}
	for _, definition := range o.Definitions {
		size += sectionBytes + len(definition.Name)
	}
	return size
}

// outline returns the sections of a record's text.
func (s *Reader) outline(ctx context.Context, r *model.Record, text *storage.Text) (*outline.Outline, error) {
	if syntax := outline.SyntaxOf(r.Mime); syntax == outline.Plain || syntax == outline.Delimited || text.Size() > extract.MaxText {
		return new(outline.Outline), nil
	}
	if text.Size() <= smallText {
		return makeOutline(r, text)
	}
	key := outlineKey{text.Key, r.Mime}
	if o := s.outlines.get(key); o != nil {
		return o, nil
	}
	release, err := s.wholeTexts.Take(ctx, text.Size())
	if err != nil {
		return nil, err
	}
	defer release()
	if o := s.outlines.get(key); o != nil {
		return o, nil // Another call made it while this one waited.
	}
	o, err := makeOutline(r, text)
	if err == nil {
		s.outlines.put(key, o)
	}
	return o, err
}

func makeOutline(r *model.Record, text *storage.Text) (*outline.Outline, error) {
	all, err := text.Range(0, text.Size())
	if err != nil {
		return nil, err
	}
	o := outline.Of(r.Mime, all, text.Label())
	return &outline.Outline{Sections: o.Sections, OnlyPages: o.OnlyPages, Definitions: o.Definitions}, nil
}
