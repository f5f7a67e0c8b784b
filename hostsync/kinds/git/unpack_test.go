package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

// object is an entry of a pack, which claims a size. A delta starts with its base's id.
func object(kind plumbing.ObjectType, size uint64, base, data []byte) []byte {
	out := bytes.NewBuffer(append(binary.AppendUvarint(nil, size>>4<<7|uint64(kind)<<4|size&15), base...))
	packer := zlib.NewWriter(out)
	_, _ = packer.Write(data)
	_ = packer.Close()
	return out.Bytes()
}

func packOf(objects ...[]byte) []byte {
	return sealed(uint32(len(objects)), slices.Concat(objects...))
}

// sealed is a pack that claims so many objects, with the right checksum.
func sealed(count uint32, objects []byte) []byte {
	pack := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), count), objects...)
	sum := sha1.Sum(pack)
	return append(pack, sum[:]...)
}

// delta builds result bytes on the blob that holds old.
func delta(old string, result uint64, instructions string) []byte {
	data := append(binary.AppendUvarint([]byte{byte(len(old))}, result), instructions...)
	id := blobID(old)
	return object(plumbing.REFDeltaObject, uint64(len(data)), id[:], data)
}

func blob(text string) []byte {
	return object(plumbing.BlobObject, uint64(len(text)), nil, []byte(text))
}

func blobID(text string) plumbing.Hash {
	return plumbing.ComputeHash(plumbing.BlobObject, []byte(text))
}

// nested is a commit whose folders each hold the next one ten times, with text in the last.
func nested(levels int, text string) (pack []byte, head plumbing.Hash) {
	var objects [][]byte
	add := func(kind plumbing.ObjectType, data []byte) {
		objects, head = append(objects, object(kind, uint64(len(data)), nil, data)), plumbing.ComputeHash(kind, data)
	}
	add(plumbing.BlobObject, []byte(text))
	for mode := "100644"; levels > 0; levels, mode = levels-1, "40000" {
		var tree []byte
		for name := range 10 {
			tree = fmt.Appendf(tree, "%s %d\x00%s", mode, name, head[:])
		}
		add(plumbing.TreeObject, tree)
	}
	add(plumbing.CommitObject, fmt.Appendf(nil, "tree %s\n\n", head))
	return packOf(objects...), head
}

func roomy() error { return nil }

func TestAFetchStopsBeforeTheDiskIsFull(t *testing.T) {
	c := openCache(t.TempDir(), func() error { return model.ErrDiskFull })
	pack, head := nested(1, "text")
	if err := c.receive(t.Context(), bytes.NewReader(pack), head); !errors.Is(err, model.ErrDiskFull) || errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestARefusedPackLeavesTheCommitThatWasThere(t *testing.T) {
	c := openCache(t.TempDir(), roomy)
	pack, head := nested(3, "text")
	sourcetest.Must(t, c.receive(t.Context(), bytes.NewReader(pack), head))
	endless, bomb := nested(12, "stray")
	for what, refused := range map[string]struct {
		pack []byte
		why  error
	}{
		"a huge file":        {packOf(blob("stray"), object(plumbing.BlobObject, maxUnpacked+1, nil, nil)), model.TooLarge},
		"a huge commit":      {packOf(object(plumbing.CommitObject, maxRecord+1, nil, nil)), model.TooLarge},
		"a huge tree":        {packOf(object(plumbing.TreeObject, maxRecord+1, nil, nil)), model.TooLarge},
		"a huge result":      {packOf(delta("text", 1<<63, "")), model.TooLarge},
		"many objects":       {[]byte("PACK\x00\x00\x00\x02\xff\xff\xff\xff"), model.TooLarge},
		"10^12 paths":        {endless, model.TooLarge},
		"a cut":              {endless[:len(endless)/2], errDamaged},
		"no base":            {packOf(delta("absent", 1, "\x01a")), errDamaged},
		"a copy too far":     {packOf(delta("text", 5, "\x90\x05")), errDamaged},
		"more than promised": {packOf(delta("text", 1, "\x90\x04")), errDamaged},
	} {
		if err := c.receive(t.Context(), bytes.NewReader(refused.pack), bomb); !errors.Is(err, refused.why) || c.head != head {
			t.Errorf("%s gives %v, and the head %s", what, err, c.head)
		}
		if c.kindOf(blobID("text")) != plumbing.BlobObject || c.kindOf(blobID("stray")) != plumbing.InvalidObject {
			t.Errorf("%s changed the objects", what)
		}
	}
}

func TestNoByteOfASpoiltObjectIsGivenOut(t *testing.T) {
	into := objects{t.TempDir(), roomy}
	text := strings.Repeat("x", smallObject)
	sourcetest.Must(t, unpack(t.Context(), bytes.NewReader(packOf(blob(text))), into))
	// A power cut can leave a file its size, and zeros in it.
	sourcetest.Must(t, os.WriteFile(into.file(plumbing.BlobObject, blobID(text)), make([]byte, len(text)), 0o600))
	if _, err := into.open(plumbing.BlobObject, blobID(text)); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestDeltasMayComeBeforeTheirBases(t *testing.T) {
	into := objects{t.TempDir(), roomy}
	pack := packOf(delta("two one", 3, "\x90\x03"), delta("one", 7, "\x04two \x90\x03"), blob("one"))
	sourcetest.Must(t, unpack(t.Context(), bytes.NewReader(pack), into))
	for _, want := range []string{"one", "two one", "two"} {
		if got, err := into.read(plumbing.BlobObject, blobID(want)); string(got) != want {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	}
}

func FuzzPack(f *testing.F) {
	first, before := nested(1, "text")
	next, head := nested(2, "text more")
	f.Add(uint8(4), next[12:len(next)-sha1.Size])
	f.Add(uint8(6), slices.Concat(delta("text more", 4, "\x91\x05\x04"), delta("text", 9, "\x90\x04\x05 more"), next[12:len(next)-sha1.Size]))
	f.Add(uint8(2), slices.Concat(blob("one"), object(plumbing.OFSDeltaObject, 4, []byte{byte(len(blob("one")))}, []byte("\x03\x02\x90\x02"))))
	f.Fuzz(func(t *testing.T, count uint8, objects []byte) {
		writes := 0
		c := openCache(t.TempDir(), func() error {
			if writes++; writes > 300 {
				return model.ErrDiskFull
			}
			return nil
		})
		sourcetest.Must(t, c.receive(t.Context(), bytes.NewReader(first), before))
		path, want := "0/0", "text more"
		if c.receive(t.Context(), bytes.NewReader(sealed(uint32(count), objects)), head) != nil {
			path, want = "0", "text"
		}
		n, err := c.find(path)
		sourcetest.Must(t, err)
		got, err := c.read(plumbing.BlobObject, n.id)
		if blobs, _ := os.ReadDir(c.path("blob")); string(got) != want || len(blobs) != 1 {
			t.Errorf("got %q (%v) among %d blobs, want only %q", got, err, len(blobs), want)
		}
	})
}

func FuzzDelta(f *testing.F) {
	const old = "the quick brown fox"
	f.Add(packfile.DiffDelta([]byte(old), []byte("and "+old+" jumps")))
	f.Add([]byte("\x13\x08\x91\x04\x05\x03 ox"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got bytes.Buffer
		in, out := bufio.NewReader(bytes.NewReader(data)), bufio.NewWriter(&got)
		size, err := resultSize(in)
		if err != nil || uint64(size) > 1<<20 {
			return
		}
		err = errors.Join(applyDelta(t.Context(), out, size, strings.NewReader(old), in), out.Flush())
		if err == nil && int64(got.Len()) != size {
			t.Errorf("got %d bytes, want %d", got.Len(), size)
		}
		if want, theirErr := packfile.PatchDelta([]byte(old), data); theirErr == nil && err == nil && !bytes.Equal(got.Bytes(), want) {
			t.Errorf("got %q, want %q", got.Bytes(), want)
		}
	})
}
