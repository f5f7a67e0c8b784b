package extract

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"inseam/indexer/extract/markdown"
)

// sampleSize is how much of a file Detect needs.
const sampleSize = 1 << 20

// maxWindow is the most memory that zstd asks for without being told to.
const maxWindow = 128 << 20

// decompressor unpacks a stream. Its result is closed if it is an io.Closer.
type decompressor func(io.Reader) (io.Reader, error)

func gunzip(r io.Reader) (io.Reader, error)  { return gzip.NewReader(r) }
func bunzip2(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }
func unxz(r io.Reader) (io.Reader, error)    { return xz.NewReader(r) }

func unzstd(r io.Reader) (io.Reader, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// compressed adapts a decompressor, so that its files are read as what they hold.
func compressed(open decompressor) func(*job, []byte) error {
	return func(j *job, data []byte) error {
		if j.depth >= maxEmbedding {
			return fmt.Errorf("%w: it is packed more than %d times", markdown.ErrTooLarge, maxEmbedding)
		}
		r, err := open(bytes.NewReader(data))
		if err != nil {
			return fmt.Errorf("the compressed file is damaged (%w)", err)
		}
		defer closeIfCloser(r)
		content, err := j.readInner(r)
		j.content = &content
		return err
	}
}

// unpack reads no more of a stream than its format can use.
func unpack(r io.Reader) (Format, []byte, error) {
	var content bytes.Buffer
	_, err := content.ReadFrom(io.LimitReader(r, sampleSize))
	f := Detect("", content.Bytes(), Options{})
	limit := MaxBytes
	if f.Lane == Plain {
		limit = MaxText
	}
	if err == nil && f.Extractor != "" {
		_, err = content.ReadFrom(io.LimitReader(r, int64(limit+1-content.Len())))
	}
	// A log that is still being written is cut short, and its start is sound.
	cut := errors.Is(err, io.ErrUnexpectedEOF) && f.Textual && content.Len() > 0
	switch {
	case err != nil && !cut:
		return f, nil, fmt.Errorf("the compressed file is damaged (%w)", err)
	case f.Extractor == "":
		return f, nil, fmt.Errorf("%w: it holds %s", markdown.ErrNoText, f.Mime)
	case content.Len() > limit:
		return f, nil, fmt.Errorf("%w: it unpacks to more than %d MiB", markdown.ErrTooLarge, limit>>20)
	}
	return f, content.Bytes(), nil
}
