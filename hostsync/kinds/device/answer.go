package device

import (
	"context"
	"fmt"
	"hash/maphash"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"inseam/hostsync/source"
	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	// bulkReaders serve the reads that nobody waits for yet, in order. With the
	// short backlog, little of a first sync stands before a fresh change.
	bulkReaders   = 2
	answerBacklog = 16
)

// responder is the device's end of one connection.
type responder struct {
	*share
	wire *wire
	work sync.WaitGroup
	bulk chan *request
	// memory bounds the other calls that run at once.
	memory  *semaphore.Weighted
	listing sync.Mutex

	seed maphash.Seed
	// extraEntries counts the answers that tell of a file outside a whole listing. After
	// one the server knows more than that listing's cursor says.
	extraEntries atomic.Int64

	changing sync.Mutex
	changes  map[string]bool
	changed  chan struct{}
}

// serve answers calls on conn until it breaks or ctx ends.
func (s *share) serve(ctx context.Context, conn net.Conn) error {
	r := &responder{
		share: s, wire: newWire(conn, answerBacklog), bulk: make(chan *request, maxCalls), memory: semaphore.NewWeighted(maxRequest),
		seed: maphash.MakeSeed(), changes: map[string]bool{}, changed: make(chan struct{}, 1),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.archives.remove(func(*memberStream) bool { return true })
	defer r.work.Wait()
	defer cancel()
	defer s.folder.Watch(r.noteChange)()
	defer s.rules.WatchOuter(func() { r.noteChange("") })()
	r.work.Go(func() { r.tellChanges(ctx) })
	for range bulkReaders {
		r.work.Go(func() { r.readBulk(ctx) })
	}
	return r.wire.run(ctx, maxRequest, func(data []byte) error { return r.receive(ctx, data) })
}

var errBusy = model.Unavailable.Errorf("the device has too many calls to answer")

func (r *responder) receive(ctx context.Context, data []byte) error {
	req, err := decodeRequest(data)
	if err != nil {
		return err
	}
	req.working = func() func() { return r.tellWorking(ctx) }
	if req.bulk && req.op.reads() && len(req.data)+len(req.under) == 0 {
		select {
		case r.bulk <- req:
			return nil
		default:
		}
	}
	// Waiting for room would leave the connection unread, and its end unnoticed.
	weight := int64(max(len(data), chunkSize/4))
	if !r.memory.TryAcquire(weight) {
		select {
		case r.wire.out <- frame{data: newAnswer(req.id, errBusy)}:
			return nil
		default:
			return malformed("too many calls came at once")
		}
	}
	r.work.Go(func() {
		defer r.memory.Release(weight)
		r.wire.send(ctx, frame{data: r.answer(ctx, req)})
	})
	return nil
}

// tellWorking keeps the server from giving calls up, until done is called.
func (r *responder) tellWorking(ctx context.Context) (done func()) {
	ctx, done = context.WithCancel(ctx)
	r.work.Go(func() {
		for wait.For(ctx, answerWait/4) == nil {
			var e encoder
			e.number(partFrame)
			e.number(0)
			r.wire.send(ctx, frame{data: e})
		}
	})
	return done
}

func (r *responder) readBulk(ctx context.Context) {
	var buffer []byte
	for {
		select {
		case req := <-r.bulk:
			buffer = slices.Grow(buffer[:0], int(req.length))
			r.wire.send(ctx, frame{r.answerRead(ctx, req, buffer), len(r.bulk) > 0})
		case <-ctx.Done():
			return
		}
	}
}

func (r *responder) answer(ctx context.Context, req *request) []byte {
	switch req.op {
	case opList:
		return r.answerList(ctx, req)
	case opRead, opOpen, opMembers:
		r.expireChecks()
		return r.answerRead(ctx, req, make([]byte, req.length))
	case opMetadata:
		m, err := r.metadata(ctx, req.path)
		e := newAnswer(req.id, err)
		if err == nil {
			e.text(m.Encode())
		}
		return e
	case opExcluded:
		e := newAnswer(req.id, nil)
		for _, named := range r.excluded(ctx, req.under) {
			e.flag(named)
		}
		return e
	}
	defer r.extraEntries.Add(1)
	var entry source.Entry
	var err error
	if req.op == opStat {
		entry, err = r.stat(ctx, req.path)
	} else {
		entry, err = r.change(ctx, req)
	}
	e := newAnswer(req.id, err)
	if err == nil && slices.Contains([]operation{opStat, opWrite, opAppend, opRestore, opMove}, req.op) {
		e.entry(entry)
	}
	return e
}

func (r *responder) answerRead(ctx context.Context, req *request, buffer []byte) []byte {
	c, err := r.read(ctx, req, buffer[:req.length])
	e := newAnswer(req.id, err)
	if err == nil {
		e.chunk(c)
	}
	return e
}

// answerList sends a listing's parts, and returns its last frame.
func (r *responder) answerList(ctx context.Context, req *request) []byte {
	if len(req.under) > 0 {
		r.listing.Lock()
		defer r.listing.Unlock()
	}
	extraEntries := r.extraEntries.Load()
	listing, folders, err := r.list(ctx, req.under)
	e := newAnswer(req.id, err)
	switch {
	case err != nil:
		return e
	case folders[""] != nil:
		// The seed is new with each connection, and so whenever the patterns are.
		listing.Rules = maphash.Comparable(r.seed, listing.Rules)
		listing.Cursor = fmt.Sprintf("%x-%x-%x", folders.sum(r.seed), listing.Rules+maphash.String(r.seed, listing.Root+" "+listing.Revision), extraEntries)
		listing.Unchanged = listing.Cursor == req.mark
	case len(folders) > 0:
		r.extraEntries.Add(1)
	}
	if !listing.Unchanged {
		var head encoder
		head.number(partFrame)
		head.number(req.id)
		parts := packer{head: head, send: func(f frame) { r.wire.send(ctx, f) }}
		folders.records(func(_ string, record []byte) { parts.add(record) })
		parts.flush()
	}
	e.summary(listing)
	return e
}

// packer fills frames that start with head.
type packer struct {
	head, body []byte
	send       func(frame)
}

func (p *packer) add(record []byte) {
	if p.body = append(p.body, record...); len(p.body) >= partSize {
		p.flush()
	}
}

func (p *packer) flush() {
	if len(p.body) > 0 {
		p.send(frame{data: slices.Concat(p.head, p.body)})
		p.body = p.body[:0]
	}
}
