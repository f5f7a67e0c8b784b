package meaning

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"inseam/indexer/meaning/bert"
	"inseam/indexer/meaning/hub"
	"inseam/indexer/meaning/kernel"
)

// remoteBatch is as many texts as every known server takes at once, less the witness.
const remoteBatch = 31

var errNotDownloaded = errors.New("it has not been downloaded yet")

// loader fetches and opens models.
type loader struct {
	Settings
	key, data string
	// progress is nil where nothing may be downloaded.
	progress func(name string, done, total int64)
	// beforeOpen holds back the work of opening.
	beforeOpen func(context.Context)
}

func (l *loader) open(ctx context.Context, name string, reranks bool) (m *bert.Model, err error) {
	dir, cache := name, l.cacheDir(l.data)
	if !filepath.IsAbs(name) {
		client := &hub.Client{Endpoint: os.Getenv("HF_ENDPOINT"), Dir: cache, Progress: l.progress}
		if l.progress == nil && !client.Has(name) {
			return nil, errNotDownloaded
		}
		if dir, err = client.Fetch(ctx, name, bert.RequiredFiles, bert.OptionalFiles); err != nil {
			return nil, publicError{name + " could not be downloaded", err}
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder with a model's %s", dir, strings.Join(bert.RequiredFiles, ", "))
	}
	l.beforeOpen(ctx)
	if m, err = bert.Open(dir, filepath.Join(cache, "quantised"), kernel.Sets()[0]); err != nil {
		if dir != name {
			hub.Doubt(dir)
		}
		return nil, fmt.Errorf("%s cannot be used: %w", name, err)
	}
	if m.Reranks() != reranks {
		role := map[bool]string{true: "a cross-encoder, for --reranker", false: "an encoder, for --meaning"}
		return nil, errors.Join(fmt.Errorf("%s is %s", name, role[m.Reranks()]), m.Close())
	}
	return m, nil
}

func (l *loader) encoder(ctx context.Context) (*encoder, error) {
	e := &encoder{batch: remoteBatch}
	e.queryPrompt, e.passagePrompt = promptsFor(filepath.Base(l.Encoder))
	if l.URL != "" {
		e.run = (&remote{l.URL, l.Encoder, l.key}).embed
		e.ID = sha256.Sum256([]byte(e.passagePrompt))
		return e, e.calibrate(ctx, true)
	}
	m, err := l.open(ctx, l.Encoder, false)
	if err != nil {
		return nil, err
	}
	if query, passage := m.Prompts(); query != "" {
		e.queryPrompt, e.passagePrompt = query, passage
	}
	e.ID, e.batch = sha256.Sum256([]byte(m.Digest()+e.passagePrompt)), 1
	e.run = func(ctx context.Context, texts []string) (all [][]float32, _ error) {
		for _, text := range texts {
			all = append(all, m.Embed(m.Encode(text, m.MaxTokens())))
		}
		return all, nil
	}
	if err := e.calibrate(ctx, false); err != nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be used: %w", l.Encoder, err), m.Close())
	}
	e.local = m
	return e, nil
}

func (l *loader) reranker(ctx context.Context) (*reranker, error) {
	m, err := l.open(ctx, l.Reranker, true)
	if err != nil {
		return nil, err
	}
	return newReranker(m), nil
}
