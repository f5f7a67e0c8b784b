package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"inseam/indexer"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// The limits of a grep.
const (
	DefaultGrepLimit = 100
	MaxGrepLimit     = 1000

	candidatePage = 2048
	cursorFormat  = "%x-%x-%x"
)

// GrepRequest asks for the lines that match a regular expression.
type GrepRequest struct {
	Pattern             string
	Literal, IgnoreCase bool
	// Hosts narrows the search, unless it is nil.
	Hosts []model.HostID
	// Path is a glob on the path within a host.
	Path string
	// Limit is DefaultGrepLimit if 0.
	Limit int
	// After is the Next of the page before.
	After string
}

// GrepResult is one page of matches, in the order of record ids and lines.
type GrepResult struct {
	Matches []Match
	// More says that the page is full, or that time ran out, before the end. Next
	// then goes on from there.
	More bool
	Next string
	// Skipped has the documents that were not searched in full: their text is
	// damaged, or has a line too long for this pattern.
	Skipped []*model.Record
	// NoPath says that no document has such a path.
	NoPath bool
}

// Match is a matching line, counted from 1, without its line end.
type Match struct {
	Record *model.Record
	Line   int
	Text   string
	// InSource says that the line is one of the source, not of the extracted text.
	InSource bool
}

// position is the first line that a grep has not dealt with.
type position struct {
	record model.RecordID
	line   int
}

// grep is one call of Grep.
type grep struct {
	GrepResult
	*scope
	catalog *storage.View
	lines   lineScanner
	limit   int
	budget  time.Duration
	at      position
	text    []byte
}

// Grep finds matching lines in the stored text that access may read.
func (s *Searcher) Grep(ctx context.Context, access *model.Access, request GrepRequest) (*GrepResult, error) {
	g := &grep{limit: cmp.Or(request.Limit, DefaultGrepLimit), budget: s.budget}
	if g.limit < 0 || g.limit > MaxGrepLimit {
		return nil, model.Invalid.Errorf("limit must be from 1 to %d", MaxGrepLimit)
	}
	var err error
	if g.lines.pattern, err = newPattern(request.Pattern, request.Literal, request.IgnoreCase); err != nil {
		return nil, err
	}
	if g.scope, err = s.scope(access, model.Read, request.Hosts, request.Path); err != nil {
		return nil, err
	}
	if g.at, err = s.parseCursor(request.After); err != nil {
		return nil, err
	}
	g.filter.Need = g.lines.pattern.need
	index, err := s.indexer.View(ctx, access.Network, g.spaces())
	if err != nil {
		return nil, err
	}
	defer index.Close()
	g.catalog = s.store.View()
	defer g.catalog.Close()

	limited, cancel := context.WithTimeout(ctx, s.budget)
	defer cancel()
	if err := g.run(ctx, limited, index); err != nil {
		return nil, err
	}
	if g.More {
		g.Next = fmt.Sprintf(cursorFormat, uint32(s.store.Epoch()), g.at.record, g.at.line)
	}
	g.NoPath = len(g.Matches) == 0 && !g.More && g.globMisses(limited, index)
	return &g.GrepResult, nil
}

func (s *Searcher) parseCursor(cursor string) (at position, err error) {
	if cursor == "" {
		return at, nil
	}
	var epoch uint32
	_, err = fmt.Sscanf(cursor, cursorFormat, &epoch, &at.record, &at.line)
	if err != nil || at.line < 0 || cursor != fmt.Sprintf(cursorFormat, uint32(s.store.Epoch()), at.record, at.line) {
		return at, model.Invalid.Errorf("after is not the next of an earlier grep on this store; start again without it")
	}
	return at, nil
}

// run searches one candidate after another until the page is full or limited ends.
func (g *grep) run(ctx, limited context.Context, index indexer.View) error {
	for first := true; ; {
		ids, err := g.candidates(ctx, limited, index)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if id != g.at.record {
				g.at = position{record: id}
			}
			if g.More = !first && limited.Err() != nil; g.More {
				return ctx.Err()
			}
			if err := g.document(limited, first); err != nil || g.More {
				return cmp.Or(ctx.Err(), err)
			}
			g.at, first = position{record: id + 1}, false
		}
		if len(ids) < candidatePage {
			return nil
		}
	}
}

// candidates gives up narrowing if that takes a third of the time: any document
// is then a candidate, so every call gets further.
func (g *grep) candidates(ctx, limited context.Context, index indexer.View) ([]model.RecordID, error) {
	brief, cancel := context.WithTimeout(limited, g.budget/3)
	defer cancel()
	ids, err := index.Candidates(brief, g.filter, g.at.record, candidatePage)
	if errors.Is(err, context.DeadlineExceeded) {
		return index.Candidates(ctx, indexer.Filter{}, g.at.record, candidatePage)
	}
	return ids, err
}

// document searches the record at g.at, and sets More if it stops inside it.
func (g *grep) document(ctx context.Context, first bool) error {
	r, err := g.catalog.Record(g.at.record)
	if err != nil || !g.holds(r) || !r.HasText() {
		return err
	}
	g.at.line = max(g.at.line, 1)
	began := g.at.line
	err = g.search(ctx, r)
	switch {
	case errors.Is(err, blob.ErrDamaged):
		g.Skipped = append(g.Skipped, r)
	case errors.Is(err, context.DeadlineExceeded):
		if g.More = true; first && g.at.line == began && g.lines.stuck {
			// A whole call was not enough for this line, so the next would fare no better.
			g.Skipped = append(g.Skipped, r)
			g.at.line++
		}
	default:
		return err
	}
	return nil
}

func (g *grep) search(ctx context.Context, r *model.Record) error {
	key := indexer.GrepKey(r)
	text, err := g.catalog.Blob(key)
	if err != nil {
		return err
	}
	if key != r.Text {
		source, err := text.Bytes()
		if err != nil {
			return err
		}
		if decoded, _, err := extract.Decode(source); err == nil {
			source = decoded
		}
		g.lines.lineEnd = blob.LineEnd(source)
		return g.scan(ctx, r, source, 1)
	}
	g.lines.lineEnd = text.LineEnd()
	began := g.at.line
	hopeful, err := text.MayHave(g.lines.pattern.words)
	for n := 0; n < text.Blocks() && err == nil && !g.More; n++ {
		_, line := text.Start(n)
		_, next := text.Start(n + 1)
		if text.EndsLine(n) && (next < g.at.line || !hopeful[n] && text.Certain(n)) {
			continue
		}
		g.text, err = text.AppendBlock(g.text[:0], n)
		for err == nil && !text.EndsLine(n) && n+1 < text.Blocks() {
			n++
			g.text, err = text.AppendBlock(g.text, n)
		}
		if err == nil {
			err = g.scan(ctx, r, g.text, line)
		}
		if err == nil && !g.More && n+1 < text.Blocks() && g.at.line > began {
			err = ctx.Err()
		}
	}
	return err
}

func (g *grep) scan(ctx context.Context, r *model.Record, text []byte, line int) error {
	reached, err := g.lines.scan(ctx, text, line, g.at.line, func(number int, line string) bool {
		if g.More = len(g.Matches) == g.limit; !g.More {
			g.Matches = append(g.Matches, Match{Record: r, Line: number, Text: line, InSource: indexer.GrepKey(r) != r.Text})
		}
		return !g.More
	})
	g.at.line = max(g.at.line, reached)
	return err
}
