package bleve

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/cores"
	"inseam/indexer/passage"
)

const (
	// An analyzer with maxTerms takes about 20 MB, and then starts afresh.
	maxAnalyzers, maxTerms = 6, 300_000
	// maxPrepared bounds the bytes of analysed documents that wait for their batch.
	maxPrepared = 64 << 20
	// A document that has waited this long was not committed after all.
	preparedLife = 20 * time.Second
)

// analysed is a document's terms, in the numbers of the analyzer that found them.
type analysed struct {
	analyzer  uint64
	spellings analysis.Spellings
	analysis.Document
	layout passage.Layout
	at     time.Time
}

func (a *analysed) size() int {
	size := len(a.layout) + 192
	for _, p := range a.Passages {
		size += 8*len(p.Postings) + len(p.Bigrams) + 64
	}
	return size
}

// analyzer has a number by which its terms are told from others'.
type analyzer struct {
	*analysis.Analyzer
	id uint64
}

var lastAnalyzer atomic.Uint64

func newAnalyzer() *analyzer {
	a := &analyzer{analysis.NewAnalyzer(), lastAnalyzer.Add(1)}
	a.FilterBigrams()
	return a
}

func (a *analyzer) analyse(ctx context.Context, d *indexer.Document) (*analysed, error) {
	layout, err := d.Analyze(ctx, a.Analyzer)
	document := a.Finish()
	return &analysed{analyzer: a.id, spellings: a.Spellings(), Document: document, layout: layout, at: time.Now()}, cmp.Or(err, ctx.Err())
}

type preparedKey struct {
	path           string
	content, stamp uint64
}

func keyOf(d *indexer.Document) preparedKey { return preparedKey{d.Path, d.Content, d.Stamp} }

// prepared holds the documents that were analysed as they were fetched. Its analyzers
// outlast a segment, so a sync folds, splits and stems each word about once.
type prepared struct {
	working chan struct{} // has a value for each analyzer at work

	mu        sync.Mutex
	idle      []*analyzer
	documents map[preparedKey]*analysed
	bytes     int
	// expired is when those that waited too long were last dropped.
	expired time.Time
}

func newPrepared() *prepared {
	return &prepared{working: make(chan struct{}, min(cores.Count, maxAnalyzers)), documents: map[preparedKey]*analysed{}}
}

// Prepare implements indexer.Preparer.
func (x *Index) Prepare(ctx context.Context, d indexer.Document) {
	p := x.prepared
	select {
	case p.working <- struct{}{}:
		defer func() { <-p.working }()
	case <-ctx.Done():
		return
	}
	a := p.acquire()
	if a == nil {
		return
	}
	x.touch()
	var result *analysed
	var err error
	cores.Share(func() { result, err = a.analyse(ctx, &d) })

	p.mu.Lock()
	defer p.mu.Unlock()
	if a.Terms() < maxTerms {
		p.idle = append(p.idle, a)
	}
	if key := keyOf(&d); err == nil && p.documents[key] == nil {
		p.documents[key], p.bytes = result, p.bytes+result.size()
	}
}

// acquire returns the analyzer that worked last, whose tables the processor's cache
// still has, or nil if there is no room for its work.
func (p *prepared) acquire() (a *analyzer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	switch {
	case p.bytes >= maxPrepared:
		return nil
	case last < 0:
		return newAnalyzer()
	}
	a, p.idle[last], p.idle = p.idle[last], nil, p.idle[:last]
	return a
}

// take returns what was prepared for each document, or nil, and lets go of that
// and, now and then, of all that has waited too long.
func (p *prepared) take(documents []indexer.Document) []*analysed {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := make([]*analysed, len(documents))
	for i := range documents {
		key := keyOf(&documents[i])
		if taken[i] = p.documents[key]; taken[i] != nil {
			p.bytes -= taken[i].size()
			delete(p.documents, key)
		}
	}
	if before := time.Now().Add(-preparedLife); p.expired.Before(before) {
		p.expired = time.Now()
		maps.DeleteFunc(p.documents, func(_ preparedKey, a *analysed) bool {
			stale := a.at.Before(before)
			if stale {
				p.bytes -= a.size()
			}
			return stale
		})
	}
	return taken
}

func (p *prepared) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle, p.documents, p.bytes = nil, map[preparedKey]*analysed{}, 0
}
