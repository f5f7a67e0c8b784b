package bleve

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/cores"
)

const (
	// An analyst with maxTerms takes about 20 MB, and then starts afresh.
	maxAnalysts, maxTerms = 6, 300_000
	// maxPrepared bounds the bytes of analysed documents that wait for their batch.
	maxPrepared = 64 << 20
	// A document that has waited this long was not committed after all.
	preparedLife = 20 * time.Second
)

// analysed is a document's terms, in the numbers of the analyst that found them.
type analysed struct {
	analyst   uint64
	spellings analysis.Spellings
	postings  []analysis.Posting
	bigrams   []byte
	summary   analysis.Summary
	at        time.Time
}

func (a *analysed) size() int { return 8*len(a.postings) + len(a.bigrams) + 256 }

// analyst is an analyzer, with a number by which its terms are told from others'.
type analyst struct {
	*analysis.Analyzer
	id uint64
}

var lastAnalyst atomic.Uint64

func newAnalyst() *analyst {
	a := &analyst{analysis.NewAnalyzer(), lastAnalyst.Add(1)}
	a.FilterBigrams()
	return a
}

func (a *analyst) analyse(ctx context.Context, d *indexer.Document) (*analysed, error) {
	err := d.Analyze(ctx, a.Analyzer)
	postings, summary := a.Finish()
	return &analysed{
		analyst: a.id, spellings: a.Spellings(), postings: slices.Clone(postings),
		bigrams: a.AppendBigramFilter(nil), summary: summary, at: time.Now(),
	}, cmp.Or(err, ctx.Err())
}

type preparedKey struct {
	path           string
	content, stamp uint64
}

func keyOf(d *indexer.Document) preparedKey { return preparedKey{d.Path, d.Content, d.Stamp} }

// prepared holds the documents that were analysed as they were fetched. Its analysts
// outlast a segment, so a sync folds, splits and stems each word about once.
type prepared struct {
	working chan struct{} // has a value for each analyst at work

	mu        sync.Mutex
	resting   []*analyst
	documents map[preparedKey]*analysed
	bytes     int
	// weeded is when those that waited too long were last dropped.
	weeded time.Time
}

func newPrepared() *prepared {
	return &prepared{working: make(chan struct{}, min(cores.Count, maxAnalysts)), documents: map[preparedKey]*analysed{}}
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
	a := p.engage()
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
		p.resting = append(p.resting, a)
	}
	if key := keyOf(&d); err == nil && p.documents[key] == nil {
		p.documents[key], p.bytes = result, p.bytes+result.size()
	}
}

// engage returns the analyst that rested last, whose tables the processor's cache
// still has, or nil if there is no room for its work.
func (p *prepared) engage() (a *analyst) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.resting) - 1
	switch {
	case p.bytes >= maxPrepared:
		return nil
	case last < 0:
		return newAnalyst()
	}
	a, p.resting[last], p.resting = p.resting[last], nil, p.resting[:last]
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
	if before := time.Now().Add(-preparedLife); p.weeded.Before(before) {
		p.weeded = time.Now()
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
	p.resting, p.documents, p.bytes = nil, map[preparedKey]*analysed{}, 0
}
