package outline

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	// A table of contents or an index has at least minEntries lines of at most
	// maxEntry bytes, with up to maxGap other lines between two of them.
	minEntries, maxEntry, maxGap = 5, 250, 2
	// A running header or footer is among the first or last edgeLines of at least
	// minRepeats pages.
	edgeLines, minRepeats = 2, 3
)

func (o *Outline) boilerplate(text []byte, lineEnd byte) []Span {
	if !o.Syntax.Prose() {
		return nil
	}
	spans := o.contents(text, lineEnd)
	switch o.Syntax {
	case Mail:
		spans = append(spans, quotedReplies(text, lineEnd)...)
	case Paged:
		spans = append(spans, runningLines(text, lineEnd, o.Pages)...)
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, s := range spans {
		merged = extend(merged, s)
	}
	return merged
}

// extend appends a span, or joins it to the last if the two touch.
func extend(spans []Span, s Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].End >= s.Start {
		spans[last].End = max(spans[last].End, s.End)
		return spans
	}
	return append(spans, s)
}

// contents returns the runs of lines that only point to other places.
func (o *Outline) contents(text []byte, lineEnd byte) (spans []Span) {
	titles := make(map[string]bool, len(o.Sections))
	for _, s := range o.Sections {
		titles[s.Title] = true
	}
	var run Span
	entries, others, gap := 0, 0, 0
	endRun := func() {
		if entries >= minEntries && entries > 2*others {
			spans = append(spans, run)
		}
		entries, others = 0, 0
	}
	for at, line := range lines(text, lineEnd) {
		switch {
		case len(line) == 0:
		case len(line) <= maxEntry && o.isEntry(line, titles):
			if entries == 0 {
				run.Start, gap = at.Start, 0
			}
			run.End, entries, others, gap = at.End, entries+1, others+gap, 0
		case gap == maxGap || len(line) > maxEntry:
			endRun()
		default:
			gap++
		}
	}
	endRun()
	return spans
}

// isEntry reports whether a line looks like one of a table of contents or an index.
func (o *Outline) isEntry(line []byte, titles map[string]bool) bool {
	line = line[skip(line, 0, " \t-*"):]
	name, numbered := line, false
	if len(line) > 0 && isDigit(line[len(line)-1]) {
		name = bytes.TrimRight(line, "0123456789")
		name, numbered = bytes.TrimRight(name, " \t"), len(line)-len(name) <= 4
	}
	switch {
	case len(line) == 0:
		return false
	case numbered && (bytes.HasSuffix(name, []byte("..")) || bytes.HasSuffix(name, []byte(". .")) || bytes.HasSuffix(name, []byte("…"))):
		return true
	case numbered && o.Syntax == Paged && bytes.HasSuffix(name, []byte(",")) && !isDigit(line[0]):
		return true
	case line[0] == '[' && line[len(line)-1] == ')' && bytes.Contains(line, []byte("](#")):
		return true
	case titles[string(line)], numbered && titles[string(name)]:
		return true
	}
	if o.Syntax != Markdown {
		return false
	}
	// A short title after a section's number, as in "9.4. String Functions".
	number, title, _ := bytes.Cut(line, []byte(" "))
	return len(title) > 0 && len(title) < 70 && title[0]-'A' < 26 && !strings.ContainsRune(".:;,", rune(line[len(line)-1])) &&
		bytes.Count(number, []byte(".")) > 1 && len(bytes.Trim(number, "0123456789.")) <= 1
}

func isDigit(c byte) bool { return c-'0' < 10 }

// quoteHeader matches the start of the header with which Outlook, in some languages,
// puts an earlier mail below a reply.
var quoteHeader = regexp.MustCompile(`^\**(From|Von|De|Da|Van|Från|Fra|Od)\s?:.*\s+\**(Sent|Gesendet|Envoyé|Enviado|Enviada|Inviato|Verzonden|Skickat|Sendt)( el| em)?\s?:`)

// quotedReplies returns the lines that start with ">", and all from the header of a
// quoted mail to the next heading, which starts an attachment or another mail.
func quotedReplies(text []byte, lineEnd byte) (spans []Span) {
	original := false
	for at, line := range lines(text, lineEnd) {
		original = original && marked(line, '#') == 0 || hasPrefix(line, "-----Original Message") ||
			bytes.IndexByte(line[:min(len(line), 8)], ':') > 0 && quoteHeader.Match(text[at.Start:min(at.End+maxEntry, len(text))])
		if original || hasPrefix(line, ">") {
			spans = extend(spans, at)
		}
	}
	return spans
}

// runningLines returns the lines at the edges of pages that, but for their digits,
// earlier pages had there too. The first of each kind counts as text.
func runningLines(text []byte, lineEnd byte, pages []int) (spans []Span) {
	uses := map[string][]Span{}
	var all []Span
	for n, start := range pages {
		end := len(text)
		if n+1 < len(pages) {
			end = min(pages[n+1], end)
		}
		all = all[:0]
		for at, line := range lines(text[min(start, end):end], lineEnd) {
			if len(line) > 0 {
				all = append(all, Span{start + at.Start, start + at.End})
			}
		}
		for i, at := range all {
			if (i < edgeLines || i >= len(all)-edgeLines) && len(all) > edgeLines && at.End-at.Start <= maxEntry {
				key := string(bytes.Trim(text[at.Start:at.End], "0123456789 \r\n"))
				uses[key] = append(uses[key], at)
			}
		}
	}
	for _, places := range uses {
		if len(places) >= minRepeats {
			spans = append(spans, places[1:]...)
		}
	}
	return spans
}
