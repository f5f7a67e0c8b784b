package query

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"inseam/indexer/outline"
	"inseam/query/rank"
	"inseam/query/snippet"
	"inseam/storage/blob"
)

const (
	// A snippet has about snippetChars where the budget allows, the best one
	// firstChars, and each hit's first at least leastChars.
	snippetChars, firstChars, leastChars = 400, 600, 60
	// Passages that score under readShare of the best are not read, and a hit's further
	// excerpts under showShare of the best are not shown.
	readShare, showShare = 0.6, 0.35
	// To make a result fit, snippets are cut to no less than fewestChars a hit.
	fewestChars = 40
	// maxSnippetChars bounds a snippet, however large the budget.
	maxSnippetChars = 2000
	// maxHeader bounds a table's header, in characters.
	maxHeader = 400
)

// choice is a document whose snippets are being chosen.
type choice struct {
	*rank.Document
	hit   *Hit
	label blob.Label
	shown []outline.Span
}

// fitSnippets gives a result's hits their snippets, as long as the request allows.
func (p *page) fitSnippets(result *SearchResult, request SearchRequest) error {
	least := fewestChars * len(result.Hits)
	for budget := request.MaxChars; ; {
		if err := p.addSnippets(result.Hits, budget); err != nil || request.Excess == nil {
			return err
		}
		excess := request.Excess(result)
		if excess <= 0 || budget <= least {
			return nil
		}
		chars, size := 0, 1
		for i := range result.Hits {
			hit := &result.Hits[i]
			for _, shown := range append(hit.More, hit.Passage) {
				chars, size = chars+utf8.RuneCountInString(shown.Snippet), size+len(shown.Snippet)
			}
			hit.Passage, hit.More = Passage{}, nil
		}
		// A little less than would just fit saves further rounds.
		budget = max(least, chars*(size-excess)/size*19/20)
	}
}

// addSnippets gives the hits in an order of time equal shares of a budget of characters.
// Any others share it.
func (p *page) addSnippets(hits []Hit, budget int) error {
	if !p.byTime {
		return shareSnippets(p.documents, hits, budget)
	}
	for i := range hits {
		if err := shareSnippets(p.documents[i:i+1], hits[i:i+1], budget/len(hits)); err != nil {
			return err
		}
	}
	return nil
}

// shareSnippets gives each hit its best excerpt, and spends the rest of a budget of
// characters on the best excerpts of all.
func shareSnippets(documents []*rank.Document, hits []Hit, budget int) error {
	type offer struct {
		*rank.Excerpt
		from *choice
	}
	var offers []offer
	unserved := 0
	for i, d := range documents {
		if len(d.Excerpts) > 0 {
			c := &choice{Document: d, hit: &hits[i], label: d.Text.Label()}
			for _, e := range d.Excerpts {
				offers = append(offers, offer{e, c})
			}
			unserved++
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(b.Score, a.Score) })
	least := min(leastChars, budget/max(unserved, 1))
	usual := min(max(snippetChars, budget/max(len(offers), 2*DefaultTopK)), maxSnippetChars)
	for i, o := range offers {
		first := o.from.shown == nil
		if first {
			unserved--
		}
		chars := usual
		if i == 0 {
			chars = max(usual, firstChars)
		}
		chars = min(chars, budget-unserved*least)
		weak := o.Score < showShare*offers[0].Score || o.Focus.End == 0 || o.from.Layout.IsBoilerplate(o.Passage.Start+o.Focus.Start)
		if !first && (weak || chars < usual/2) {
			continue
		}
		spent, err := o.from.show(o.Excerpt, chars)
		if err != nil {
			return err
		}
		budget -= spent
	}
	return nil
}

// show adds an excerpt to the hit, unless that shows it already, and returns its
// number of characters.
func (c *choice) show(e *rank.Excerpt, chars int) (int, error) {
	p := e.Passage
	at := p.Start + e.Focus.Start
	page := c.label.SectionAt(at)
	bounds := c.withinSection(p, at)
	bounds.Start, bounds.End = max(bounds.Start, page.Offset-p.Start), max(bounds.End, e.Focus.End)
	for _, other := range c.shown {
		switch {
		case other.End <= at:
			bounds.Start = max(bounds.Start, other.End-p.Start)
		case other.Start >= p.Start+max(e.Focus.End, 1):
			bounds.End = min(bounds.End, other.Start-p.Start)
		default:
			return 0, nil
		}
	}
	table, inTable := c.Layout.Table(at)
	if inTable && at > table.HeaderEnd {
		bounds.Start = max(bounds.Start, e.Core.Start)
	}
	span := p.Cut(e.Core, e.Focus, bounds, chars)
	shown := Passage{
		Snippet: string(p.Bytes[span.Start:span.End]), Marks: snippet.Highlights(p.Marks, span), Offset: p.Start + span.Start,
		Line: p.Line + bytes.Count(p.Bytes[:span.Start], []byte{p.LineEnd}), Page: page.Page, Section: c.section(e),
		Column: span.Start - bytes.LastIndexByte(p.Bytes[:span.Start], p.LineEnd) - 1,
	}
	if shown.Line == p.Line {
		shown.Column = shown.Offset - p.LineStart
	}
	if c.shown != nil && (c.repeats(shown.Snippet) || c.namesHeading(shown)) {
		return 0, nil
	}
	if inTable {
		header, err := c.Text.Range(table.Start, min(table.HeaderEnd-table.Start, utf8.UTFMax*maxHeader))
		if err != nil && !errors.Is(err, blob.ErrDamaged) {
			return 0, err
		}
		shown.Header = string(bytes.TrimSpace(header[:snippet.Forward(header, 0, maxHeader)]))
	}
	if c.shown == nil {
		c.hit.Passage = shown
	} else {
		c.hit.More = append(c.hit.More, shown)
	}
	c.shown = append(c.shown, outline.Span{Start: shown.Offset, End: p.Start + span.End})
	return utf8.RuneCountInString(shown.Snippet), nil
}

// withinSection returns the part of a passage that a snippet at an offset of the text may
// take. A bookmark's place is too rough to cut at, and code is cut at its empty lines.
func (c *choice) withinSection(p *rank.Passage, offset int) outline.Span {
	s, found := c.Layout.LastSection(offset)
	if !found || p.Syntax == outline.Paged || p.Syntax == outline.Code {
		return outline.Span{End: len(p.Bytes)}
	}
	return outline.Span{Start: max(s.Start-p.Start, 0), End: min(s.End-p.Start, len(p.Bytes))}
}

// repeats reports whether the hit shows the same words from another place.
func (c *choice) repeats(text string) bool {
	return strings.Contains(c.hit.Snippet, text) || slices.ContainsFunc(c.hit.More, func(p Passage) bool { return strings.Contains(p.Snippet, text) })
}

// namesHeading reports whether a passage is only a heading, which the hit's title or section has already.
func (c *choice) namesHeading(p Passage) bool {
	text := strings.Trim(p.Snippet, "#*=-~^ \r\n")
	return text == c.Record.Title || slices.Contains(strings.Split(c.hit.Section, outline.Separator), text)
}

// section returns the path of headings around an excerpt, without one that is the title.
func (c *choice) section(e *rank.Excerpt) string {
	p, at := e.Passage, e.Focus.Start
	// A page's running header can be one sentence with the heading below it.
	if p.Syntax == outline.Paged && e.Focus != e.Core {
		at = max(at, e.Focus.End-1)
	}
	titles := c.Layout.Headings(p.Start+at, c.Record.Mime, p.Bytes, p.Start)
	if len(titles) > 0 && titles[0] == c.Record.Title {
		titles = titles[1:]
	}
	return strings.Join(titles, outline.Separator)
}

// readMore reads as many further passages as a budget of characters may show.
func readMore(ranker *rank.Ranker, documents []*rank.Document, budget int) error {
	return ranker.ReadMore(documents, budget/snippetChars, readShare)
}
