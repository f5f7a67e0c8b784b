package archive

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"inseam/indexer/extract/secret"
	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	// partSize is the most text in one part, with a table's header.
	partSize  = 1 << 20
	maxHeader = 32 << 10
	// maxCuts is how many places are tried for one cut.
	maxCuts = 48
)

// LongText says how a text is cut into parts.
type LongText struct {
	Mime string
	// Table says that its first line is the header of all the rest.
	Table bool
	// Syntax is that by which its parts are masked.
	Syntax secret.Syntax
}

// header is some whole lines that are repeated at the start of a part, and the number of the first.
type header struct {
	text []byte
	line int
}

// Parts walks a text as parts of whole lines. Where a part ends depends only on a fixed
// length of text from its start, so an append changes only the last one. A part that
// starts within a Table, or within any table with a column of secrets, starts with its header.
func (t LongText) Parts(r io.Reader, visit Visit) error {
	text := bufio.NewReaderSize(r, partSize)
	var first, repeated header
	var content []byte
	for at := (model.Part{Number: 1, Line: 1}); ; at.Number++ {
		ahead, err := text.Peek(partSize - maxHeader)
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		if len(ahead) == 0 {
			return nil
		}
		content = append(append(content[:0], repeated.text...), ahead...)
		lineEnd, start := blob.LineEnd(ahead), len(repeated.text)
		var next secret.Span
		if !ended {
			cutter := secret.NewCutter(content, t.Syntax)
			content = content[:t.cut(content, cutter, lineEnd)]
			next = cutter.Header(len(content))
		}
		if err := visit(Member{Part: at, Mime: t.Mime, Size: int64(len(content)), Content: bytes.NewReader(content)}); err != nil {
			return err
		}
		lineAt := func(offset int) int { return at.Line + bytes.Count(content[start:offset], []byte{lineEnd}) }
		if end := bytes.IndexByte(content, lineEnd); t.Table && at.Number == 1 && end >= 0 && end < maxHeader {
			first = header{bytes.Clone(content[:end+1]), 1}
		}
		switch {
		case next.End == 0:
			repeated = first
		case next.Start >= start:
			lines := bytes.TrimSuffix(content[next.Start:next.End], []byte{lineEnd})
			repeated = header{append(bytes.Clone(lines), lineEnd), lineAt(next.Start)}
		}
		at.Line, at.Header, at.HeaderLine = lineAt(len(content)), bytes.Count(repeated.text, []byte{lineEnd}), repeated.line
		_, _ = text.Discard(len(content) - start) // They were peeked at.
	}
}

// cut returns where a part ends: at the last good place that parts no secret from what
// marks it as one. The search goes back in growing steps.
func (t LongText) cut(text []byte, cutter *secret.Cutter, lineEnd byte) int {
	limit := len(text) - secret.Reach
	best := partEnd(text[:limit], lineEnd, t.Table)
	for try, end := 1, best; try <= maxCuts && end > len(text)/2; try++ {
		if cutter.Keeps(end) {
			return end
		}
		end = partEnd(text[:end-4*try*try], lineEnd, t.Table)
	}
	return best
}

// partEnd returns the best place to cut in the second half of text. If it can, it divides
// no private key, no indented block and no quoted cell.
func partEnd(text []byte, lineEnd byte, table bool) int {
	half, limit := len(text)/2, len(text)-1
	if key := bytes.LastIndex(text, []byte("-----BEGIN ")); key > half {
		limit = key
	}
	anyLine, quotes := 0, bytes.Count(text[:limit], []byte{'"'})
	for end := limit; end > half; end-- {
		switch text[end-1] {
		case '"':
			quotes--
		case lineEnd:
			if table && quotes%2 == 0 || !table && text[end] != ' ' && text[end] != '\t' {
				return end
			}
			anyLine = max(anyLine, end)
		}
	}
	if anyLine > 0 {
		return anyLine
	}
	for _, separator := range []byte{'}', ',', ' '} {
		if at := bytes.LastIndexByte(text[:limit], separator); at > half {
			return at + 1
		}
	}
	for back := 0; back < utf8.UTFMax && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return limit
}
