package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"inseam/indexer/cores"
	"inseam/indexer/extract/markdown"
)

// Config sets up a Pool. Zero values give the defaults.
type Config struct {
	// CacheDir keeps the compiled PDF engine between workers. Without it,
	// each worker spends seconds on its first PDF.
	CacheDir string
	// Workers is how many slow files are read at once: one for each core.
	// OCR has half as many places again of its own.
	Workers int
	// Timeout is the time for one file: 120 seconds. OCR gets 15 times that.
	Timeout time.Duration
	// Idle is how long an unused worker stays: 5 seconds.
	Idle time.Duration
}

const ocrTimeFactor = 15

var errClosed = errors.New("the extraction pool is closed")

// Pool reads files, starting worker processes on demand. It is safe for
// concurrent use. The program's main, or TestMain, must call RunWorker.
type Pool struct {
	config Config
	places map[Lane]chan struct{}
	closed context.Context
	close  context.CancelFunc
	alive  sync.WaitGroup // calls in progress and idle workers

	mu   sync.Mutex
	idle []*process
}

// NewPool returns a pool, which starts nothing until it is needed.
func NewPool(c Config) *Pool {
	c.Workers = cmp.Or(c.Workers, cores.Count)
	c.Timeout = cmp.Or(c.Timeout, 120*time.Second)
	c.Idle = cmp.Or(c.Idle, 5*time.Second)
	p := &Pool{config: c, places: map[Lane]chan struct{}{
		Slow: make(chan struct{}, c.Workers),
		OCR:  make(chan struct{}, max(1, c.Workers/2)),
	}}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

// Close ends all workers and waits for them. Calls in progress fail.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close()
	idle := slices.Clone(p.idle)
	p.mu.Unlock()
	for _, worker := range idle {
		p.retire(worker)
	}
	p.alive.Wait()
}

// Extract reads a whole file of format f. A bad file is a Result with a
// reason, and would be the same next time. An error means that ctx ended or
// that the file could not be tried, so try again later. Plain text never
// waits, and its Text is data itself if that is UTF-8.
func (p *Pool) Extract(ctx context.Context, f Format, data []byte) (Result, error) {
	switch {
	case f.Extractor == "":
		return refusal(fmt.Errorf("%w: %s", markdown.ErrNoText, f.Mime)), nil
	case len(data) > MaxBytes:
		return refusal(fmt.Errorf("%w: more than %d MiB", markdown.ErrTooLarge, MaxBytes>>20)), nil
	case f.Lane == Plain:
		return readPlain(f, data), nil
	case f.Lane == OCR && !OCRAvailable():
		return Result{}, errors.New("OCR is on, but tesseract is not installed")
	}
	return p.inWorker(ctx, request{Format: f}, data)
}

// inWorker waits for a place in the request's lane, and has a worker answer it.
func (p *Pool) inWorker(ctx context.Context, r request, data []byte) (Result, error) {
	r.CacheDir, r.Size = p.config.CacheDir, len(data)
	if !p.enter() {
		return Result{}, errClosed
	}
	defer p.alive.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()

	select {
	case p.places[r.Format.Lane] <- struct{}{}:
		defer func() { <-p.places[r.Format.Lane] }()
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	if worker := p.take(); worker != nil {
		// An error may only mean that the worker was ended while idle.
		if result, err := p.ask(ctx, worker, r, data); err == nil || ctx.Err() != nil {
			return result, err
		}
	}
	worker, err := startProcess(ctx, p.config.Timeout)
	if err != nil {
		return Result{}, fmt.Errorf("start an extraction worker: %w", err)
	}
	return p.ask(ctx, worker, r, data)
}

func (p *Pool) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed.Err() != nil {
		return false
	}
	p.alive.Add(1)
	return true
}

// ask has a worker read one file, and then keeps or ends the worker.
func (p *Pool) ask(ctx context.Context, worker *process, r request, data []byte) (Result, error) {
	limit := p.config.Timeout
	if r.Format.Lane == OCR {
		limit *= ocrTimeFactor
	}
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := worker.exchange(timed, r, data)
	if err == nil && !answer.Spent && timed.Err() == nil {
		p.keep(worker)
	} else if cause := worker.end(); err != nil {
		switch {
		case ctx.Err() != nil:
			return Result{}, ctx.Err()
		case timed.Err() != nil:
			return refusal(fmt.Errorf("reading took more than %g seconds", limit.Seconds())), nil
		case cause != nil:
			return refusal(cause), nil
		}
		return Result{}, fmt.Errorf("an extraction worker was ended from outside: %w", err)
	}
	if answer.Error != "" {
		return Result{}, errors.New(answer.Error)
	}
	return Result{Text: answer.text, Label: answer.Label, Then: answer.Then}, nil
}

// take returns the worker that was used last, so that spare ones time out.
func (p *Pool) take() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	worker := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	worker.idle.Stop()
	p.alive.Done()
	return worker
}

func (p *Pool) keep(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed.Err() != nil {
		_ = worker.end()
		return
	}
	p.alive.Add(1)
	p.idle = append(p.idle, worker)
	worker.idle = time.AfterFunc(p.config.Idle, func() { p.retire(worker) })
}

// retire ends a worker if it is still idle.
func (p *Pool) retire(worker *process) {
	p.mu.Lock()
	i := slices.Index(p.idle, worker)
	if i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	p.mu.Unlock()
	if i >= 0 {
		_ = worker.end()
		p.alive.Done()
	}
}
