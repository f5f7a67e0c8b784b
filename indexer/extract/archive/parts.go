package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"inseam/storage/blob"
)

const (
	// partSize is the most text in one part, with a table's header.
	partSize  = 1 << 20
	maxHeader = 32 << 10
)

// Parts walks a long text as parts of whole lines, each named by its first line. Where
// a part ends depends on nothing after it, so an append changes only the last one.
// Each part of a table starts with its header.
func Parts(r io.Reader, extension, mime string, table bool, visit Visit) error {
	text := bufio.NewReaderSize(r, partSize)
	var header []byte
	for line := 1; ; {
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
			Name: fmt.Sprintf("line-%09d%s", line, extension), Mime: mime, Size: int64(len(header) + len(part)),
			Content: io.MultiReader(bytes.NewReader(header), bytes.NewReader(part)),
		})
		if err != nil {
			return err
		}
		if end := bytes.IndexByte(part, lineEnd); table && line == 1 && end < maxHeader {
			header = bytes.Clone(part[:end+1])
		}
		line += bytes.Count(part, []byte{lineEnd})
		_, _ = text.Discard(len(part)) // They were peeked at.
	}
}

// FirstLine returns the line of a text at which the part of this name starts, or 0 if
// it goes on with the line of the one before.
func FirstLine(name string) (line int) {
	_, _ = fmt.Sscanf(name, "line-%d", &line) // Failing that, it is 0.
	return line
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
