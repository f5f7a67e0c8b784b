// Package ole reads the compound files of Office 95 to 2003: doc, xls and ppt.
// Later versions use the same envelope for files with a password.
package ole

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/richardlehane/mscfb"

	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
)

var errPassword = fmt.Errorf("%w: the document needs a password", markdown.ErrEncrypted)

// Read writes the text of whichever document the file holds.
func Read(w *markdown.Writer, data []byte) error {
	file, err := mscfb.New(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("the file is damaged, or older than Office 95 (%w)", err)
	}
	entries := map[string]*mscfb.File{}
	for _, entry := range file.File {
		if len(entry.Path) == 0 {
			entries[strings.ToLower(entry.Name)] = entry
		}
	}
	var failure error
	stream := func(name string) block {
		entry := entries[name]
		if entry == nil {
			return nil
		}
		content := make([]byte, min(max(entry.Size, 0), int64(len(data))))
		if _, err := io.ReadFull(entry, content); err != nil && name != summary {
			failure = fmt.Errorf("stream %s: %w", entry.Name, err)
		}
		return content
	}
	const titleID, authorID = 2, 4
	properties := stream(summary)
	w.SetTitle(summaryText(properties, titleID))
	w.AddAuthor(summaryText(properties, authorID))
	switch {
	case entries["encryptedpackage"] != nil, entries["encryptedsummary"] != nil:
		err = errPassword
	case entries["worddocument"] != nil:
		err = readWord(w, stream)
	case entries["workbook"] != nil:
		err = readWorkbook(w, stream("workbook"))
	case entries["book"] != nil:
		err = readWorkbook(w, stream("book"))
	case entries["powerpoint document"] != nil:
		err = readSlides(w, stream("powerpoint document"), stream("current user"))
	default:
		err = fmt.Errorf("%w: the file holds no document of a known kind", markdown.ErrNoText)
	}
	if failure != nil {
		return failure
	}
	return err
}

const summary = "summaryinformation"

// summaryText returns a text property of a summary information stream.
func summaryText(stream block, id int) string {
	const codePageID, wideString, utf16Page = 1, 0x1f, 1200
	set := stream.from(stream.u32(44))
	var page int
	var value block
	for i := range min(set.u32(4), len(set)/8) {
		switch property := set.from(set.u32(12 + 8*i)); set.u32(8 + 8*i) {
		case codePageID:
			page = property.u16(4)
		case id:
			value = property
		}
	}
	var text string
	if value.u16(0) == wideString || page == utf16Page {
		text = charset.FromUTF16(value.slice(8, 2*value.u32(4)))
	} else {
		text = charset.FromCodePage(value.slice(8, value.u32(4)), page)
	}
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// block is little-endian data in which whatever lies outside reads as zero or
// empty, so that a wrong offset in a file cannot crash a reader.
type block []byte

func (b block) from(offset int) block {
	if offset < 0 || offset > len(b) {
		return nil
	}
	return b[offset:]
}

func (b block) slice(offset, size int) block {
	b = b.from(offset)
	return b[:min(max(size, 0), len(b))]
}

func (b block) u64(offset int) uint64 {
	var padded [8]byte
	copy(padded[:], b.from(offset))
	return binary.LittleEndian.Uint64(padded[:])
}

func (b block) u8(offset int) int  { return int(uint8(b.u64(offset))) }
func (b block) u16(offset int) int { return int(uint16(b.u64(offset))) }
func (b block) u32(offset int) int { return int(uint32(b.u64(offset))) }
