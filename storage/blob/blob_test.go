package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"inseam/storage/model"
)

// values are a blob as the store keeps it.
type values struct {
	Head   []byte
	Blocks [][]byte
}

func valuesOf(p Packed) (v values) {
	head, blocks := p.Values(true)
	for _, b := range blocks {
		v.Blocks = append(v.Blocks, b.Data)
	}
	v.Head = head
	return v
}

func open(p values) (*Reader, error) {
	return Open(p.Head, func(n int, _ model.BlobKey) ([]byte, error) {
		if n >= len(p.Blocks) {
			return nil, ErrDamaged
		}
		return p.Blocks[n], nil
	})
}

func mustOpen(t *testing.T, p values) *Reader {
	t.Helper()
	r, err := open(p)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func numberedLines(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, "this is Line%dx of the text\r\n", i)
	}
	return text
}

func TestEveryPartComesBackAsItWent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	label := Label{Title: "Tïtle", Sections: []Section{{0, 1, ""}, {40, 2, "Sheet"}},
		Bookmarks: []Bookmark{{0, 1, "Part"}, {7, 2, "Chapter"}}, Fields: model.Fields("").With("tag", "a", "b")}
	for _, text := range [][]byte{
		{}, []byte("x"), []byte("\n\n"), numberedLines(3), numberedLines(600), numberedLines(50000),
		bytes.Repeat([]byte("語"), 30000), bytes.Repeat([]byte("word "), 9000),
		bytes.ReplaceAll(numberedLines(5000), []byte("\n"), nil), []byte("10%\r20%\rdone\nnext\n"),
	} {
		r := mustOpen(t, valuesOf(PackText(text, label)))
		if all, err := r.Bytes(); err != nil || !bytes.Equal(all, text) || !reflect.DeepEqual(r.Label(), label) || r.Check() != nil {
			t.Fatalf("%d bytes came back as %d, with %v and %v", len(text), len(all), r.Label(), err)
		}
		for n := range r.Blocks() {
			if block, _ := r.AppendBlock(nil, n); !utf8.Valid(block) {
				t.Fatalf("block %d is cut inside a character", n)
			}
		}
		lines := bytes.SplitAfter(text, []byte("\n"))
		if len(lines) == 1 {
			lines = bytes.SplitAfter(text, []byte("\r"))
		}
		for range 40 {
			offset, n, line := random.IntN(len(text)+2), random.IntN(40000), 1+random.IntN(len(lines)+1)
			if got, _ := r.Range(offset, n); !bytes.Equal(got, text[min(offset, len(text)):min(offset+n, len(text))]) {
				t.Fatalf("the range %d+%d of %d bytes is wrong", offset, n, len(text))
			}
			want := len(bytes.Join(lines[:min(line-1, len(lines))], nil))
			if got, _ := r.LineOffset(line); got != want {
				t.Fatalf("line %d starts at %d, want %d", line, got, want)
			}
		}
	}
}

func TestAHeadOfFormat1IsRead(t *testing.T) {
	packed := valuesOf(PackText([]byte("text\n"), Label{Title: "T", Sections: []Section{{0, 1, "S"}}}))
	const label = 1 + 2 + 1 + 5 // the format, the title, no reason, the section
	old := slices.Concat([]byte{1}, packed.Head[1:label], packed.Head[label+2:len(packed.Head)-4])
	r := mustOpen(t, values{Head: binary.LittleEndian.AppendUint32(old, checksum(old))})
	if text, err := r.Bytes(); string(text) != "text\n" || r.Label().Title != "T" || r.Label().SectionAt(0).Name != "S" {
		t.Errorf("got %q, %+v, %v", text, r.Label(), err)
	}
}

func TestDamageIsAnError(t *testing.T) {
	packed := valuesOf(PackText(numberedLines(20000), Label{}))
	for _, value := range append([][]byte{packed.Head}, packed.Blocks...) {
		value[len(value)/2] ^= 4
		r, err := open(packed)
		if err == nil {
			err = r.Check()
		}
		if value[len(value)/2] ^= 4; !errors.Is(err, ErrDamaged) {
			t.Fatalf("a changed bit gave %v", err)
		}
	}
	packed.Blocks[0], packed.Blocks[1] = packed.Blocks[1], packed.Blocks[0]
	if _, err := mustOpen(t, packed).Bytes(); !errors.Is(err, ErrDamaged) {
		t.Fatalf("swapped blocks gave %v", err)
	}
}

func TestTheFilterKeepsAWordsBlockAndFewOthers(t *testing.T) {
	for count, percent := range map[int]int{4000: 20, 100_000: 20, 600_000: 2} {
		text := numberedLines(count)
		r := mustOpen(t, valuesOf(PackText(text, Label{})))
		kept := 0
		for i := range 100 {
			word := fmt.Sprintf("Line%dx", i*count/100)
			maybe, err := r.MayHave(NewProbe("THE " + strings.ToLower(word)))
			if err != nil || !maybe[r.BlockAt(bytes.Index(text, []byte(word)))] {
				t.Fatalf("the block of %s was ruled out: %v", word, err)
			}
			kept += len(slices.DeleteFunc(maybe, func(b bool) bool { return !b })) - 1
		}
		if kept > percent*r.Blocks() {
			t.Errorf("%d false alarms in 100 probes of %d blocks", kept, r.Blocks())
		}
	}
}

func TestValuesStayUnderAMegabyte(t *testing.T) {
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	label := Label{Title: strings.Repeat("é", 1<<20), Sections: slices.Repeat([]Section{{Offset: 1 << 25, Page: 1 << 20, Name: "a sheet"}}, 200000)}
	label.Bookmarks = slices.Repeat([]Bookmark{{1 << 25, 1, "a part"}, {1 << 25, 2, "a chapter"}}, 100000)
	label.Fields = label.Fields.With("to", slices.Repeat([]string{"ada@example.org"}, 100000)...)
	for _, p := range []values{valuesOf(PackBytes(noise)), valuesOf(PackText(bytes.Repeat(numberedLines(1000), 2300)[:64<<20], label))} {
		for _, value := range append(p.Blocks, p.Head) {
			if len(value) >= 1e6 {
				t.Fatalf("a value has %d bytes", len(value))
			}
		}
	}
}

func FuzzAHeadWithARightChecksumNeverPanics(f *testing.F) {
	packed := valuesOf(PackText(numberedLines(1500), Label{Title: "t", Sections: []Section{{1, 2, "s"}}}))
	f.Add(packed.Head[:len(packed.Head)-4])
	f.Fuzz(func(_ *testing.T, body []byte) {
		if r, err := open(values{binary.LittleEndian.AppendUint32(slices.Clone(body), checksum(body)), packed.Blocks}); err == nil {
			_, _, _ = r.Label(), r.Check(), r.Size()
			_, _ = r.MayHave(NewProbe("text"))
			_, _ = r.LineOffset(900)
		}
	})
}

func TestAnEditAnywhereLeavesMostBlocksAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := numberedLines(60000)
	before, own := mustOpen(t, valuesOf(PackBytes(text))), 0
	const edits = 30
	for range edits {
		text = slices.Insert(text, random.IntN(len(text)), numberedLines(random.IntN(100))...)
		after := mustOpen(t, valuesOf(PackBytes(text)))
		own += before.SizeBeside(after)
		before = after
	}
	if own/edits > 4*maxBlock {
		t.Errorf("an edit of a text of %d bytes changes %d on average", len(text), own/edits)
	}
}
