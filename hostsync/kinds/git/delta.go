package git

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
)

var errDelta = errors.New("a delta is malformed")

// resultSize reads the start of a delta: the size of its base, then that of its result.
func resultSize(delta *bufio.Reader) (int64, error) {
	_, baseErr := binary.ReadUvarint(delta)
	size, err := binary.ReadUvarint(delta)
	return int64(size), errors.Join(baseErr, err)
}

// applyDelta follows the rest of a delta, which must give size bytes.
func applyDelta(ctx context.Context, result *bufio.Writer, size int64, old io.ReaderAt, delta *bufio.Reader) error {
	for size > 0 {
		from, length, err := instruction(old, delta)
		if size -= length; err != nil || length == 0 || size < 0 {
			return errors.Join(errDelta, err)
		}
		if _, err := io.CopyN(result, from, length); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	if _, err := delta.ReadByte(); !errors.Is(err, io.EOF) {
		return errors.Join(errDelta, err)
	}
	return nil
}

// instruction tells where the next bytes come from. A first byte below 128 is the
// number of new ones that follow it. Any other copies from the base, and its lower
// bits say which of four bytes of offset and three of length follow.
func instruction(old io.ReaderAt, delta *bufio.Reader) (from io.Reader, length int64, err error) {
	first, err := delta.ReadByte()
	if first < 0x80 {
		return delta, int64(first), err
	}
	var fields [8]byte
	for i := range 7 {
		if first&(1<<i) != 0 && err == nil {
			fields[i], err = delta.ReadByte()
		}
	}
	if length = int64(binary.LittleEndian.Uint32(fields[4:])); length == 0 {
		length = 1 << 16
	}
	return io.NewSectionReader(old, int64(binary.LittleEndian.Uint32(fields[:4])), length), length, err
}
