package meaning

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
)

// A model that fails is tried again after a pause that doubles between these.
const minRetry, maxRetry = 2 * time.Second, 10 * time.Minute

// Download is how far a model's files have come.
type Download struct {
	Name        string
	Done, Total int64
}

// loaded is the models at one moment.
type loaded struct {
	encoder  *encoder
	reranker *reranker
	// The errors say why the last attempt at each failed.
	encoderErr, rerankerErr error
	download                Download
	// attempts counts those that have ended, of which the last may have had no leave to download.
	attempts   int
	attempting bool
	// working says that models are downloaded and passages embedded.
	working bool
}

// models loads the encoder and the reranker, and again after a failure.
type models struct {
	loader loader
	log    *slog.Logger
	state  watched[loaded]
	retry  chan struct{}
	// mapped is held for reading while a search uses a model.
	mapped sync.RWMutex
}

// run returns when ctx ends.
func (m *models) run(ctx context.Context) {
	for pause := minRetry; ; {
		var later <-chan time.Time
		if m.attempt(ctx) {
			pause = minRetry
		} else {
			later, pause = time.After(pause), min(2*pause, maxRetry)
		}
		select {
		case <-later:
		case <-m.retry:
		case <-ctx.Done():
			return
		}
	}
}

// attempt loads what is missing, and reports whether that is all.
func (m *models) attempt(ctx context.Context) bool {
	before := m.state.update(func(s *loaded) { s.attempting = true })
	defer m.state.update(func(s *loaded) { s.attempts, s.attempting, s.download = s.attempts+1, false, Download{} })
	l := m.loader
	if before.working {
		l.progress = func(name string, done, total int64) {
			m.state.update(func(s *loaded) { s.download = Download{name, done, total} })
		}
	}
	if before.encoder == nil {
		e, err := l.encoder(ctx)
		if err != nil {
			m.warn(ctx, "searching by words only, and trying again later", before.encoderErr, err)
			m.state.update(func(s *loaded) { s.encoderErr = err })
			return false
		}
		m.state.update(func(s *loaded) { s.encoder, s.encoderErr, s.download = e, nil, Download{} })
		m.log.Info("searching by meaning too", "encoder", l.Encoder)
	}
	if before.reranker != nil || l.Reranker == Off {
		return true
	}
	r, err := l.reranker(ctx)
	m.warn(ctx, "searching without a reranker, and trying again later", before.rerankerErr, err)
	m.state.update(func(s *loaded) { s.reranker, s.rerankerErr = r, err })
	return err == nil
}

// warn logs the first failure of a series.
func (m *models) warn(ctx context.Context, message string, earlier, err error) {
	if err != nil && ctx.Err() == nil && (earlier == nil || errors.Is(earlier, errNotDownloaded)) {
		m.log.Warn(message, "error", err)
	}
}

func (m *models) tryAgain() {
	select {
	case m.retry <- struct{}{}:
	default:
	}
}

// failed gives up an embeddings server until it answers the probes again.
func (m *models) failed(e *encoder, err error) {
	m.state.update(func(s *loaded) {
		if s.encoder == e {
			s.encoder, s.encoderErr = nil, err
			m.log.Warn("searching by words only, and trying again later", "error", err)
			m.tryAgain()
		}
	})
}

// use returns the models, which stay open until release is called.
func (m *models) use() (s loaded, release func()) {
	m.mapped.RLock()
	s, _ = m.state.get()
	return s, m.mapped.RUnlock
}

// close waits for the searches that use the models.
func (m *models) close() (err error) {
	m.mapped.Lock()
	defer m.mapped.Unlock()
	m.state.update(func(s *loaded) {
		if s.encoder != nil && s.encoder.local != nil {
			err = s.encoder.local.Close()
		}
		if s.reranker != nil {
			err = errors.Join(err, s.reranker.Close())
		}
		s.encoder, s.reranker, s.encoderErr = nil, nil, errStopped
	})
	return err
}
