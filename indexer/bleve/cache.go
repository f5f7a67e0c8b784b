package bleve

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	cacheBytes    = 32 << 20
	idleBytes     = 16 << 20
	cacheOverhead = 192
)

// cacheKey names something that was decoded from a segment, or from each.
// Segments never change and their ids are not reused, so nothing goes stale.
type cacheKey struct {
	segment uint64
	kind    cacheKind
	text    string
}

type cacheKind uint8

const (
	cachedPostings cacheKind = iota
	cachedInitial
	cachedWords
)

// cache keeps what was last used, within cacheBytes. The zero cache is empty.
type cache struct {
	mu    sync.Mutex
	items *simplelru.LRU[cacheKey, cacheItem]
	bytes int
}

type cacheItem struct {
	value any
	bytes int
}

func (c *cache) get(key cacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.items == nil {
		return nil
	}
	item, _ := c.items.Get(key)
	return item.value
}

func (c *cache) put(key cacheKey, value any, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.items == nil {
		// Only a size below one is an error.
		c.items, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, item cacheItem) { c.bytes -= item.bytes })
	}
	c.items.Remove(key)
	if bytes > cacheBytes/2 {
		return
	}
	c.items.Add(key, cacheItem{value, bytes + cacheOverhead})
	for c.bytes += bytes + cacheOverhead; c.bytes > cacheBytes; {
		c.items.RemoveOldest()
	}
}

// shrink keeps only the word lists of these segments, which are small and slow
// to make again, and only if they fit idleBytes.
func (c *cache) shrink(parts []*part) {
	c.mu.Lock()
	old := c.items
	c.items, c.bytes = nil, 0
	c.mu.Unlock()
	kept := 0
	for i := 0; old != nil && i < len(parts); i++ {
		key := cacheKey{segment: parts[i].id, kind: cachedWords}
		if item, ok := old.Peek(key); ok && kept+item.bytes <= idleBytes {
			c.put(key, item.value, item.bytes)
			kept += item.bytes
		}
	}
}
