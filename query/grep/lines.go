package grep

import (
	"bytes"
	"context"
	"io"
	"unicode/utf8"

	"inseam/query/snippet"
)

const (
	// Matching that may take more steps than this is made interruptible.
	maxSteps = 4 << 20
	// A longer line is shown only around its match.
	lineChars, lineLead = 400, 100
)

// lineScanner finds the lines that match a pattern.
type lineScanner struct {
	pattern *Pattern
	lineEnd byte // of the text in hand
	lowered []byte
	next    []int // for each literal, where it is next
	steps   int
	// stuck says that time ran out inside a line.
	stuck bool
}

// foundLine takes a line with its number and start, and where in it the match is.
type foundLine func(number, start int, line []byte, match int) bool

// scan calls found for each matching line of text, which is whole lines starting
// with the numbered one, until that returns false. Lines before from are passed
// over. It returns the number of the first line that it has not dealt with.
func (s *lineScanner) scan(ctx context.Context, text []byte, number, from int, found foundLine) (int, error) {
	haystack, literals := text, s.pattern.literals
	if s.pattern.fold && len(literals) > 0 {
		s.lowered = appendLower(s.lowered[:0], text)
		if haystack = s.lowered; foldsToASCII(text) {
			literals = nil
		}
	}
	s.next = s.next[:0]
	for range literals {
		s.next = append(s.next, -1)
	}
	for at := 0; at < len(text); number++ {
		if len(literals) > 0 {
			hit := s.nextLiteral(haystack, at)
			start := at + bytes.LastIndexByte(text[at:hit], s.lineEnd) + 1
			number, at = number+bytes.Count(text[at:start], []byte{s.lineEnd}), start
			if hit == len(text) {
				break
			}
		}
		line, _, _ := bytes.Cut(text[at:], []byte{s.lineEnd})
		start := at
		at += len(line) + 1
		if number < from {
			continue
		}
		line = bytes.TrimSuffix(line, []byte{'\r'})
		where, err := s.match(ctx, line)
		if err != nil || where >= 0 && !found(number, start, line, where) {
			return number, err
		}
	}
	return number, nil
}

// nextLiteral returns the first offset from at that has a literal, or the text's length.
func (s *lineScanner) nextLiteral(text []byte, at int) int {
	first := len(text)
	for i, literal := range s.pattern.literals {
		if s.next[i] < at {
			s.next[i] = len(text)
			if found := bytes.Index(text[at:], literal); found >= 0 {
				s.next[i] = at + found
			}
		}
		first = min(first, s.next[i])
	}
	return first
}

// match returns where in a line the pattern matches, or -1. In a short line
// that is always 0.
func (s *lineScanner) match(ctx context.Context, line []byte) (int, error) {
	steps := (len(line) + 1) * s.pattern.size
	// The first line of a call is always tried, so that every call gets further.
	if s.steps += steps; s.steps > maxSteps/16 && s.steps > steps {
		if s.steps = 0; ctx.Err() != nil {
			return -1, ctx.Err()
		}
	}
	var found []int
	switch _, plain := s.pattern.LiteralPrefix(); {
	case steps > maxSteps && !plain:
		if found = s.pattern.FindReaderIndex(&interruptibleReader{ctx: ctx, rest: line}); ctx.Err() != nil {
			s.stuck = true
			return -1, ctx.Err()
		}
	case len(line) > lineChars:
		found = s.pattern.FindIndex(line)
	case s.pattern.Match(line):
		return 0, nil
	}
	if found == nil {
		return -1, nil
	}
	return found[0], nil
}

// interruptibleReader ends early when its context does.
type interruptibleReader struct {
	ctx   context.Context
	rest  []byte
	count uint8
}

func (r *interruptibleReader) ReadRune() (rune, int, error) {
	if r.count++; len(r.rest) == 0 || r.count%16 == 0 && r.ctx.Err() != nil {
		r.rest = nil
		return 0, 0, io.EOF
	}
	c, size := utf8.DecodeRune(r.rest)
	r.rest = r.rest[size:]
	return c, size, nil
}

func clipLine(line []byte, match int) string {
	if snippet.Forward(line, 0, lineChars) == len(line) {
		return string(line)
	}
	from := snippet.Back(line, match, lineLead)
	to := snippet.Forward(line, from, lineChars)
	clipped := string(line[from:to])
	if from > 0 {
		clipped = "…" + clipped
	}
	if to < len(line) {
		clipped += "…"
	}
	return clipped
}
