package extract

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func gzipped(content string) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.Bytes()
}

func TestACompressedFileIsReadAsWhatItHolds(t *testing.T) {
	const text = "pump stopped\n"
	var asXz bytes.Buffer
	w, _ := xz.NewWriter(&asXz)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	encoder, _ := zstd.NewWriter(nil)
	asBzip2, _ := hex.DecodeString("425a6839314159265359dbf42191000004d180001040000602ce0020003100302034625f0a6ce2298f177245385090dbf42191")
	whole := gzipped(text)
	p := newPool(t, Config{})
	for name, data := range map[string][]byte{
		"a.gz": whole, "a.xz": asXz.Bytes(), "a.zst": encoder.EncodeAll([]byte(text), nil), "a.bz2": asBzip2,
		"appended.gz": append(gzipped("pump "), gzipped("stopped\n")...), "cut.gz": whole[:len(whole)-4],
		"a.docx.gz": gzipped(string(wordFile(text))), "twice.gz": gzipped(string(whole)),
	} {
		if got := extractFile(t, p, name, data); string(got.Text) != text {
			t.Errorf("%s gave %q (%s)", name, got.Text, got.Label.Reason)
		}
	}
}

func TestUnpackingIsBounded(t *testing.T) {
	deep := gzipped("text")
	for range maxEmbedding {
		deep = gzipped(string(deep))
	}
	p := newPool(t, Config{})
	for _, c := range []struct {
		data   []byte
		reason string
	}{
		{bytes.Repeat(gzipped(strings.Repeat("line\n", 1<<20)), 2000), "too-large: it unpacks to more than 64 MiB"},
		{deep, "too-large: it is packed more than"},
		{gzipped(randomBytes(5000)), "no-text: it holds application/octet-stream"},
		{append(gzipped("text")[:10], randomBytes(99)...), "failed: the compressed file is damaged"},
	} {
		if got := extractFile(t, p, "a.gz", c.data).Label.Reason; !strings.HasPrefix(got, c.reason) {
			t.Errorf("got %q, want %q", got, c.reason)
		}
	}
}
