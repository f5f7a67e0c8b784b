package ole

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"unicode/utf16"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/markdown"
)

// pack lays values out in little-endian order; an int takes two bytes.
func pack(values ...any) (data []byte) {
	for _, value := range values {
		switch v := value.(type) {
		case int:
			value = uint16(v)
		case string:
			value = []byte(v)
		}
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

func wide(text string) []uint16 { return utf16.Encode([]rune(text)) }

func rec(kind int, values ...any) []byte { return pack(kind, len(pack(values...)), pack(values...)) }

func workbookStream() []byte {
	globals := func(sheetAt uint32) []byte {
		return slices.Concat(rec(recBOF, 0x600, 5), rec(recXF, 0, 0), rec(recXF, 0, 14), rec(recBoundSheet, sheetAt, 0, "\x05\x00Costs"),
			// The string changes from one byte a character to two where the record breaks.
			rec(recSST, uint32(1), uint32(1), 4, "\x00ab"), rec(recContinue, "\x01", wide("東京")), rec(recEOF))
	}
	return slices.Concat(globals(uint32(len(globals(0)))), rec(recBOF, 0x600, 16),
		rec(recLabelSST, 0, 0, 0, uint32(0)), rec(recNumber, 0, 1, 1, 45366.0),
		rec(recMulRK, 1, 0, 0, int32(-7<<2|2), 0, int32(1999<<2|3), 1),
		rec(recFormula, 2, 0, 0, 0, 0, 0, 0xffff), rec(recString, 3, "\x00sum"), rec(recBoolErr, 2, 1, 0, "\x07\x01"),
		rec(recBOF, 0x600, 32), rec(recNumber, 0, 0, 0, 99.0), rec(recEOF), rec(recEOF))
}

func workbookOf(w *markdown.Writer, data []byte) error { return readWorkbook(w, data) }

func TestWorkbookKeepsEveryKindOfCell(t *testing.T) {
	extracttest.Expect(t, workbookOf, workbookStream(), "## Costs\n\n| ab東京 | 2024-03-15 |\n| --- | --- |\n| -7 | 19.99 |\n| sum | #DIV/0! |")
}

func TestLockedWorkbook(t *testing.T) {
	if err := workbookOf(new(markdown.Writer), slices.Concat(rec(recBOF, 0x600), rec(recFilePass))); !errors.Is(err, markdown.ErrEncrypted) {
		t.Errorf("got %v", err)
	}
}

// wordStreams returns a document whose two pieces lie in the stream in
// reverse order, around text that is no longer part of it.
func wordStreams() (main, table []byte) {
	const first, second, note = "Caf\xe9 \x13PAGE\x14one\x15\x02\r", "東京\r", "\x02 Note\r"
	main = make([]byte, 0x400)
	copy(main, pack(0xa5ec, 0xc1))
	bodySize := len(first) + len(wide(second))
	copy(main[0x4c:], pack(uint32(bodySize), uint32(len(note))))
	main = pack(main, wide(second+note), "stale")
	pieces := pack(uint32(0), uint32(len(first)), uint32(bodySize+len(note)), 0, uint32(2*len(main)|1<<30), 0, 0, uint32(0x400), 0)
	table = pack("\x02", uint32(len(pieces)), pieces)
	copy(main[fibPieces:], pack(uint32(0), uint32(len(table))))
	return pack(main, first), table
}

func wordWith(table []byte) extracttest.Reader {
	return func(w *markdown.Writer, main []byte) error {
		return readWord(w, func(name string) block {
			return map[string]block{"worddocument": main, "0table": table, "1table": table}[name]
		})
	}
}

func TestWordFollowsThePieceTable(t *testing.T) {
	main, table := wordStreams()
	extracttest.Expect(t, wordWith(table), main, "Café one[^1]\n\n東京\n\n[^1]: Note")
}

func slideStreams() (stream, user []byte) {
	atom := func(options, kind int, values ...any) []byte {
		return pack(options, kind, uint32(len(pack(values...))), pack(values...))
	}
	stale := atom(15, 0x3ee, atom(0, pptTextNarrow, "Stale"))
	page := atom(15, 0x3ee, atom(15, 0x40c, atom(0, pptTextHeader, uint32(4)), atom(0, pptTextWide, wide("東京"))))
	document := atom(15, pptDocument, atom(15, pptSlideList,
		atom(0, pptSlideEntry, uint32(2)), atom(0, pptTextHeader, uint32(0)), atom(0, pptTextNarrow, "Plan")))
	stream = slices.Concat(stale, page, document)
	directory := atom(0, 0x1772, uint32(2<<20|1), uint32(len(stale)+len(page)), uint32(len(stale)))
	edit := atom(0, pptEdit, [3]uint32{}, uint32(len(stream)), uint32(1))
	return slices.Concat(stream, directory, edit), pack([4]uint32{}, uint32(len(stream)+len(directory)))
}

func slidesWith(user []byte) extracttest.Reader {
	return func(w *markdown.Writer, stream []byte) error { return readSlides(w, stream, user) }
}

func TestSlidesComeFromTheLastSave(t *testing.T) {
	stream, user := slideStreams()
	extracttest.Expect(t, slidesWith(user), stream, "## Slide 1\n\n### Plan\n\n東京")
}

func FuzzWord(f *testing.F) {
	main, table := wordStreams()
	f.Add(main, table)
	f.Fuzz(func(t *testing.T, main, table []byte) { extracttest.Survive(t, wordWith(table), main) })
}

func FuzzWorkbookAndSlides(f *testing.F) {
	stream, user := slideStreams()
	f.Add(stream, user)
	f.Add(workbookStream(), []byte{})
	f.Fuzz(func(t *testing.T, stream, other []byte) {
		extracttest.Survive(t, workbookOf, stream)
		extracttest.Survive(t, slidesWith(other), stream)
		summaryText(other, 2)
	})
}
