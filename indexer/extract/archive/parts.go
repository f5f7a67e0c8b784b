package archive

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	// partSize is the most text in one part, with a table's header.
	partSize  = 1 << 20
	maxHeader = 32 << 10
)

// Parts walks a long text as parts of whole lines. Where a part ends depends on nothing
// after it, so an append changes only the last one. Each part of a table starts with its header.
func Parts(r io.Reader, mime string, table bool, visit Visit) error {
	text := bufio.NewReaderSize(r, partSize)
	var header []byte
	for at := (model.Part{Number: 1, Line: 1}); ; at.Number++ {
		ahead, err := text.Peek(partSize - maxHeader)
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		if len(ahead) == 0 {
			return nil
		}
		part, lineEnd := ahead, blob.LineEnd(ahead)
		if !ended {
			part = ahead[:partEnd(ahead, lineEnd, table)]
		}
		err = visit(Member{
			Part: at, Mime: mime, Size: int64(len(header) + len(part)),
			Content: io.MultiReader(bytes.NewReader(header), bytes.NewReader(part)),
		})
		if err != nil {
			return err
		}
		if end := bytes.IndexByte(part, lineEnd); table && at.Number == 1 && end >= 0 && end < maxHeader {
			header, at.Header = bytes.Clone(part[:end+1]), 1
		}
		at.Line += bytes.Count(part, []byte{lineEnd})
		_, _ = text.Discard(len(part)) // They were peeked at.
	}
}

// partEnd returns the best place to cut in the second half of text. It divides nothing
// that is masked as a whole: no private key, no indented block and no quoted cell.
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
