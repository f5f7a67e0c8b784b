package query

import (
	"cmp"
	"context"
	"fmt"

	"inseam/query/grep"
	"inseam/query/retrieve"
	"inseam/storage/model"
)

// The limits of a grep.
const (
	DefaultGrepLimit = 100
	MaxGrepLimit     = 1000
	MaxGrepContext   = 20

	cursorFormat = "%x-%x-%x"
)

// GrepRequest asks for the lines that match a regular expression.
type GrepRequest struct {
	Pattern             string
	Literal, IgnoreCase bool
	// Hosts narrows the search, unless it is nil.
	Hosts []model.HostID
	// Path and NotPath are as in a SearchRequest.
	Path, NotPath string
	// Limit is DefaultGrepLimit if 0. Context, FilesOnly and MaxBytes are as in grep.Options.
	Limit, Context, MaxBytes int
	FilesOnly                bool
	// After is the Next of the page before.
	After string
}

// GrepResult is one page of matches, in the order of record ids and lines.
type GrepResult struct {
	grep.Page
	// Next goes on from the end of the page, if that has More.
	Next string
	// NoPath says that no document has such a path.
	NoPath bool
}

// Grep finds matching lines in the stored text that access may read.
func (s *Searcher) Grep(ctx context.Context, access *model.Access, request GrepRequest) (*GrepResult, error) {
	switch {
	case request.Limit < 0 || request.Limit > MaxGrepLimit:
		return nil, model.Invalid.Errorf("limit must be from 1 to %d", MaxGrepLimit)
	case request.Context < 0 || request.Context > MaxGrepContext:
		return nil, model.Invalid.Errorf("context must be from 0 to %d lines; read gives more", MaxGrepContext)
	}
	pattern, patternErr := grep.Compile(request.Pattern, request.Literal, request.IgnoreCase)
	scope, scopeErr := retrieve.NewScope(s.store.Directory(), access, model.Read, request.Hosts, request.Path, request.NotPath)
	from, cursorErr := s.parseCursor(request.After)
	if err := cmp.Or(patternErr, scopeErr, cursorErr); err != nil {
		return nil, err
	}
	index, err := s.indexer.View(ctx, access.Network, scope.Spaces())
	if err != nil {
		return nil, err
	}
	defer index.Close()
	catalog := s.store.View()
	defer catalog.Close()

	page, err := grep.Run(ctx, pattern, scope, index, catalog, grep.Options{
		From: from, Limit: cmp.Or(request.Limit, DefaultGrepLimit), MaxBytes: request.MaxBytes,
		Context: request.Context, FilesOnly: request.FilesOnly, Budget: s.budget,
	})
	if err != nil {
		return nil, err
	}
	showWholeMatches(&page)
	result := &GrepResult{Page: page}
	if page.More {
		result.Next = s.cursor(page.End)
	} else if len(page.Matches)+len(page.Files) == 0 {
		result.NoPath = scope.PathMisses(ctx, index)
	}
	return result, nil
}

func (s *Searcher) cursor(at grep.Position) string {
	return fmt.Sprintf(cursorFormat, uint32(s.store.Epoch()), at.Record, at.Line)
}

func (s *Searcher) parseCursor(cursor string) (at grep.Position, err error) {
	if cursor == "" {
		return at, nil
	}
	var epoch uint32
	_, err = fmt.Sscanf(cursor, cursorFormat, &epoch, &at.Record, &at.Line)
	if err != nil || at.Line < 0 || cursor != s.cursor(at) {
		return at, model.Invalid.Errorf("after is not the next of an earlier grep on this store; start again without it")
	}
	return at, nil
}
