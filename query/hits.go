package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"inseam/indexer"
	"inseam/storage/blob"
	"inseam/storage/model"
)

const maxCopies = 20

// buffers holds room for a block of text.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// pull takes documents from the ranking until count have passed every check.
func (c *search) pull(ctx context.Context, ranking *indexer.Ranking, count int) error {
	c.Hits = make([]Hit, 0, count)
	for ask := count + 2; ; ask *= 4 {
		candidates, err := ranking.Next(ctx, ask)
		if err != nil {
			return err
		}
		for _, candidate := range candidates {
			if err := c.admit(ctx, candidate); err != nil || len(c.Hits) == count {
				return err
			}
		}
		if len(candidates) < ask {
			return nil
		}
	}
}

// hasCopies reports whether a record's digest tells its copies. Empty files
// are all alike, but nobody means them as copies.
func hasCopies(r *model.Record) bool { return !r.Partial && r.Size > 0 }

func (c *search) admit(ctx context.Context, candidate indexer.Hit) error {
	r, err := c.catalog.Record(candidate.ID)
	if err != nil || !c.holds(r) || c.seen[r.Digest] && hasCopies(r) {
		return cmp.Or(err, ctx.Err())
	}
	hit := Hit{Record: r, Score: candidate.Score, phraseAt: -1}
	passes, err := c.checkWords(ctx, &hit)
	if errors.Is(err, blob.ErrDamaged) {
		c.Incomplete, err = true, nil
	}
	if !passes {
		return cmp.Or(err, ctx.Err())
	}
	c.seen[r.Digest], c.indexed[r.ID], c.Hits = true, candidate, append(c.Hits, hit)
	return nil
}

// checkWords reports whether a hit passes what the index has left open.
func (c *search) checkWords(ctx context.Context, hit *Hit) (bool, error) {
	for _, group := range c.plan.required {
		if found, err := c.hasAny(ctx, hit, group); !found {
			return false, err
		}
	}
	if c.veto == nil {
		return true, nil
	}
	return c.veto.clears(ctx, c.catalog, hit.Record)
}

// hasAny reports whether a hit has one of some phrases, in its text or its name.
func (c *search) hasAny(ctx context.Context, hit *Hit, phrases []*phrase) (bool, error) {
	if hit.Record.HasText() {
		text, err := c.catalog.Blob(hit.Record.Text)
		if err != nil {
			return false, err
		}
		for _, p := range phrases {
			if at, err := c.phrases.find(ctx, p, text); at >= 0 || err != nil {
				if hit.phraseAt < 0 {
					hit.phraseAt = at
				}
				return err == nil, err
			}
		}
	}
	return slices.ContainsFunc(phrases, func(p *phrase) bool {
		return c.phrases.inName(p, hit.Record.Path) || c.phrases.inName(p, hit.Record.Title)
	}), nil
}

// show gives a hit its snippet, and returns how close the query's words stand in
// it. A damaged text gives no snippet; reading the document tells why.
func (c *search) show(ctx context.Context, r *reader, hit *Hit) (closeness float64, err error) {
	if r.turnTo(c.indexed[hit.Record.ID].Language); !hit.Record.HasText() {
		return r.nameCloseness(hit.Record.Name()), nil
	}
	var best passage
	text, err := c.catalog.Blob(hit.Record.Text)
	if err == nil && hit.phraseAt >= 0 {
		best, err = r.at(text, hit.phraseAt)
	} else if err == nil {
		best, err = r.best(ctx, text, sync.OnceValue(func() bool {
			return len(r.matcher.appendMarks(nil, []byte(hit.Record.Path+" "+hit.Record.Title))) > 0
		}))
	}
	if errors.Is(err, blob.ErrDamaged) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	hit.Snippet, hit.Marks, hit.Line, hit.Offset = best.Text, best.Marks, best.Line, best.offset
	hit.Page = text.Label().SectionAt(best.offset).Page
	return best.closeness, nil
}

func (c *search) addCopies(hit *Hit) error {
	if c.indexed[hit.Record.ID].Alone || !hasCopies(hit.Record) {
		return nil
	}
	return c.catalog.Copies(c.access.Network, hit.Record.Digest, func(r *model.Record) bool {
		if r.ID != hit.Record.ID && c.holds(r) {
			hit.AlsoAt = append(hit.AlsoAt, r)
		}
		return len(hit.AlsoAt) < maxCopies
	})
}
