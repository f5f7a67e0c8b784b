package iwork

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	"google.golang.org/protobuf/encoding/protowire"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/markdown"
)

// pb encodes pairs of a field and its value: an int, a string or a message.
func pb(pairs ...any) (data []byte) {
	for pair := range slices.Chunk(pairs, 2) {
		field := protowire.Number(pair[0].(int))
		switch v := pair[1].(type) {
		case int:
			data = protowire.AppendVarint(protowire.AppendTag(data, field, protowire.VarintType), uint64(v))
		case string:
			data = protowire.AppendString(protowire.AppendTag(data, field, protowire.BytesType), v)
		case []byte:
			data = protowire.AppendBytes(protowire.AppendTag(data, field, protowire.BytesType), v)
		}
	}
	return data
}

func ref(id int) []byte { return pb(1, id) }

func obj(id, kind int, pairs ...any) []byte {
	content := pb(pairs...)
	return append(protowire.AppendBytes(nil, pb(1, id, 2, pb(1, kind, 3, len(content)))), content...)
}

func file(stream []byte) []byte {
	block := s2.EncodeSnappy(nil, stream)
	return extracttest.Zip("Index/Document.iwa", string(append(binary.LittleEndian.AppendUint32(nil, uint32(len(block))<<8), block...)))
}

// cellOf returns a cell of version 5 with one field.
func cellOf(kind, flag byte, field ...byte) []byte {
	return append([]byte{5, kind, 0, 0, 0, 0, 0, 0, flag, 0, 0, 0}, field...)
}

var (
	numbers = slices.Concat(
		obj(1, 1, 1, ref(2)), obj(2, 2, 1, "Costs", 2, ref(3)), obj(3, typeTable, 2, ref(4)),
		obj(4, 6001, 4, pb(3, pb(1, pb(1, 0, 2, ref(5))), 4, ref(6))), obj(6, 6005, 3, pb(1, 7, 3, "Rent")),
		obj(5, 6002, 5, pb(1, 0, 7, "\x00\x00\xff\xff\x10\x00\x2c\x00", 6, slices.Concat(
			cellOf(3, 0x8, 7, 0, 0, 0),
			cellOf(2, 0x1, 0xcf, 0x07, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x3c, 0xb0),
			cellOf(5, 0x4, 0, 0, 0, 0, 0, 0x18, 0xf5, 0x40)))))
	pages = slices.Concat(
		obj(1, typePages, 4, ref(2)), obj(3, 2022, 1, pb(1, "Heading 2")), obj(4, 2022, 1, pb(1, "Body")),
		obj(2, typeStorage, storageText, "Terms\n🦊 never pay\x0e", storageStyles, pb(1, pb(1, 0, 2, ref(3)), 1, pb(1, 6, 2, ref(4))),
			storageDeletions, pb(1, pb(1, 9, 2, ref(9)), 1, pb(1, 15)), storageFootnotes, pb(1, pb(1, 18, 2, ref(5)))),
		obj(5, 2008, 2, ref(6)), obj(6, typeStorage, 1, 2, storageText, "In euros."), obj(7, typeStorage, 1, 1, storageText, "Draft"))
)

func TestNumbersGivesTextsNumbersAndDates(t *testing.T) {
	const want = "## Costs\n\n| Rent | -19.99 | 2001-01-02 |\n| --- | --- | --- |"
	extracttest.Expect(t, Read, file(numbers), want)
	extracttest.Expect(t, Read, extracttest.Zip("a.numbers/Index.zip", string(file(numbers))), want)
}

func TestPagesGivesHeadingsNotesAndMargins(t *testing.T) {
	extracttest.Expect(t, Read, file(pages), "## Terms\n\n🦊 pay[^1]\n\n[^1]: In euros.\n\nDraft")
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	for part, want := range map[string]error{".iwph": markdown.ErrEncrypted, "index.xml": markdown.ErrNoText, "Index/Document.iwa": errDamaged} {
		if err := Read(new(markdown.Writer), extracttest.Zip(part, "junk")); !errors.Is(err, want) {
			t.Errorf("%s gave %v", part, err)
		}
	}
}

func FuzzObjects(f *testing.F) {
	f.Add(numbers)
	f.Add(pages)
	f.Fuzz(func(t *testing.T, stream []byte) { extracttest.Survive(t, Read, file(stream)) })
}
