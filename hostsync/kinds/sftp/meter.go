package sftp

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"inseam/storage/model"
)

const (
	// maxListing holds a folder of about two million entries.
	maxListing = 256 << 20
	// namePacket is the type of the answers that list a folder.
	namePacket = 104
)

var errEndless = model.TooLarge.Errorf("the folder's listing is over %d MiB", maxListing>>20)

// meter passes on the server's packets and counts those that list folders, since
// the client collects a listing for as long as the server goes on.
type meter struct {
	packets *bufio.Reader
	// rest is what is left of the current packet.
	rest int64

	mu       sync.Mutex
	listings map[*listing]bool
}

type listing struct {
	size   int64
	cancel context.CancelCauseFunc
}

func newMeter(r io.Reader) *meter {
	return &meter{packets: bufio.NewReader(r), listings: map[*listing]bool{}}
}

func (m *meter) Read(p []byte) (int, error) {
	if m.rest == 0 {
		header, err := m.packets.Peek(5)
		if err != nil {
			return 0, err
		}
		if m.rest = 4 + int64(binary.BigEndian.Uint32(header)); header[4] == namePacket {
			m.charge(m.rest)
		}
	}
	n, err := m.packets.Read(p[:min(int64(len(p)), m.rest)])
	m.rest -= int64(n)
	return n, err
}

// charge counts a packet against all listings under way: it does not say whose it is.
func (m *meter) charge(size int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for l := range m.listings {
		if l.size += size; l.size > maxListing {
			l.cancel(errEndless)
		}
	}
}

// watch returns a context that ends with errEndless once too much was listed.
func (m *meter) watch(ctx context.Context) (_ context.Context, done func()) {
	l := new(listing)
	ctx, l.cancel = context.WithCancelCause(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listings[l] = true
	return ctx, func() {
		l.cancel(nil)
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.listings, l)
	}
}
