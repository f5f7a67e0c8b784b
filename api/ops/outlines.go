package ops

import (
	"context"
	"math"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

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
	kept  *lru.Cache[outlineKey, *outline.Outline]
	bytes atomic.Int64
}

type outlineKey struct {
	text model.BlobKey
	mime string
}

func newOutlineCache() *outlineCache {
	c := new(outlineCache)
	// It is bounded by bytes and not by count, and fails only on a size below 1.
	c.kept, _ = lru.NewWithEvict(math.MaxInt, func(_ outlineKey, o *outline.Outline) { c.bytes.Add(-outlineBytes(o)) })
	return c
}

// put makes room by dropping the outlines that were used longest ago.
func (c *outlineCache) put(key outlineKey, o *outline.Outline) {
	if known, _ := c.kept.ContainsOrAdd(key, o); !known {
		c.bytes.Add(outlineBytes(o))
	}
	for c.bytes.Load() > outlineCacheBytes && c.kept.Len() > 1 {
		c.kept.RemoveOldest()
	}
}

func outlineBytes(o *outline.Outline) int64 {
	size := 4 * sectionBytes
	for _, section := range o.Sections {
		size += sectionBytes + len(section.Title)
	}
	for _, definition := range o.Definitions {
		size += sectionBytes + len(definition.Name)
	}
	return int64(size)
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
	if o, ok := s.outlines.kept.Get(key); ok {
		return o, nil
	}
	release, err := s.wholeTexts.Take(ctx, text.Size())
	if err != nil {
		return nil, err
	}
	defer release()
	if o, ok := s.outlines.kept.Get(key); ok {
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
