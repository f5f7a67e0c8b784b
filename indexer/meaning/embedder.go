package meaning

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"inseam/indexer/meaning/vectors"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	// A batch has about batchPassages, from at most batchDocuments. It is stored as a whole.
	batchPassages, batchDocuments = 64, 256
	// settle is how long changes gather before they are looked at.
	settle = 150 * time.Millisecond
)

// embedder keeps one network's vectors in step with the catalog.
type embedder struct {
	store   *storage.Store
	network model.NetworkID
	path    string
	models  *models
	pace    *pace
	state   watched[session]
}

// session is what an embedder shows to other goroutines. It is updated after each batch.
type session struct {
	// backlog is nil until the vectors are open, and after a failure.
	backlog *backlog
	err     error
}

// follow opens the vectors, and works until something fails.
func (e *embedder) follow(ctx context.Context) (err error) {
	stored, err := vectors.Open(e.path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stored.Close()) }()
	b := &backlog{store: e.store, network: e.network, vectors: stored}
	for ctx.Err() == nil {
		_, moved := e.store.Head(e.network)
		stale := e.store.Directory().Stale()
		models, reloaded := e.models.state.get()
		worked, err := e.step(ctx, b, models)
		if err != nil {
			return err
		}
		e.state.update(func(s *session) { *s = session{backlog: b} })
		select {
		case <-stored.Damaged():
			return vectors.ErrDamaged
		default:
		}
		if worked {
			continue
		}
		select {
		case <-stored.Damaged():
		case <-moved:
		case <-stale:
		case <-reloaded:
		case <-ctx.Done():
		}
		_ = wait.For(ctx, settle)
	}
	return ctx.Err()
}

// step drops the vectors of text that is gone, and then embeds a batch if there is one.
func (e *embedder) step(ctx context.Context, b *backlog, models loaded) (worked bool, err error) {
	embeds := models.working && models.encoder != nil
	if embeds && !b.vectors.Model().Is(models.encoder.Model) {
		if err := b.vectors.Reset(models.encoder.Model); err != nil {
			return false, err
		}
		b.forget()
	}
	if err := b.catchUp(); err != nil {
		return false, err
	}
	for _, id := range b.listOutdated() {
		d, err := e.read(b.vectors, id)
		if err == nil && d != nil {
			err = b.vectors.Put(d.Document, d.passages)
		}
		if err := errors.Join(err, b.catchUp(id), ctx.Err()); err != nil {
			return false, err
		}
	}
	if err := b.vectors.Compact(); err != nil || !embeds {
		return false, err
	}
	e.state.update(func(s *session) { *s = session{backlog: b} })
	return e.embedBatch(ctx, b, models.encoder)
}

// read cuts a record's text, and gives each passage the vector that is stored for it, if
// any. It returns nil for a record that has no text any more.
func (e *embedder) read(stored *vectors.Store, id model.RecordID) (*document, error) {
	view := e.store.View()
	defer view.Close()
	r, err := view.Record(id)
	if err != nil || r == nil || !r.HasText() {
		return nil, err
	}
	var text []byte
	reader, err := view.Blob(r.Text)
	if err == nil {
		text, err = reader.Bytes()
	}
	if errors.Is(err, blob.ErrDamaged) {
		return newDocument(r, nil, blob.Label{}), nil // The index reports it.
	} else if err != nil {
		return nil, err
	}
	d := newDocument(r, text, reader.Label())
	return d, stored.Fill(id, d.passages)
}

// batch is some documents, and the inputs that they lack vectors for, by key.
type batch struct {
	ids       []model.RecordID
	documents []*document
	keys      []uint64
	inputs    map[uint64]string
}

func (e *embedder) nextBatch(b *backlog) (*batch, error) {
	next := &batch{inputs: map[uint64]string{}}
	for size := 0; len(next.keys) < batchPassages && len(next.ids) < batchDocuments && size < longText; {
		id, ok := b.take()
		if !ok {
			break
		}
		next.ids = append(next.ids, id)
		d, err := e.read(b.vectors, id)
		if err != nil {
			return nil, err
		} else if d == nil {
			continue
		}
		next.documents, size = append(next.documents, d), size+len(d.text)
		// A long document is read and stored once for each batch, so its batches are larger.
		limit := len(next.keys) + max(2*batchPassages, len(d.passages)/16)
		for _, p := range d.passages {
			if p.Vector == nil && next.inputs[p.Key] == "" && len(next.keys) < limit {
				next.keys, next.inputs[p.Key] = append(next.keys, p.Key), string(d.input(p))
			}
		}
	}
	return next, nil
}

func (e *embedder) embedBatch(ctx context.Context, b *backlog, with *encoder) (worked bool, err error) {
	next, err := e.nextBatch(b)
	if err != nil || next.ids == nil {
		return false, err
	}
	if err := e.store.Room(); err != nil {
		return false, err
	}
	made, failure := e.embed(ctx, with, b.vectors.Model(), next)
	for _, d := range next.documents {
		for i, p := range d.passages {
			if p.Vector == nil {
				d.passages[i].Vector = made[p.Key]
			}
		}
		if err := b.vectors.Put(d.Document, d.passages); err != nil {
			return false, err
		}
	}
	// A document may have changed or gone meanwhile.
	if err := errors.Join(b.catchUp(next.ids...), ctx.Err()); err != nil {
		return false, err
	}
	if failure != nil {
		e.models.failed(with, failure)
		_ = wait.For(ctx, minRetry)
	}
	return true, nil
}

// embed returns the vectors of a batch, or after a failure those that were made.
func (e *embedder) embed(ctx context.Context, with *encoder, stored vectors.Model, next *batch) (map[uint64]vectors.Vector, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var (
		mu      sync.Mutex
		made    = map[uint64]vectors.Vector{}
		workers sync.WaitGroup
	)
	for keys := range slices.Chunk(next.keys, with.batch) {
		rest, err := e.pace.acquire(ctx)
		if err != nil {
			break
		}
		workers.Go(func() {
			defer rest()
			texts := make([]string, len(keys))
			for i, key := range keys {
				texts[i] = next.inputs[key]
			}
			all, err := with.embed(ctx, with.passagePrompt, texts...)
			if err != nil {
				cancel(err)
			}
			mu.Lock()
			defer mu.Unlock()
			for i, vector := range all {
				made[keys[i]] = stored.Pack(vector)
			}
		})
	}
	workers.Wait()
	return made, context.Cause(ctx)
}
