package sftp

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"testing"
)

func TestOnlyListingsCountTowardsTheLimit(t *testing.T) {
	const size, dataPacket = 1 << 20, 103
	for kind, want := range map[byte]error{namePacket: errEndless, dataPacket: nil} {
		packet := append(append(binary.BigEndian.AppendUint32(nil, size), kind), make([]byte, size-1)...)
		var packets []io.Reader
		for range maxListing / size {
			packets = append(packets, bytes.NewReader(packet))
		}
		m := newMeter(io.MultiReader(packets...))
		ctx, done := m.watch(t.Context())
		n, err := io.Copy(io.Discard, m)
		if got := context.Cause(ctx); err != nil || n != int64(len(packet)*len(packets)) || !errors.Is(got, want) {
			t.Errorf("type %d: %d bytes (%v), and the listing ends with %v", kind, n, err, got)
		}
		done()
	}
}
